package rmwshm

import (
	"context"
	"errors"
	"iter"

	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/plain"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// A Subscriber receives messages of type T from every publisher of a service, each publisher's in order.
type Subscriber[T any] struct{ inbox }

// NewSubscriber creates a subscriber. It is connected to the existing publishers on return.
func NewSubscriber[T any](rt *Runtime, service Service, options ...Option) (*Subscriber[T], error) {
	e, err := newEndpoint[Bytes, T](rt, port.Subscriber, service, options)
	if err != nil {
		return nil, err
	}
	return &Subscriber[T]{inbox{e}}, nil
}

// TryTake returns the oldest queued sample, or [ErrNoSample].
func (s *Subscriber[T]) TryTake() (Sample[T], error) {
	b, err := s.e.tryTake()
	return Sample[T]{b}, err
}

// Take waits for a sample. While samples come promptly it spins for a few microseconds first; otherwise
// it sleeps in the kernel, which holds a thread. To wait for many subscribers use a [WaitSet].
func (s *Subscriber[T]) Take(ctx context.Context) (Sample[T], error) {
	b, err := s.e.take(ctx, futex.Forever)
	return Sample[T]{b}, err
}

// Samples yields each sample as it comes, and releases it when the loop's body ends. The loop is over
// when ctx ends or the subscriber is closed. Other errors are yielded, and end it unless they concern
// only one sample.
func (s *Subscriber[T]) Samples(ctx context.Context) iter.Seq2[Sample[T], error] {
	return func(yield func(Sample[T], error) bool) {
		for {
			sample, err := s.Take(ctx)
			if err != nil && (ctx.Err() != nil || errors.Is(err, ErrClosed)) {
				return
			}
			more := yield(sample, err)
			_ = sample.Release() // the body may have done so
			if !more || err != nil && !spoilsOneSample(err) {
				return
			}
		}
	}
}

func spoilsOneSample(err error) bool {
	return errors.Is(err, ErrWrongSize) || errors.Is(err, ErrUnreadable) || errors.Is(err, ErrCorrupt)
}

// Subscribe asks the daemon to connect publishers again, which it does shortly afterwards. Samples left
// from before Unsubscribe are dropped.
func (s *Subscriber[T]) Subscribe() error {
	if !read(s.e, s.e.port.Wanted.Get) {
		_ = s.DropQueued() // setActive reports the same error
	}
	return s.e.setActive(true)
}

// Unsubscribe asks the daemon to disconnect the publishers.
func (s *Subscriber[T]) Unsubscribe() error { return s.e.setActive(false) }

// Subscribed reports whether the daemon has the subscription in effect, with or without a publisher.
func (s *Subscriber[T]) Subscribed() bool { return read(s.e, s.e.port.State) == layout.Connected }

// Service returns the subscriber's service.
func (s *Subscriber[T]) Service() Service { return s.e.service }

// Close removes the subscriber and releases all its samples, queued or taken.
func (s *Subscriber[T]) Close() error { return s.e.close() }

// A Sample is a received message. Other processes read the same memory, so do not write to it.
type Sample[T any] struct{ b borrowed }

// Value returns the message.
func (s Sample[T]) Value() *T { return plain.View[T](s.b.chunk.Payload()) }

// Payload returns the bytes of the message.
func (s Sample[T]) Payload() []byte { return s.b.chunk.Payload() }

// UserHeader returns the bytes of the user header, if the publisher has one.
func (s Sample[T]) UserHeader() []byte { return s.b.chunk.UserHeader() }

// Origin returns the id of the port that sent the sample.
func (s Sample[T]) Origin() uint64 { return s.header().Origin }

// Sequence returns how many samples its port sent before this one.
func (s Sample[T]) Sequence() uint64 { return s.header().Sequence }

// Alignment returns the alignment that the sender asked for.
func (s Sample[T]) Alignment() int { return int(s.header().PayloadAlignment) }

func (s Sample[T]) header() *layout.ChunkHeader {
	if s.b.chunk.Header == nil {
		return new(layout.ChunkHeader)
	}
	return s.b.chunk.Header
}

// Release gives the chunk back.
func (s Sample[T]) Release() error { return s.b.release() }
