// Package procfs tells from /proc whether another process's threads are getting anywhere.
package procfs

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
)

// Ours reports whether /proc shows this process's own PID namespace.
var Ours = sync.OnceValue(func() bool {
	self, err := os.Readlink("/proc/self")
	return err == nil && self == strconv.Itoa(os.Getpid())
})

// PidNamespace returns a number for this process's PID namespace, or 0 without /proc.
func PidNamespace() uint64 {
	var status syscall.Stat_t
	_ = syscall.Stat("/proc/self/ns/pid", &status) // zero on failure
	return status.Ino
}

type status struct {
	state            byte
	ticks, startTime uint64
}

func readStatus(folder string) (status, error) {
	text, err := os.ReadFile(folder + "/stat")
	if err != nil {
		return status{}, err
	}
	// The fields after the name, counted from 0. The name may hold anything.
	const state, user, system, start = 0, 11, 12, 19
	fields := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
	if len(fields) <= start {
		return status{}, errors.New(folder + "/stat is cut short")
	}
	number := func(field int) uint64 {
		n, _ := strconv.ParseUint(string(fields[field]), 10, 64) // the kernel writes numbers here
		return n
	}
	return status{fields[state][0], number(user) + number(system), number(start)}, nil
}

// StartTime returns a number that tells a process from a later one with its id, or 0 if it cannot be
// seen.
func StartTime(pid int) uint64 {
	if pid <= 0 || !Ours() {
		return 0
	}
	s, _ := readStatus(fmt.Sprint("/proc/", pid)) // zero on failure
	return s.startTime
}

// A Watch waits until each thread of a process has been seen asleep or has used more CPU time.
type Watch struct {
	folder string
	awake  map[string]uint64 // threads not yet seen to move on, with their CPU time
}

// NewWatch starts to watch a process.
func NewWatch(pid int) *Watch { return &Watch{folder: fmt.Sprint("/proc/", pid)} }

// Passed looks again and reports whether the wait is over. A stopped or frozen process never passes.
func (w *Watch) Passed() (bool, error) {
	first := w.awake == nil
	if first {
		threads, err := os.ReadDir(w.folder + "/task")
		if err != nil {
			return false, err
		}
		w.awake = map[string]uint64{}
		for _, thread := range threads {
			w.awake[thread.Name()] = 0
		}
	}
	for thread, ticks := range w.awake {
		switch s, err := readStatus(w.folder + "/task/" + thread); {
		case errors.Is(err, os.ErrNotExist), err == nil && (s.state == 'S' || s.state == 'Z' || !first && s.ticks > ticks):
			delete(w.awake, thread)
		case first:
			w.awake[thread] = s.ticks
		}
	}
	if len(w.awake) > 0 {
		return false, nil
	}
	// The cgroup freezer stops threads anywhere, and shows them as asleep.
	if channel, _ := os.ReadFile(w.folder + "/wchan"); bytes.Contains(channel, []byte("freez")) {
		w.awake = nil
		return false, nil
	}
	return true, nil
}
