package supervise

import (
	"slices"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// DropCache kills the process if it is the daemon that the ros2 tool starts behind the user's back.
// That one outlasts SIGINT and SIGTERM, and holds nothing that the next call does not rebuild.
func DropCache(pid int) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return
	}
	args, _ := proc.CmdLine() // empty if it has ended
	if slices.Contains(args, "ros2-daemon") && slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "ros2cli.daemon") }) {
		_ = unix.Kill(pid, unix.SIGKILL)
	}
}
