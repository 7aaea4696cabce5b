package supervise

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

// reapOrphans does init's job until done is closed. As a container's first process we inherit
// every orphan, and each would stay a zombie.
func (s *system) reapOrphans(done <-chan struct{}) {
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, unix.SIGCHLD)
	defer signal.Stop(ended)
	for {
		select {
		case <-done:
			return
		case <-ended:
		}
		s.starting.Lock()
		for _, each := range s.census.take() {
			// Children in our own group come from os/exec elsewhere in the program, which waits for them.
			_, awaited := s.leaders.Load(each.pid)
			if each.zombie && each.parent == os.Getpid() && !awaited && each.group != unix.Getpgrp() {
				_, _ = unix.Wait4(each.pid, nil, unix.WNOHANG, nil)
			}
		}
		s.starting.Unlock()
	}
}
