package rmwshm

import (
	"context"
	"runtime"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// A sleeper sleeps on a condition until it is notified or a context ends. One goroutine at a time may
// sleep, and any may wake it.
type sleeper struct {
	rt        *Runtime
	condition *port.Condition
	// Watching a context allocates, so the watch lasts until a sleep brings another.
	watched      <-chan struct{}
	stopWatching func() bool

	sleptAt, yieldedAt time.Time
}

func newSleeper(rt *Runtime, condition *port.Condition) *sleeper {
	return &sleeper{rt: rt, condition: condition, stopWatching: func() bool { return false }}
}

// sleep returns at once if happened is true. It may return early.
func (s *sleeper) sleep(ctx context.Context, timeout time.Duration, happened func() bool) {
	if done := ctx.Done(); done != nil && done != s.watched {
		s.stopWatching()
		s.watched, s.stopWatching = done, context.AfterFunc(ctx, s.wake)
	}
	stay := s.expectedStay()
	// Whatever happens after this drain posts again.
	s.condition.Semaphore.Drain()
	if !happened() && ctx.Err() == nil {
		s.condition.Semaphore.Wait(timeout, stay)
	}
}

// expectedStay goes by the time since the last sleep began.
func (s *sleeper) expectedStay() futex.Stay {
	// The runtime takes the processor from a goroutine that has not yielded for 10 ms, and its monitor
	// thread is then busy for a millisecond. Yielding costs far less.
	const halfSlice = 4500 * time.Microsecond
	now, previous := time.Now(), s.sleptAt
	if s.sleptAt = now; now.Sub(previous) > halfSlice {
		return futex.Long
	}
	if now.Sub(s.yieldedAt) > halfSlice {
		s.yieldedAt = now
		runtime.Gosched()
	}
	return futex.Brief
}

func (s *sleeper) wake() {
	s.condition.Semaphore.Interrupt()
	runtime.KeepAlive(s.rt) // and so the mapping
}

func (s *sleeper) close() {
	if s != nil {
		s.stopWatching()
		s.rt.conditions.giveBack(s.condition)
	}
}

// A turn is a mutex that one can stop waiting for.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) give() { <-t }

// takeFromSleeper calls wake until it has the turn. Once may not do: after an eviction the sleeper's
// condition can be another process's, which drains it.
func (t turn) takeFromSleeper(wake func()) {
	for {
		wake()
		select {
		case t <- struct{}{}:
			return
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (t turn) takeOrGiveUp(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	default:
	}
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
