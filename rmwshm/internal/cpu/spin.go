package cpu

import (
	"sync/atomic"
	"time"
)

// A Spinner spins before a sleep for as long as that pays. Each spin in vain doubles the number of waits that
// go without, so slow traffic costs next to nothing, and little is lost when the other side needs this CPU.
type Spinner struct{ skip, penalty atomic.Int32 }

// spinLimit outlasts the wake-up of a peer that is asleep, or two peers would never both spin.
const spinLimit = 60 * time.Microsecond

// spin reports whether happened came true while it spun. It reads the clock after every so many looks, and
// skips at most maxSkip waits in a row.
func (s *Spinner) spin(happened func() bool, looks int, maxSkip int32) bool {
	if s.skip.Load() > 0 {
		s.skip.Add(-1)
		return false
	}
	var start time.Time
	for {
		for range looks {
			if happened() {
				if s.penalty.Load() != 0 {
					s.penalty.Store(0)
				}
				return true
			}
		}
		if start.IsZero() {
			start = time.Now()
		} else if time.Since(start) > spinLimit {
			break
		}
	}
	penalty := s.penalty.Load()
	s.skip.Store(penalty)
	s.penalty.Store(min(2*penalty+1, maxSkip))
	return false
}

// OnMemory spins on a look at shared memory.
func (s *Spinner) OnMemory(happened func() bool) bool { return s.spin(happened, 256, 256) }

// OnSocket spins on a system call. Requests come in short runs, so it tries again sooner.
func (s *Spinner) OnSocket(happened func() bool) bool { return s.spin(happened, 1, 32) }
