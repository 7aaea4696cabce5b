package ddsbridge

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// A Loan is a message to fill in place. Publish ends it, even when it fails, as does Discard.
type Loan[T any] struct {
	publisher *Publisher[T]
	value     *T
	chunk     chunkLoan // unless the publisher has no shared memory
	// The loan is open while its counter equals lease. After that, the chunk may be another's.
	counter *atomic.Uint64
	lease   uint64
}

var loanCounters = sync.Pool{New: func() any { return new(atomic.Uint64) }}

// Loan borrows a POD message to fill in place. It is not cleared, so set every field. A publisher
// without shared memory lends ordinary memory.
func (p *Publisher[T]) Loan() (l Loan[T], err error) {
	switch {
	case p.codec.inPlace == nil:
		return l, fmt.Errorf("%s: %w", p.codec.Name, ErrNotPOD)
	case p.writer.shm == nil:
		l.value = new(T)
	default:
		if l.chunk, err = p.writer.loan(p.codec.CSize); err != nil {
			return Loan[T]{}, err
		}
		if l.value, err = p.codec.inPlace(l.chunk.Payload()); err != nil {
			return Loan[T]{}, errors.Join(err, l.chunk.Discard())
		}
	}
	l.publisher, l.counter = p, loanCounters.Get().(*atomic.Uint64)
	l.lease = l.counter.Load()
	return l, nil
}

// Value returns the message.
func (l Loan[T]) Value() *T { return l.value }

// Publish sends the message.
func (l Loan[T]) Publish() error {
	switch {
	case !l.end():
		return ErrReleased
	case l.publisher.writer.shm == nil:
		return l.publisher.Publish(l.value)
	}
	return l.publisher.writer.sendLoan(l.chunk, l.publisher.codec.message(l.value))
}

// Discard gives the message back unsent.
func (l Loan[T]) Discard() error {
	switch {
	case !l.end():
		return ErrReleased
	case l.publisher.writer.shm == nil:
		return nil
	}
	return l.chunk.Discard()
}

// end reports whether the loan was open.
func (l *Loan[T]) end() bool {
	if l.counter == nil || !l.counter.CompareAndSwap(l.lease, l.lease+1) {
		return false
	}
	loanCounters.Put(l.counter)
	return true
}
