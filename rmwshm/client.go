package rmwshm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/plain"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// A Client sends requests of type Req to the one server of a service, and gets responses of type Res.
//
// Call does one exchange at a time. To have several under way, Send drafts and match what Take returns
// by ID; do not mix the two ways, since Call drops responses that are not its own.
type Client[Req, Res any] struct {
	inbox
	response messageType
	sent     atomic.Int64
	calling  turn
}

// NewClient creates a client. It is connected on return if the server is there.
func NewClient[Req, Res any](rt *Runtime, service Service, options ...Option) (*Client[Req, Res], error) {
	e, response, err := newCallEndpoint[Req, Res](rt, port.Client, service, options)
	if err != nil {
		return nil, err
	}
	return &Client[Req, Res]{inbox: inbox{e}, response: response, calling: newTurn()}, nil
}

// Loan borrows a chunk for a request, with the next sequence id. It is not cleared.
func (c *Client[Req, Res]) Loan() (Draft[Req], error) { return c.LoanSize(c.e.sends.size) }

// LoanSize is Loan for requests of [Bytes].
func (c *Client[Req, Res]) LoanSize(size int) (Draft[Req], error) {
	b, err := c.e.loan(size)
	if err == nil {
		*plain.View[layout.RequestHeader](b.chunk.UserHeader()) = layout.RequestHeader{
			Version: layout.RequestVersion, QueueHint: layout.NoQueueHint, QueueID: c.e.reader.ID(), Sequence: c.sent.Add(1) - 1,
		}
	}
	return Draft[Req]{b}, err
}

// Call sends a copy of *request and waits for the response, which the caller releases. It waits for a
// server if there is none, and fails with [ErrNotConnected] if the server goes without answering.
func (c *Client[Req, Res]) Call(ctx context.Context, request *Req) (Response[Res], error) {
	return c.CallWith(ctx, c.e.sends.size, func(payload []byte) { copy(payload, plain.Bytes(request)) })
}

// CallWith is Call for a request of size bytes, which fill writes in place.
func (c *Client[Req, Res]) CallWith(ctx context.Context, size int, fill func(payload []byte)) (Response[Res], error) {
	if err := c.calling.takeOrGiveUp(ctx); err != nil {
		return Response[Res]{}, err
	}
	defer c.calling.give()
	// A call that has been given up must have no effect.
	if err := cmp.Or(c.WaitForServer(ctx), ctx.Err()); err != nil {
		return Response[Res]{}, err
	}
	draft, err := c.LoanSize(size)
	if err != nil {
		return Response[Res]{}, err
	}
	fill(draft.Payload())
	id := draft.ID()
	if err := draft.Send(ctx); err != nil {
		return Response[Res]{}, err
	}
	return c.await(ctx, id)
}

func (c *Client[Req, Res]) await(ctx context.Context, id int64) (Response[Res], error) {
	const lookForServer = 50 * time.Millisecond
	server := read(c.e, c.e.writer.Addressee)
	for gone := false; ; {
		b, err := checkCall(c.e.take(ctx, lookForServer))
		switch response := (Response[Res]{Sample[Res]{b}}); {
		case errors.Is(err, ErrNoSample) && gone:
			return response, ErrNotConnected
		case errors.Is(err, ErrNoSample):
			// It may have answered just before it went, so look once more.
			gone = server == 0 || read(c.e, c.e.writer.Addressee) != server
		case err != nil:
			return response, err
		case response.ID() != id: // to a call that was given up
			_ = response.Release() // the next take reports a closed port
		case response.Failed():
			return Response[Res]{}, response.b.reject(ErrServerFailed)
		default:
			return c.asResponse(b, nil)
		}
	}
}

func (c *Client[Req, Res]) asResponse(b borrowed, err error) (Response[Res], error) {
	b, err = checkCall(b, err)
	response := Response[Res]{Sample[Res]{b}}
	switch {
	case err != nil || c.response.fits(b.chunk.Payload()):
		return response, err
	case response.Failed():
		return Response[Res]{}, b.reject(fmt.Errorf("%w in answer to request %d", ErrServerFailed, response.ID()))
	}
	return Response[Res]{}, b.reject(b.misfit(&c.response))
}

// TryTake returns the oldest queued response, or [ErrNoSample].
func (c *Client[Req, Res]) TryTake() (Response[Res], error) { return c.asResponse(c.e.tryTake()) }

// Take waits for a response.
func (c *Client[Req, Res]) Take(ctx context.Context) (Response[Res], error) {
	return c.asResponse(c.e.take(ctx, futex.Forever))
}

// Connected reports whether the client has a server.
func (c *Client[Req, Res]) Connected() bool { return read(c.e, c.e.port.State) == layout.Connected }

// WaitForServer waits until the client has a server.
func (c *Client[Req, Res]) WaitForServer(ctx context.Context) error {
	return c.e.until(ctx, c.Connected)
}

// Connect asks the daemon to connect the client again, which it does shortly afterwards.
func (c *Client[Req, Res]) Connect() error { return c.e.setActive(true) }

// Disconnect asks the daemon to disconnect the client.
func (c *Client[Req, Res]) Disconnect() error { return c.e.setActive(false) }

// Service returns the client's service.
func (c *Client[Req, Res]) Service() Service { return c.e.service }

// Close removes the client and ends its drafts and responses.
func (c *Client[Req, Res]) Close() error { return c.e.close() }
