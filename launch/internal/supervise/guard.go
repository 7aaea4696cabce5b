package supervise

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// The guard is a second process that reads a journal of families from a pipe. The pipe closes
// however the supervisor ends, and the guard then stops the families that are still open.

type journalEntry struct {
	family
	Ended bool
}

// Guard is the guard process's work. It returns when journal has ended and nothing is left running.
func Guard(journal io.Reader) {
	signal.Ignore(unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	open := map[string]family{}
	for decoder := json.NewDecoder(journal); ; {
		var entry journalEntry
		if decoder.Decode(&entry) != nil {
			break
		}
		if open[entry.Mark] = entry.family; entry.Ended {
			delete(open, entry.Mark)
		}
	}
	var shared census
	for _, services := range []bool{false, true} {
		var stopping sync.WaitGroup
		for _, each := range open {
			if each.Service == services {
				s := stopper{family: each, census: &shared, leaderInterrupted: !each.Service}
				stopping.Go(func() { s.stop(unix.SIGINT, unix.SIGTERM, unix.SIGKILL) })
			}
		}
		stopping.Wait()
	}
}

// A journal is the supervisor's end of the guard.
type journal struct {
	guard *exec.Cmd
	mu    sync.Mutex
	pipe  io.WriteCloser
}

// startGuard runs this program again with args, out of reach of the terminal and of signals to
// our process group.
func startGuard(args []string, files []*os.File) (*journal, error) {
	guard := exec.Command("/proc/self/exe", args...)
	guard.Args[0], guard.ExtraFiles = os.Args[0], files
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the guard against orphans: %w", err)
	}
	return &journal{guard: guard, pipe: pipe}, nil
}

func (j *journal) record(entry journalEntry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	_ = json.NewEncoder(j.pipe).Encode(entry) // losing the guard is no reason to stop a robot
}

// dismiss ends the guard before it can act.
func (j *journal) dismiss() {
	_ = j.guard.Process.Kill() // it may have been killed already
	_ = j.guard.Wait()
}
