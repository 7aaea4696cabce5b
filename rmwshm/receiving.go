package rmwshm

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// waiting is how an endpoint waits for its queue.
//
// A blocking take first spins on the queue with nothing attached, so that senders pay for no wake-up.
// Then it attaches a condition of its own and sleeps on that, in the caller's goroutine. The condition
// stays attached until a spin succeeds again.
type waiting struct {
	spinner cpu.Spinner
	// slept says that stopRinging may have something to do.
	slept atomic.Bool
	// turn lets one goroutine at a time sleep.
	turn  turn
	ended bool

	// The rest is guarded by the endpoint's mu.
	sleeper  *sleeper
	ringing  bool // the sleeper's condition is attached
	sleeping bool
	waitSet  *attachment
}

func (e *endpoint) tryTake() (borrowed, error) {
	if e.reader.Queue.Empty() && e.failure.Load() == nil {
		return borrowed{}, ErrNoSample
	}
	cpu.Fetch(&e.reader.Next)
	if follower := e.follower.Load(); follower != nil {
		cpu.Fetch(follower)
	}
	if err := e.lock(); err != nil {
		return borrowed{}, err
	}
	ticket, chunk, err := e.reader.Take()
	if e.reader.Popped()%relearnEvery == 1 {
		e.seekFollower()
	}
	e.mu.Unlock()
	if err != nil {
		return borrowed{}, err
	}
	b := borrowed{e, ticket, chunk}
	if !e.receives.fits(chunk.Payload()) {
		return borrowed{}, b.reject(b.misfit(&e.receives))
	}
	return b, nil
}

func (b borrowed) reject(reason error) error { return errors.Join(reason, b.release()) }

func (b borrowed) release() error {
	e := b.endpoint
	if e == nil {
		return ErrReleased
	}
	if err := e.lock(); err != nil {
		return err
	}
	err := e.reader.Release(b.ticket)
	e.mu.Unlock()
	return err
}

// take waits for a sample. It gives up with ErrNoSample after sleeping for about timeout.
func (e *endpoint) take(ctx context.Context, timeout time.Duration) (borrowed, error) {
	for slept := false; ; slept = true {
		if err := ctx.Err(); err != nil {
			return borrowed{}, err
		}
		if !slept && e.reader.Queue.Empty() && e.spinner.OnMemory(e.hasSample) && e.slept.Load() {
			e.stopRinging()
		}
		// Only ErrNoSample itself comes this way, and errors.Is would cost the polling loop.
		if b, err := e.tryTake(); err != ErrNoSample || slept && timeout != futex.Forever { //nolint:errorlint // see above
			return b, err
		}
		if err := e.sleep(ctx, timeout); err != nil {
			return borrowed{}, err
		}
	}
}

func (e *endpoint) hasSample() bool { return !e.reader.Queue.Empty() }

func (e *endpoint) sleep(ctx context.Context, timeout time.Duration) error {
	if err := e.turn.takeOrGiveUp(ctx); err != nil {
		return err
	}
	defer e.turn.give()
	s, err := e.startSleeping()
	if err != nil {
		return err
	}
	if s == nil {
		// Samples flow even while the daemon is away, so poll until it gives us a condition.
		const retry = time.Second
		polling, cancel := context.WithTimeout(ctx, min(timeout, retry))
		defer cancel()
		_ = e.until(polling, func() bool { return e.hasSample() || e.rt.conditions.inStock() }) // the caller sees why
		return nil
	}
	s.sleep(ctx, timeout, func() bool { return e.hasSample() || e.failure.Load() != nil })
	e.mu.Lock()
	e.sleeping = false
	e.slept.Store(true)
	e.mu.Unlock()
	return nil
}

// startSleeping returns a sleeper that senders will wake, or nil if there can be none now.
func (e *endpoint) startSleeping() (*sleeper, error) {
	if err := e.lock(); err != nil {
		return nil, err
	}
	defer e.mu.Unlock()
	if e.waitSet != nil {
		return nil, fmt.Errorf("%w; use TryTake, or detach it first", ErrAttached)
	}
	if e.sleeper == nil {
		if condition := e.rt.conditions.borrowSpare(); condition != nil {
			e.sleeper = newSleeper(e.rt, condition)
		}
	}
	if e.sleeper != nil && !e.ringing {
		e.ringing = e.reader.Attach(e.sleeper.condition, 0, e.actor)
	}
	if e.sleeping = e.ringing; !e.sleeping {
		return nil, nil
	}
	return e.sleeper, nil
}

func (e *endpoint) stopRinging() {
	if e.lock() != nil {
		return
	}
	defer e.mu.Unlock()
	if e.slept.Store(false); e.ringing && !e.sleeping {
		e.ringing = !e.reader.Attach(nil, 0, port.Actor{Tag: e.actor.Tag})
	}
}

// stopWaiting gets everyone who waits for an endpoint that has just failed to notice.
func (e *endpoint) stopWaiting() {
	e.mu.Lock()
	s, attached := e.sleeper, e.waitSet
	e.mu.Unlock()
	if s != nil {
		s.wake()
	}
	if attached != nil {
		attached.set.remove(attached)
	}
}

// dropSleeper needs the turn.
func (e *endpoint) dropSleeper() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if (e.ringing || e.waitSet != nil) && e.port.Is(e.id) {
		e.reader.Attach(nil, 0, e.actor)
	}
	e.sleeper.close()
	e.sleeper, e.ringing = nil, false
}

func (e *endpoint) attach(a *attachment) error {
	if a.set.rt != e.rt {
		return fmt.Errorf("%w: %q belongs to another runtime than the wait set or listener", ErrOption, e.service)
	}
	if err := e.lock(); err != nil {
		return err
	}
	defer e.mu.Unlock()
	if e.waitSet != nil || e.sleeping {
		return ErrAttached
	}
	if !e.reader.Attach(a.set.sleeper.condition, uint64(a.index), e.actor) {
		return fmt.Errorf("a sender of %q has stopped while delivering; try again when it runs", e.service)
	}
	e.waitSet, e.ringing = a, false
	return nil
}

func (e *endpoint) detach() {
	if e.lock() != nil {
		return // dropSleeper detaches a port that has ended
	}
	defer e.mu.Unlock()
	e.waitSet = nil
	e.reader.Attach(nil, 0, e.actor)
}

func (e *endpoint) ready() bool { return e.hasSample() && e.failure.Load() == nil }

// inbox gives the ports that receive their common methods.
type inbox struct{ e *endpoint }

// Queued returns how many samples wait to be taken.
func (in inbox) Queued() int { return int(read(in.e, in.e.reader.Queue.Len)) }

// Lost returns how many samples senders have pushed out of the full queue since the port was made.
func (in inbox) Lost() uint64 { return read(in.e, in.e.reader.Lost) }

// DropQueued releases the samples that wait to be taken. They do not count as lost.
func (in inbox) DropQueued() error {
	if err := in.e.lock(); err != nil {
		return err
	}
	defer in.e.mu.Unlock()
	in.e.reader.Drop()
	return nil
}

func (in inbox) source() source { return in.e }
