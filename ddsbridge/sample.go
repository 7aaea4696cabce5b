package ddsbridge

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
)

// A slot is the memory behind a Sample. It is reused, so that taking allocates nothing.
type slot[T any] struct {
	owner *Subscription[T]
	// lease counts the samples that have ended here.
	lease   atomic.Uint64
	parcel  parcel
	buffer  []byte
	decoded *T
}

func (s *Subscription[T]) borrow() *slot[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.free) == 0 {
		return &slot[T]{owner: s}
	}
	last := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return last
}

func (s *Subscription[T]) giveBack(slot *slot[T]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, slot)
}

// lend makes a sample of the parcel, if taking it has succeeded.
func (s *slot[T]) lend(err error) (Sample[T], error) {
	if err != nil {
		s.owner.giveBack(s)
		return Sample[T]{}, err
	}
	var value *T
	if c := s.owner.codec; s.parcel.raw && c.inPlace != nil {
		value, err = c.inPlace(s.parcel.data)
	} else {
		if s.decoded == nil {
			s.decoded = c.fresh()
		}
		value, err = s.decoded, c.decode(&s.parcel, s.decoded, cdr.View)
	}
	if err != nil {
		return Sample[T]{}, s.reject(err)
	}
	return Sample[T]{s, s.lease.Load(), value, s.parcel.timestamp, len(s.parcel.data), s.parcel.shared}, nil
}

func (s *slot[T]) reject(reason error) error {
	return errors.Join(fmt.Errorf("a message on %s: %w", s.owner.topic, reason), s.end())
}

func (s *slot[T]) end() error {
	err := s.parcel.release()
	s.owner.giveBack(s)
	return err
}

// A Sample is a borrowed message.
type Sample[T any] struct {
	slot      *slot[T]
	lease     uint64
	value     *T
	timestamp int64
	size      int
	shared    bool
}

// Value returns the message. It and its slices expire with Release. They may lie in memory that other
// processes read, so do not write to them.
func (s Sample[T]) Value() *T { return s.value }

// Timestamp returns when the message was published, by the publisher's clock.
func (s Sample[T]) Timestamp() time.Time { return time.Unix(0, s.timestamp) }

// Size returns the bytes that the message took on its way.
func (s Sample[T]) Size() int { return s.size }

// Transport returns the way that the message came.
func (s Sample[T]) Transport() Transport {
	if s.shared {
		return SharedMemory
	}
	return Network
}

// Release gives the message back.
func (s Sample[T]) Release() error {
	if s.slot == nil || !s.slot.lease.CompareAndSwap(s.lease, s.lease+1) {
		return ErrReleased
	}
	return s.slot.end()
}
