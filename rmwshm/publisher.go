package rmwshm

import (
	"context"

	"github.com/shmctl/shmctl/rmwshm/internal/plain"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// A Publisher sends messages of type T to every subscriber of a service. A service may have several.
type Publisher[T any] struct{ e *endpoint }

// NewPublisher creates a publisher. It is connected to the existing subscribers on return.
func NewPublisher[T any](rt *Runtime, service Service, options ...Option) (*Publisher[T], error) {
	e, err := newEndpoint[T, Bytes](rt, port.Publisher, service, options)
	if err != nil {
		return nil, err
	}
	return &Publisher[T]{e}, nil
}

// Loan borrows a chunk to write a message in place. It is not cleared, so set every field.
func (p *Publisher[T]) Loan() (Loan[T], error) { return p.LoanSize(p.e.sends.size) }

// LoanSize is Loan for a publisher of [Bytes].
func (p *Publisher[T]) LoanSize(size int) (Loan[T], error) {
	b, err := p.e.loan(size)
	return Loan[T]{b}, err
}

// Publish sends a copy of *value. Any user header is zero.
func (p *Publisher[T]) Publish(value *T) error { return p.PublishBytes(plain.Bytes(value)) }

// PublishBytes sends a copy of payload. Any user header is zero.
func (p *Publisher[T]) PublishBytes(payload []byte) error {
	b, err := p.e.loan(len(payload))
	if err != nil {
		return err
	}
	clear(b.chunk.UserHeader())
	copy(b.chunk.Payload(), payload)
	return b.send(context.Background(), port.ToAll)
}

// Subscribers returns how many subscribers are connected.
func (p *Publisher[T]) Subscribers() int { return p.e.links() }

// WaitForSubscribers waits until at least n subscribers are connected.
func (p *Publisher[T]) WaitForSubscribers(ctx context.Context, n int) error {
	return p.e.until(ctx, func() bool { return p.Subscribers() >= n })
}

// Offer asks the daemon to connect subscribers again, which it does shortly afterwards.
func (p *Publisher[T]) Offer() error { return p.e.setActive(true) }

// StopOffer disconnects the subscribers. What is published meanwhile goes only to the history.
func (p *Publisher[T]) StopOffer() error { return p.e.setActive(false) }

// ID returns the [Sample.Origin] of this publisher's samples.
func (p *Publisher[T]) ID() uint64 { return p.e.id }

// Service returns the publisher's service.
func (p *Publisher[T]) Service() Service { return p.e.service }

// Close removes the publisher, its history and its open loans. Queued samples stay with subscribers.
func (p *Publisher[T]) Close() error { return p.e.close() }

// A Loan is a chunk to fill. Each of the Publish methods ends it, even when it fails, as does Discard.
type Loan[T any] struct{ b borrowed }

// Value returns the message.
func (l Loan[T]) Value() *T { return plain.View[T](l.b.chunk.Payload()) }

// Payload returns the bytes of the message.
func (l Loan[T]) Payload() []byte { return l.b.chunk.Payload() }

// UserHeader returns the bytes of the publisher's [UserHeader].
func (l Loan[T]) UserHeader() []byte { return l.b.chunk.UserHeader() }

// Publish delivers the message. A full queue drops its oldest sample, unless it is a [BlockingQueue]:
// then Publish waits until it has room, its subscriber goes, or the publisher is closed.
func (l Loan[T]) Publish() error { return l.b.send(context.Background(), port.ToAll) }

// PublishContext is Publish with a wait that ends with ctx. Subscribers that had room keep the message.
func (l Loan[T]) PublishContext(ctx context.Context) error { return l.b.send(ctx, port.ToAll) }

// TryPublish delivers the message only if every subscriber has room. Otherwise nobody gets it, no
// queued sample is dropped, and the error is [ErrQueueFull].
func (l Loan[T]) TryPublish() error { return l.b.send(context.Background(), port.ToAllOrNone) }

// Discard gives the chunk back unsent.
func (l Loan[T]) Discard() error { return l.b.discard() }
