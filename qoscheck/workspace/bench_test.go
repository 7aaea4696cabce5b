package workspace_test

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/qoscheck/workspace"
)

func treeToTime(b *testing.B) string {
	tree := os.Getenv("SHMCTL_WORKSPACE")
	if tree == "" {
		b.Skip("set SHMCTL_WORKSPACE to a ROS 2 source tree")
	}
	return tree
}

// BenchmarkCheck runs in the process, for profiles.
func BenchmarkCheck(b *testing.B) {
	tree := treeToTime(b)
	for b.Loop() {
		result, err := workspace.Check(b.Context(), []string{tree}, workspace.Options{})
		if err != nil {
			b.Fatal(err)
		}
		if err := result.WriteText(io.Discard, false); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkAgainstGrep runs the command and grep -r in turns, over the same kinds of file.
func BenchmarkAgainstGrep(b *testing.B) {
	tree := treeToTime(b)
	grep := []string{"grep", "-rE", "create_(publisher|subscription)", tree}
	for _, extension := range []string{"cpp", "cc", "hpp", "h", "py", "yaml", "yml", "xml", "toml"} {
		grep = append(grep, "--include=*."+extension)
	}
	commands := [][]string{grep, {testenv.Shmctl(b), "check", "--fail-on", "never", tree}}
	var wall, cpu [2]time.Duration
	for b.Loop() {
		for i, command := range commands {
			cmd := exec.Command(command[0], command[1:]...)
			cmd.Stdout = io.Discard // A pipe: grep stops at the first match when it writes to /dev/null.
			start := time.Now()
			if err := cmd.Run(); err != nil {
				b.Fatal(err)
			}
			wall[i] += time.Since(start)
			cpu[i] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cpu[1].Seconds()*1000/float64(b.N), "cpu-ms")
	b.ReportMetric(wall[1].Seconds()/wall[0].Seconds(), "x-grep-wall")
	b.ReportMetric(cpu[1].Seconds()/cpu[0].Seconds(), "x-grep-cpu")
}
