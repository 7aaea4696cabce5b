package futex

import (
	"math"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
)

// A Semaphore is a process-shared sem_t used as a doorbell: only zero or not matters.
type Semaphore layout.Semaphore

const oneWaiter = 1 << 32

// Init makes zeroed memory a semaphore.
func (s *Semaphore) Init() { s.Scope = layout.SharedSemaphore }

// Post rings. It pairs with sem_post.
func (s *Semaphore) Post() {
	if s.State.Add(1) >= oneWaiter {
		wake(&s.State, 1)
	}
}

// Posted reports whether there has been a Post since the last Drain.
func (s *Semaphore) Posted() bool { return uint32(s.State.Load()) != 0 }

// Drain forgets all posts.
func (s *Semaphore) Drain() {
	if s.Posted() {
		s.State.And(^uint64(math.MaxUint32))
	}
}

// Relieve keeps a semaphore that nobody drains from overflowing, which would end a stock notifier.
func (s *Semaphore) Relieve() {
	for state := s.State.Load(); uint32(state) > 1; state = s.State.Load() {
		if s.State.CompareAndSwap(state, state&^math.MaxUint32|1) {
			return
		}
	}
}

// Wait sleeps until the semaphore is posted, for at most timeout. It may return early.
func (s *Semaphore) Wait(timeout time.Duration, stay Stay) {
	if uint32(s.State.Add(oneWaiter)) == 0 {
		wait(&s.State, 0, timeout, stay)
	}
	// If iox-roudi has evicted us and made the semaphore anew, we are no longer counted.
	for state := s.State.Load(); state >= oneWaiter && !s.State.CompareAndSwap(state, state-oneWaiter); {
		state = s.State.Load()
	}
}

// Interrupt is Post for every waiter at once, counted or not.
func (s *Semaphore) Interrupt() {
	s.State.Add(1)
	wake(&s.State, math.MaxInt32)
}
