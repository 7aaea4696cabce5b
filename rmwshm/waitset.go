package rmwshm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/futex"
)

// A Source is something that a [WaitSet] or [Listener] can watch: a subscriber, client, server,
// [Discovery] or [Trigger]. It belongs to at most one of them at a time, and leaves when it is closed.
type Source interface{ source() source }

type source interface {
	attach(*attachment) error
	detach()
	// ready is the state that AttachState reports.
	ready() bool
}

type attachment struct {
	set     *WaitSet
	index   int
	user    Source
	byState bool
	listed  bool   // in the result being built
	call    func() // a Listener's
}

// A WaitSet lets one goroutine wait for up to 256 sources.
type WaitSet struct {
	rt      *Runtime
	sleeper *sleeper
	failure atomic.Pointer[error]

	// turn is held for the whole of a Wait, and guards the fields up to mu.
	turn      turn
	spinner   cpu.Spinner
	raised    []int
	ready     []*attachment
	result    []Source
	favourite *attachment
	ended     bool

	mu       sync.Mutex
	attached []*attachment // by notifier index, with gaps
}

// NewWaitSet creates an empty wait set.
func NewWaitSet(rt *Runtime) (*WaitSet, error) {
	return admit(rt, func() (*WaitSet, error) {
		condition, err := rt.conditions.borrow()
		if err != nil {
			return nil, err
		}
		return &WaitSet{rt: rt, sleeper: newSleeper(rt, condition), turn: newTurn()}, nil
	})
}

// AttachState makes Wait report the source for as long as it has samples queued.
func (w *WaitSet) AttachState(s Source) error { return w.add(&attachment{user: s, byState: true}) }

// AttachEvent makes Wait report the source once after samples arrive, however many, and once at the
// start if some are queued.
func (w *WaitSet) AttachEvent(s Source) error { return w.add(&attachment{user: s}) }

func (w *WaitSet) add(a *attachment) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	a.set, a.index = w, slices.Index(w.attached, nil)
	if a.index < 0 {
		if a.index = len(w.attached); a.index == w.rt.Limits().Notifiers {
			return fmt.Errorf("%w: a wait set or listener watches at most %d; use another", ErrTooManySources, a.index)
		}
		w.attached = append(w.attached, nil)
	}
	w.sleeper.condition.Lower(uint64(a.index)) // its last user may have left it raised
	if err := a.user.source().attach(a); err != nil {
		return err
	}
	w.attached[a.index] = a
	if a.user.source().ready() {
		w.sleeper.condition.Notify(uint64(a.index))
	}
	return nil
}

// Detach stops watching a source. It does nothing if the source is not attached.
func (w *WaitSet) Detach(s Source) {
	w.removeIf(func(a *attachment) bool { return a.user.source() == s.source() })
}

func (w *WaitSet) remove(gone *attachment) { w.removeIf(func(a *attachment) bool { return a == gone }) }

func (w *WaitSet) removeIf(matches func(*attachment) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, a := range w.attached {
		if a != nil && matches(a) {
			a.user.source().detach()
			w.attached[i] = nil
		}
	}
}

// Wait returns the sources that are ready, as they were given to Attach, waiting until there is one.
// The next Wait reuses the slice.
func (w *WaitSet) Wait(ctx context.Context) ([]Source, error) {
	if err := w.turn.takeOrGiveUp(ctx); err != nil {
		return nil, err
	}
	defer w.turn.give()
	for spun := false; ; spun = true {
		if err := w.interrupted(ctx); err != nil {
			return nil, err
		}
		if w.collect() {
			return w.result, nil
		}
		if !spun && w.spinner.OnMemory(w.glance) {
			return w.result, nil
		}
		found := false
		w.sleeper.sleep(ctx, futex.Forever, func() bool {
			found = w.collect()
			return found || w.failure.Load() != nil
		})
		if found {
			return w.result, nil
		}
	}
}

// glance is collect for a spin. It also watches the queue that was ready last, whose samples show there several
// cache misses before their notification does.
func (w *WaitSet) glance() bool {
	if a := w.favourite; a != nil && a.user.source().ready() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.attached[a.index] == a {
			w.list(a)
			return true
		}
		w.favourite = nil
		return false
	}
	return w.sleeper.condition.Semaphore.Posted() && w.collect()
}

func (w *WaitSet) list(a *attachment) {
	a.listed = true
	w.ready, w.result = append(w.ready, a), append(w.result, a.user)
	if a.byState {
		w.favourite = a
	}
}

func (w *WaitSet) interrupted(ctx context.Context) error {
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	return ctx.Err()
}

// collect builds the result from the raised flags and the states that were true last time.
func (w *WaitSet) collect() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.raised = w.raised[:0]
	for _, a := range w.ready {
		if a.listed = false; a.byState && w.attached[a.index] == a {
			w.raised = append(w.raised, a.index)
		}
	}
	w.sleeper.condition.Semaphore.Drain()
	w.raised = w.sleeper.condition.Collect(len(w.attached), w.raised)
	w.ready, w.result = w.ready[:0], w.result[:0]
	for _, index := range w.raised {
		if a := w.attached[index]; a != nil && !a.listed && (!a.byState || a.user.source().ready()) {
			w.list(a)
		}
	}
	return len(w.result) > 0
}

// Close detaches every source and ends Wait with [ErrClosed].
func (w *WaitSet) Close() error {
	failure := w.failure.Load()
	w.end(ErrClosed)
	if failure != nil && errors.Is(*failure, ErrClosed) {
		return ErrClosed
	}
	return nil
}

func (w *WaitSet) end(cause error) {
	w.failure.CompareAndSwap(nil, &cause)
	w.turn.takeFromSleeper(w.sleeper.wake)
	defer w.turn.give()
	if !w.ended {
		w.ended = true
		w.removeIf(func(*attachment) bool { return true })
		w.sleeper.close()
		w.rt.forget(w)
	}
}

// A Trigger is a [Source] that the program fires itself. Attach it as an event. Its zero value is ready
// for use.
type Trigger struct {
	mu       sync.Mutex
	attached *attachment
}

// Fire wakes the wait set or listener. It does nothing while the trigger is not attached.
func (t *Trigger) Fire() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if a := t.attached; a != nil {
		a.set.sleeper.condition.Notify(uint64(a.index))
	}
}

func (t *Trigger) source() source { return t }
func (t *Trigger) ready() bool    { return false }

func (t *Trigger) attach(a *attachment) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if a.byState {
		return fmt.Errorf("%w: a trigger has no state; use AttachEvent", ErrOption)
	}
	if t.attached != nil {
		return ErrAttached
	}
	t.attached = a
	return nil
}

func (t *Trigger) detach() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.attached = nil
}
