package supervise

import (
	"os/exec"
	"testing"

	"github.com/prometheus/procfs"
)

func TestAMarkIsSeenThroughExecs(t *testing.T) {
	t.Parallel()
	const again = `exec /bin/sh -c "$0" "$0"`
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", again, again)
	cmd.Env = []string{markVariable + "=run/name"}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	proc, err := procfs.NewProc(cmd.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	for look := range 300 {
		if mark := markOf(proc); mark != "run/name" {
			t.Fatalf("look %d found the mark %q", look, mark)
		}
	}
}
