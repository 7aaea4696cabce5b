package rmwshm

import (
	"context"
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/plain"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// newCallEndpoint leaves it to its caller to check for R, since an error response may have any size and a
// request that does not fit needs an answer.
func newCallEndpoint[S, R any](rt *Runtime, kind port.Kind, service Service, options []Option) (*endpoint, messageType, error) {
	e, err := newEndpoint[S, R](rt, kind, service, options)
	if err != nil {
		return nil, messageType{}, err
	}
	receives := e.receives
	e.receives.untyped = true
	return e, receives, nil
}

// A Draft is a request or response to fill in place. Send ends it, even when it fails, as does Discard.
type Draft[T any] struct{ b borrowed }

// Value returns the message.
func (d Draft[T]) Value() *T { return plain.View[T](d.b.chunk.Payload()) }

// Payload returns the bytes of the message.
func (d Draft[T]) Payload() []byte { return d.b.chunk.Payload() }

// ID returns the sequence id, which a response shares with its request.
func (d Draft[T]) ID() int64 { return d.b.call().Sequence }

// Send delivers the message, or fails with [ErrNotConnected]. It waits only for a [BlockingQueue].
func (d Draft[T]) Send(ctx context.Context) error {
	if d.b.endpoint != nil && d.b.endpoint.port.Kind == port.Server {
		return d.b.send(ctx, port.ToQueue(d.b.call().QueueID))
	}
	return d.b.send(ctx, port.ToAny)
}

// Discard gives the chunk back unsent.
func (d Draft[T]) Discard() error { return d.b.discard() }

// A Request is a sample that a server has taken.
type Request[T any] struct{ Sample[T] }

// ID returns the sequence id that the client chose.
func (r Request[T]) ID() int64 { return r.b.call().Sequence }

// A Response is a sample that a client has taken.
type Response[T any] struct{ Sample[T] }

// ID returns the sequence id of the request that it answers.
func (r Response[T]) ID() int64 { return r.b.call().Sequence }

// Failed reports whether the server flagged the response as an error.
func (r Response[T]) Failed() bool {
	header := plain.View[layout.ResponseHeader](r.b.chunk.UserHeader())
	return header != nil && header.Failed != 0
}

// call returns the header of a request or response.
func (b borrowed) call() layout.RequestHeader {
	if header := plain.View[layout.RequestHeader](b.chunk.UserHeader()); header != nil {
		return *header
	}
	return layout.RequestHeader{}
}

// checkCall passes on the outcome of a take, unless the sample has no header that we understand.
func checkCall(b borrowed, err error) (borrowed, error) {
	if err == nil && b.call().Version != layout.RequestVersion {
		return borrowed{}, b.reject(fmt.Errorf("%w: a sample on %q has no request or response header", ErrCorrupt, b.endpoint.service))
	}
	return b, err
}
