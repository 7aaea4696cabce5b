package testenv

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Patience is how long a test waits for something that should happen. It only ends a hang, so it is
// long enough for a loaded machine.
const Patience = 60 * time.Second

// Eventually waits until condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// A Process is a program that a test started. It is killed when the test ends, and its output is
// shown if the test failed.
type Process struct {
	t     testing.TB
	cmd   *exec.Cmd
	stdin io.WriteCloser
	ended chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
	seen   int // how much of output Expect has consumed
}

// Start starts a program in an isolated test.
func Start(t testing.TB, program string, args ...string) *Process {
	t.Helper()
	return StartCommand(t, exec.CommandContext(t.Context(), program, args...))
}

// StartCommand is Start for a command with its own environment, folder or user.
func StartCommand(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	requireIsolated(t)
	p := &Process{t: t, cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = recorder{p}, recorder{p}
	cmd.WaitDelay = time.Second
	var err error
	p.stdin, err = cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the status is in cmd.ProcessState
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.Kill()
		if output := p.Output(); t.Failed() {
			t.Logf("%v ended with %v and printed:\n%s", cmd.Args, cmd.ProcessState, output[max(0, len(output)-4000):])
		}
	})
	return p
}

type recorder struct{ p *Process }

func (r recorder) Write(data []byte) (int, error) {
	r.p.mu.Lock()
	defer r.p.mu.Unlock()
	return r.p.output.Write(data)
}

// Output returns all that the process has printed on either stream.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Expect waits for pattern in the output after the previous match, and returns the match and its
// groups. In the pattern, ^ and $ match at line ends.
func (p *Process) Expect(pattern string) []string {
	p.t.Helper()
	expression := regexp.MustCompile("(?m)" + pattern)
	var groups []string
	Eventually(p.t, fmt.Sprintf("%q from %v", pattern, p.cmd.Args), func() bool {
		ended := !p.Running()
		unseen := p.Output()[p.seen:]
		if groups = expression.FindStringSubmatch(unseen); groups != nil {
			p.seen += expression.FindStringIndex(unseen)[1]
		} else if ended {
			p.t.Fatalf("%v ended without printing %q", p.cmd.Args, pattern)
		}
		return groups != nil
	})
	return groups
}

// Say writes a line to the process's standard input.
func (p *Process) Say(format string, args ...any) {
	p.t.Helper()
	_, err := fmt.Fprintf(p.stdin, format+"\n", args...)
	must(p.t, err)
}

// Pid returns the process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Running reports whether the process has not ended.
func (p *Process) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Signal sends a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
}

// Pause stops the process until SIGCONT, and returns once all its threads have stopped.
func (p *Process) Pause() {
	p.t.Helper()
	p.Signal(unix.SIGSTOP)
	must(p.t, unix.Waitid(unix.P_PID, p.Pid(), nil, unix.WSTOPPED|unix.WNOWAIT, nil))
}

// Kill ends the process at once, if it still runs.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only when it has ended
	<-p.ended
}

// Wait closes the process's input, waits for its end and returns its status as a shell would.
func (p *Process) Wait() int {
	p.t.Helper()
	_ = p.stdin.Close() // already closed when the process has ended
	Eventually(p.t, fmt.Sprint("the end of ", p.cmd.Args), func() bool { return !p.Running() })
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}
