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

// An endpoint is what publishers, subscribers, clients and servers are made of.
type endpoint struct {
	// mu guards the writer, the reader and the port's memory. It is never held while waiting for a user.
	mu      cpu.Lock
	failure atomic.Pointer[error]
	port    *port.Port
	id      uint64
	actor   port.Actor

	writer *port.Writer
	sends  messageType

	reader   *port.Reader
	receives messageType
	pipeline
	waiting

	rt      *Runtime
	service Service
}

// stepPatience is how long we wait for a process that has stopped in the middle of a queue operation.
const stepPatience = 250 * time.Millisecond

// newEndpoint makes a port that sends S and receives R.
func newEndpoint[S, R any](rt *Runtime, kind port.Kind, service Service, options []Option) (*endpoint, error) {
	e, err := admit(rt, func() (*endpoint, error) {
		e := &endpoint{rt: rt, service: service, waiting: waiting{turn: newTurn()}}
		var sendsErr, receivesErr error
		e.sends, sendsErr = typeOf[S]()
		e.receives, receivesErr = typeOf[R]()
		settings, err := settingsFor(rt, kind, service, options)
		if err = errors.Join(sendsErr, receivesErr, err); err != nil {
			return nil, err
		}
		return e, e.open(settings)
	})
	if err != nil {
		return nil, fmt.Errorf("create a %s of %.120q: %w", kind, service, err)
	}
	return e, nil
}

func (e *endpoint) open(settings *portSettings) error {
	space := e.rt.session.Space
	err := e.rt.session.Create(e.rt.life, &settings.Spec, func(at uint64) bool {
		if e.port = port.Open(space, settings.Kind, at); e.port == nil {
			return false
		}
		return !e.port.Supported() || e.port.Spec() == settings.Spec
	})
	if err != nil {
		return err
	}
	e.id = e.port.ID()
	e.actor = port.Actor{Tag: futex.TagOf(e.id), Patience: stepPatience}
	if err := e.openHalves(settings); err != nil {
		e.port.Destroy.Set(true)
		return err
	}
	return nil
}

func (e *endpoint) openHalves(settings *portSettings) error {
	if !e.port.Supported() {
		return port.ErrOneToMany
	}
	if sender := e.port.Sender; sender != nil {
		segment := e.rt.session.Space.SegmentAt(sender.MemoryAt())
		if segment == nil {
			return ErrCorrupt
		}
		if segment.File == nil || !segment.File.Writable {
			return fmt.Errorf("%w: this process may not write the segment %q; log in again if its user has just joined that group", ErrRefused, segment.Name)
		}
		e.writer = port.NewWriter(e.port, segment, settings.shape, e.actor)
	}
	if e.port.Receiver != nil {
		e.reader = port.NewReader(e.port.Receiver)
	}
	return nil
}

// lock takes mu, unless the port has ended.
func (e *endpoint) lock() error {
	e.mu.Lock()
	if e.failure.Load() == nil && e.port.Is(e.id) {
		return nil
	}
	return e.refuse()
}

func (e *endpoint) refuse() error {
	e.mu.Unlock()
	if err := e.failed(); err != nil {
		return err
	}
	return ErrEvicted // the port has been given to another process
}

func (e *endpoint) failed() error {
	if failure := e.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// read returns what get finds in a port that has not ended, and otherwise zero.
func read[T any](e *endpoint, get func() T) (value T) {
	if e.lock() == nil {
		defer e.mu.Unlock()
		value = get()
	}
	return value
}

func (e *endpoint) setActive(active bool) error {
	if err := e.lock(); err != nil {
		return err
	}
	defer e.mu.Unlock()
	e.port.Wanted.Set(active)
	e.rt.ring()
	return nil
}

func (e *endpoint) links() int { return read(e, e.port.Sender.Links) }

// until polls for a change that nothing announces.
func (e *endpoint) until(ctx context.Context, happened func() bool) error {
	for pause := (cpu.Backoff{}); ; pause.Wait() {
		if err := e.failed(); err != nil || happened() {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

func (e *endpoint) close() error {
	err := e.failed()
	e.end(ErrClosed)
	if errors.Is(err, ErrClosed) {
		return err
	}
	return nil
}

func (e *endpoint) end(cause error) {
	e.mu.Lock()
	e.failure.CompareAndSwap(nil, &cause)
	e.mu.Unlock()
	// Whoever comes second waits here, so that the runtime never unmaps under a sleeper.
	e.turn.takeFromSleeper(e.stopWaiting)
	defer e.turn.give()
	if !e.ended {
		e.ended = true
		e.dropSleeper()
		if errors.Is(cause, ErrClosed) && e.port.Is(e.id) {
			e.port.Destroy.Set(true)
			e.rt.ring()
		}
		e.rt.forget(e)
	}
}
