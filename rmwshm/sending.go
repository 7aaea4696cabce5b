package rmwshm

import (
	"context"
	"errors"
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// A borrowed is a chunk in the user's hands. Its zero value has ended. At four words it stays in registers;
// one more would cost a quarter of the latency.
type borrowed struct {
	endpoint *endpoint
	ticket   port.Ticket
	chunk    pool.Chunk
}

func (e *endpoint) loan(size int) (borrowed, error) {
	if size != e.sends.size && (!e.sends.untyped || size < 0) {
		return borrowed{}, fmt.Errorf("%w: a loan of %d bytes from a port whose type has %d; use the type Bytes for any size", ErrWrongSize, size, e.sends.size)
	}
	cpu.Fetch(&e.writer.Next)
	if taker := e.rt.taker.Load(); taker != nil {
		taker.learnFollower(e)
	}
	if err := e.lock(); err != nil {
		return borrowed{}, err
	}
	ticket, chunk, err := e.writer.Loan(uint64(size))
	e.mu.Unlock()
	return borrowed{e, ticket, chunk}, err
}

// send ends the loan, whatever the outcome.
func (b borrowed) send(ctx context.Context, route port.Route) error {
	err := b.trySend(route)
	if err == nil {
		return nil
	}
	for pause := (cpu.Backoff{}); errors.Is(err, port.ErrAgain); {
		pause.Wait()
		if err = ctx.Err(); err == nil {
			err = b.trySend(route)
		}
	}
	if err != nil {
		_ = b.discard() // fails only if the loan has ended already
	}
	return err
}

func (b borrowed) trySend(route port.Route) error {
	e := b.endpoint
	if e == nil {
		return ErrReleased
	}
	if err := e.lock(); err != nil {
		return err
	}
	e.writer.PrepareSend()
	if !e.port.Wanted.Get() {
		if e.port.Kind != port.Publisher {
			e.mu.Unlock()
			return ErrNotConnected
		}
		route = port.ToHistory
	}
	err := e.writer.Send(b.ticket, route)
	e.mu.Unlock()
	return err
}

func (b borrowed) discard() error {
	e := b.endpoint
	if e == nil {
		return ErrReleased
	}
	if err := e.lock(); err != nil {
		return err
	}
	defer e.mu.Unlock()
	return e.writer.Discard(b.ticket)
}
