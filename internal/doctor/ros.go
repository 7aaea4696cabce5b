package doctor

import (
	"cmp"
	"debug/elf"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/internal/ament"
	"github.com/shmctl/shmctl/internal/finding"
)

const cycloneRMW = "rmw_cyclonedds_cpp"

func (e *exam) checkRMW() {
	index, rmw := ament.From(e.env), e.env.Get("RMW_IMPLEMENTATION")
	const useCyclone = "start nodes with 'shmctl up' or 'shmctl exec', or export RMW_IMPLEMENTATION=" + cycloneRMW
	if rmw != "" && rmw != cycloneRMW {
		e.report(finding.Warning, "wrong-rmw", fmt.Sprintf("RMW_IMPLEMENTATION is %s, which does not use iceoryx", rmw), useCyclone)
	}
	if e.env.Get("ROS_DISABLE_LOANED_MESSAGES") == "0" {
		e.report(finding.Warning, "global-loans", "ROS_DISABLE_LOANED_MESSAGES=0 gives every node subscriber loans, and a callback that keeps a shared_ptr then reads freed memory",
			"unset it, and give loans = true to the processes whose callbacks take const references")
	}
	if len(index) == 0 {
		e.note("ROS 2", "not sourced in this shell")
		return
	}
	e.note("ROS 2", "%s, with %s", cmp.Or(e.env.Get("ROS_DISTRO"), index[len(index)-1]), cmp.Or(rmw, "its default RMW"))

	prefix, err := index.Prefix(cycloneRMW)
	if err != nil {
		e.report(finding.Error, "wrong-rmw", cycloneRMW+" is not installed",
			fmt.Sprintf("sudo apt install ros-%s-rmw-cyclonedds-cpp", cmp.Or(e.env.Get("ROS_DISTRO"), "DISTRO")))
		return
	}
	if _, err := index.Prefix("rmw_fastrtps_cpp"); err == nil && rmw == "" {
		e.report(finding.Warning, "wrong-rmw", "RMW_IMPLEMENTATION is not set, so nodes started from this shell use Fast DDS", useCyclone)
	}
	library := filepath.Join(prefix, "lib", "lib"+cycloneRMW+".so")
	if uses, known := usesIceoryx(library); known && !uses {
		e.report(finding.Error, "no-iceoryx", library+" was built without shared memory",
			"use ROS 2's binary packages, or rebuild Cyclone DDS and the RMW with iceoryx installed")
	}
}

func usesIceoryx(library string) (uses, known bool) {
	file, err := elf.Open(library)
	if err != nil {
		return false, false
	}
	defer file.Close()
	symbols, err := file.DynamicSymbols()
	return slices.ContainsFunc(symbols, func(symbol elf.Symbol) bool { return strings.Contains(symbol.Name, "iox_") }), err == nil
}
