package supervise

import (
	"os"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

// markVariable is inherited by whatever a process starts, which gives away the descendants that
// have left both its process group and its tree.
const markVariable = "SHMCTL_PROCESS"

// A resident is a process as /proc showed it.
type resident struct {
	pid, parent, group int
	started            uint64 // in clock ticks since boot; tells a reused id from the original
	zombie             bool
	mark               string
}

func residentOf(proc procfs.Proc) (resident, bool) {
	stat, err := proc.Stat()
	// A main thread that has exited shows as a zombie while the other threads run on.
	zombie := stat.State == "Z" && stat.NumThreads <= 1
	return resident{pid: stat.PID, parent: stat.PPID, group: stat.PGRP, started: stat.Starttime, zombie: zombie}, err == nil
}

func lookUp(pid int) (resident, bool) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return resident{}, false
	}
	return residentOf(proc)
}

func (r resident) alive() bool {
	now, ok := lookUp(r.pid)
	return ok && now.started == r.started && !now.zombie
}

// A census lists the processes that are no older than this one. Callers who ask at the same time
// share one pass over /proc, so stopping many processes does not take quadratic time.
type census struct {
	mu        sync.Mutex
	begun     time.Time
	residents []resident
}

func (c *census) take() []resident {
	asked := time.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.begun.After(asked) {
		return c.residents
	}
	c.begun, c.residents = time.Now(), nil
	self, _ := lookUp(os.Getpid())
	procs, _ := procfs.AllProcs() // Run has checked that /proc is there
	for _, proc := range procs {
		if each, ok := residentOf(proc); ok && each.started >= self.started {
			each.mark = markOf(proc)
			c.residents = append(c.residents, each)
		}
	}
	return c.residents
}

// environmentOf waits out an exec, during which a process shows none.
func environmentOf(proc procfs.Proc) []string {
	const kernelThread, glances, patience = 0x00200000, 20, 1000
	for attempt := 0; ; attempt++ {
		stat, _ := proc.Stat() // zero if it has ended
		environment, err := proc.Environ()
		running := (stat.State == "R" || stat.State == "D") && stat.Flags&kernelThread == 0
		if err != nil || len(environment) > 0 || !running || attempt == patience {
			return environment // none for other users' processes
		}
		// One that really has no environment does have arguments.
		if args, _ := proc.CmdLine(); len(args) > 0 && attempt >= glances {
			environment, _ = proc.Environ()
			return environment
		}
		time.Sleep(time.Millisecond)
	}
}

func markOf(proc procfs.Proc) string {
	for _, setting := range environmentOf(proc) {
		if mark, ok := strings.CutPrefix(setting, markVariable+"="); ok {
			return mark
		}
	}
	return ""
}

// NameOf returns the name under which a process was started by a supervisor, or else nothing. It
// returns nothing for the descendants of such a process too.
func NameOf(pid int) string {
	proc, err := procfs.NewProc(pid)
	if found, ok := lookUp(pid); err != nil || !ok || found.group != pid {
		return ""
	}
	_, name, _ := strings.Cut(markOf(proc), "/")
	return name
}
