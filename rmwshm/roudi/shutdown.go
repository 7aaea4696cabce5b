package roudi

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func (s *server) stopClients(delay time.Duration) {
	const afterKill = time.Second
	s.signalClients(unix.SIGTERM)
	if !s.awaitClients(delay) {
		s.signalClients(unix.SIGKILL)
		s.awaitClients(afterKill)
	}
}

// stoppable goes by the pidfd, never by the pid that a client claims.
func (p *process) stoppable() bool {
	return p.pidfd >= 0 && p.Pid != 0 && int(p.Pid) != os.Getpid() && !p.left
}

func (s *server) signalClients(signal unix.Signal) {
	s.call(func() {
		for p := range s.processes {
			if p.stoppable() {
				s.log.Info().Str("runtime", p.name).Int("pid", p.shownPid()).Err(unix.PidfdSendSignal(p.pidfd, signal, nil, 0)).
					Msgf("sent %s", unix.SignalName(signal))
			}
		}
		// A publisher that waits for a full queue cannot end until it is disconnected.
		for e := range s.endpoints {
			if e.offers() && e.spec.Patient {
				e.Wanted.Set(false)
			}
		}
	})
}

func (s *server) awaitClients(patience time.Duration) (ended bool) {
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		ended = true
		s.call(func() {
			for p := range s.processes {
				ended = ended && !p.stoppable()
			}
		})
		if ended || time.Now().After(deadline) {
			return ended
		}
	}
}
