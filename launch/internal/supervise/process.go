// Package supervise starts processes in order, restarts them, and stops them with all that they
// have started, even when the supervisor itself is killed.
package supervise

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Restart says which exits are followed by another start.
type Restart int

// The restart policies.
const (
	Never Restart = iota
	OnFailure
	Always
)

// A Process is a program to keep running. No shell ever reads its arguments.
type Process struct {
	Name string
	// Path is the program, and Args its arguments with its own name first.
	Path string
	Args []string
	// Env is asked at each start.
	Env   func() []string
	Dir   string
	Files []*os.File // from descriptor 3 on

	// Connect gives each run its standard streams. Nil means /dev/null.
	Connect func(*exec.Cmd) (Streams, error)

	// After names the processes that must be ready before this one starts. They stop after it.
	After []string
	// Ready is closed once the process serves. Nil means as soon as it has started.
	Ready <-chan struct{}
	// OneShot processes are ready when they have exited successfully.
	OneShot bool
	// ReadyDelay passes between that event and the start of its dependents.
	ReadyDelay time.Duration
	// ReadyTimeout fails the system when the process takes longer to get ready. Zero waits for ever.
	ReadyTimeout time.Duration

	Restart Restart
	Backoff Backoff
	// Required processes stop the system when they exit and are not restarted.
	Required bool
	// Service processes exist for the others. They do not keep the system running, they must get
	// ready at the first attempt, and they always have their time to stop.
	Service bool
	// Exited is told the status of each run, whether or not it was asked to stop.
	Exited func(status int)
	// Quiet leaves starts and exits out of the log.
	Quiet bool

	// StopTimeout is the wait after SIGINT, and again after SIGTERM. Zero means five seconds.
	StopTimeout time.Duration
	// RelaysInterrupt marks a process that passes SIGINT on, so that its children do not get two.
	RelaysInterrupt bool
}

// Streams are the supervisor's ends of one run's standard streams.
type Streams interface {
	// Release says that the run has ended. The channel is closed once its output is delivered.
	Release() <-chan struct{}
}

const defaultStopTimeout = 5 * time.Second

// An ExitError reports the end of a required process.
type ExitError struct {
	Name string
	// Status is what a shell would report: 128 plus the signal for a process that was killed.
	Status int
	how    string
}

func (e *ExitError) Error() string { return e.Name + " " + e.how }

func exitOf(name string, state *os.ProcessState) *ExitError {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return &ExitError{name, 128 + int(status.Signal()), "was killed by " + unix.SignalName(status.Signal())}
	}
	return &ExitError{name, state.ExitCode(), fmt.Sprint("exited with status ", state.ExitCode())}
}
