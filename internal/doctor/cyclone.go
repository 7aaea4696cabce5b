package doctor

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/internal/finding"
)

const uriVariable = "CYCLONEDDS_URI"

func (e *exam) checkCyclone() {
	uri := e.env.Get(uriVariable)
	settings := cyclone.CheckURI(uri, cyclone.Options{Env: e.env})
	for _, f := range settings.Findings {
		if f.Severity != finding.Info {
			e.Findings = append(e.Findings, f)
		}
	}
	switch {
	case uri == "":
		e.note(uriVariable, "not set")
	case !settings.Accepted():
		e.note(uriVariable, "refused by Cyclone DDS")
		return
	case settings.SharedMemory():
		e.note(uriVariable, "shared memory on")
		e.checkGlobalSharedMemory(uri)
	default:
		e.note(uriVariable, "shared memory off")
	}
	e.checkInterfaces(settings)
	e.checkBuffers(settings)
	if joined, err := cyclone.ProcessURI(cyclone.Process{Env: e.env, SharedMemory: true}); err == nil && joined.Uncured != "" {
		e.report(finding.Warning, "uncured", `with these settings, shm = "auto" stays off shared memory: `+joined.Uncured, "")
	}
}

func (e *exam) checkGlobalSharedMemory(uri string) {
	const fix = "take SharedMemory out of it, and let 'shmctl up' and 'shmctl exec' turn it on for each process"
	switch {
	case !e.served:
		e.report(finding.Error, "global-shm", uriVariable+" turns shared memory on and no RouDi runs, so every ROS 2 program started here waits a minute and aborts", fix)
	case !cyclone.FromProcessURI(uri):
		e.report(finding.Warning, "global-shm", uriVariable+" turns shared memory on for every program started here, tools and the ros2 daemon included, and all then depend on RouDi", fix)
	}
}

func (e *exam) checkInterfaces(settings *cyclone.Config) {
	absent, present, err := settings.AbsentInterfaces()
	if err != nil {
		e.report(finding.Warning, "absent-interface", "the network interfaces cannot be listed: "+err.Error(), "")
		return
	}
	e.note("interfaces", "%s", cmp.Or(strings.Join(present, ", "), "none is up"))
	if len(present) == 0 {
		e.report(finding.Error, "absent-interface", "no network interface is up, and Cyclone DDS needs one for discovery", "ip link set lo up")
		return
	}
	for _, selected := range absent {
		e.Findings = append(e.Findings, finding.Finding{
			Rule: "absent-interface", Severity: finding.Error, Position: selected.Position,
			Message: fmt.Sprintf("Cyclone DDS will not start: the interface %s is absent, down or without an address", cmp.Or(selected.Name, selected.Address)),
			Fix:     fmt.Sprintf(`bring it up, choose one of %s, or add presence_required="false"`, strings.Join(present, ", ")),
		})
	}
}

// defaultReceiveBuffer is what Cyclone asks for unless it is configured.
const defaultReceiveBuffer = 1 << 20

func (e *exam) checkBuffers(settings *cyclone.Config) {
	for _, buffer := range []struct{ section, sysctl string }{
		{"Internal/SocketReceiveBufferSize", "rmem_max"},
		{"Internal/SocketSendBufferSize", "wmem_max"},
	} {
		text, _ := os.ReadFile("/proc/sys/net/core/" + buffer.sysctl)
		limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
		if err != nil { // older kernels hide it from containers
			continue
		}
		granted := 2 * limit // the kernel doubles what it is asked for
		raise := func(bytes int64) string {
			return fmt.Sprintf("sudo sysctl -w net.core.%s=%d, and put that in /etc/sysctl.d; for a container, on its host", buffer.sysctl, bytes)
		}
		if least := setting(settings, buffer.section+"/@min"); least.Origin != nil && least.Number > granted {
			e.Findings = append(e.Findings, finding.Finding{
				Rule: "socket-buffer", Severity: finding.Error, Position: *least.Origin, Fix: raise(least.Number),
				Message: fmt.Sprintf("Cyclone DDS will not start: it demands a socket buffer of %s, and the kernel grants %s",
					config.FormatSize(uint64(least.Number)), config.FormatSize(uint64(granted))),
			})
		} else if buffer.sysctl == "rmem_max" && granted < defaultReceiveBuffer {
			e.report(finding.Info, "socket-buffer", fmt.Sprintf("the kernel grants receive buffers of %s, so large messages that do go by UDP will often be lost",
				config.FormatSize(uint64(granted))), raise(16*defaultReceiveBuffer))
		}
	}
}

func setting(settings *cyclone.Config, name string) cyclone.Setting {
	for _, each := range settings.Settings() {
		if each.Name == name {
			return each
		}
	}
	return cyclone.Setting{}
}
