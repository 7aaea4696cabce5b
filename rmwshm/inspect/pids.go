package inspect

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/procfs"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

// A task is a process of the operating system. Its start time tells it from another with that pid.
type task struct {
	pid       int
	startTime uint64
}

// A pidFinder finds runtimes in this PID namespace. The pid that a process claims may be from another, so
// it asks the kernel who holds the lock on the runtime's name.
type pidFinder struct {
	domain shm.Domain
	// holders keeps the answers, since reading /proc/locks stalls all file locking for a moment.
	holders, previous map[lockQuery]task
	locks             map[string]int
	// alive has the tasks that were found in this look, and wasAlive in the one before.
	alive, wasAlive map[task]bool
}

// A lockQuery differs for a new process with an old name, even if that cannot be seen from here.
type lockQuery struct {
	name       string
	claimedPid int
}

func (f *pidFinder) identify(runtimes []*runtime) []*Process {
	f.previous, f.holders, f.locks = f.holders, map[lockQuery]task{}, nil
	f.wasAlive, f.alive = f.alive, map[task]bool{}
	processes := make([]*Process, 0, len(runtimes))
	for _, r := range runtimes {
		found := r.seen
		if !f.runs(found) {
			found = f.holder(lockQuery{r.Name, r.Pid})
		}
		if r.Visible = found.pid != 0; r.Visible {
			r.Pid = found.pid
		}
		if r.Visible || !r.hearsay || !f.hasLeft(r.Name) {
			processes = append(processes, r.Process)
		}
	}
	return processes
}

// runs spares a task that it knows the reading of /proc, which is most of the cost of a look.
func (f *pidFinder) runs(t task) bool {
	if f.wasAlive[t] {
		f.alive[t] = !errors.Is(unix.Kill(t.pid, 0), unix.ESRCH)
	} else {
		f.alive[t] = t.startTime != 0 && procfs.StartTime(t.pid) == t.startTime
	}
	return f.alive[t]
}

// hasLeft needs the daemon's /tmp to tell.
func (f *pidFinder) hasLeft(name string) bool {
	_, err := os.Lstat(f.domain.Lock(name))
	return errors.Is(err, os.ErrNotExist) && probe(f.domain) != unknown
}

func (f *pidFinder) holder(query lockQuery) task {
	found, asked := f.previous[query]
	if !asked || found.pid != 0 && !f.runs(found) {
		found = f.lookUp(query.name)
	}
	f.holders[query] = found
	return found
}

func (f *pidFinder) lookUp(name string) task {
	var status unix.Stat_t
	if strings.Contains(name, "/") || unix.Lstat(f.domain.Lock(name), &status) != nil {
		return task{}
	}
	if f.locks == nil {
		table, _ := os.ReadFile("/proc/locks") // without it no process is visible
		f.locks = parseLocks(string(table))
	}
	pid := f.locks[fmt.Sprintf("%02x:%02x:%d", unix.Major(status.Dev), unix.Minor(status.Dev), status.Ino)]
	if found := (task{pid, procfs.StartTime(pid)}); found.startTime != 0 {
		return found
	}
	return task{}
}

// parseLocks returns the holder of each flock by its file, from lines such as
// "1: FLOCK  ADVISORY  WRITE 1234 00:2d:77 0 EOF". Those that wait have an arrow as the second field.
func parseLocks(table string) map[string]int {
	holders := map[string]int{}
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > 5 && fields[1] == "FLOCK" {
			holders[fields[5]], _ = strconv.Atoi(fields[4]) // 0 is nobody
		}
	}
	return holders
}

func (f *pidFinder) daemon(v *view) Daemon {
	d := Daemon{Stock: v.stock != nil, Limits: v.space.Layout.Build, Stopped: probe(f.domain) == abandoned}
	query := lockQuery{name: shm.DaemonName}
	if v.ours != nil {
		query.claimedPid = int(v.ours.DaemonPid)
	}
	if !d.Stopped {
		d.Pid = f.holder(query).pid
	}
	// A supervisor may hold the lock for the daemon that it started.
	if d.Pid != 0 && d.Pid != query.claimedPid && v.ours != nil && sameNamespace(d.Pid) {
		d.Pid = query.claimedPid
		d.Stopped = procfs.StartTime(d.Pid) == 0
	}
	return d
}

func sameNamespace(pid int) bool {
	theirs, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", pid))
	ours, ourErr := os.Readlink("/proc/self/ns/pid")
	return err == nil && ourErr == nil && theirs == ours
}

type socketState int

const (
	unknown socketState = iota
	bound
	abandoned
)

// probe tells whether anybody has the daemon's socket, without sending to it.
func probe(domain shm.Domain) socketState {
	switch err := wire.Probe(domain.Socket(shm.DaemonName)); {
	case err == nil:
		return bound
	case errors.Is(err, unix.ECONNREFUSED):
		return abandoned
	}
	return unknown
}
