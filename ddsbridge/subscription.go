package ddsbridge

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/cdr/dynamic"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/rmwshm"
)

// A Subscription receives messages of type T from every publisher of a topic, each publisher's in order.
// An error that wraps cdr.ErrMalformed concerns one message, and the next can be taken.
type Subscription[T any] struct {
	node   *Node
	topic  string
	reader *reader
	codec  *codec[T]

	mu   sync.Mutex
	free []*slot[T]
}

// A slot is the memory behind a Sample. It is reused, so that taking allocates nothing.
type slot[T any] struct {
	owner *Subscription[T]
	// lease counts the samples that have ended here.
	lease   atomic.Uint64
	parcel  parcel
	buffer  []byte
	decoded *T
}

// NewSubscription creates a subscription of a generated type:
//
//	sub, err := ddsbridge.NewSubscription[sensor_msgs.Image](node, "image", qos.SensorData())
func NewSubscription[T any, P cdr.Pointer[T]](node *Node, topic string, profile qos.Profile) (*Subscription[T], error) {
	return newSubscription(node, topic, profile, generatedCodec[T, P]())
}

// NewDynamicSubscription creates a subscription of a type that is known only at run time.
func NewDynamicSubscription(node *Node, topic string, definition *rosidl.Message, profile qos.Profile) (*Subscription[dynamic.Message], error) {
	c, err := dynamicCodec(definition)
	if err != nil {
		return nil, err
	}
	return newSubscription(node, topic, profile, c)
}

func newSubscription[T any](node *Node, topic string, profile qos.Profile, c *codec[T]) (*Subscription[T], error) {
	name, err := node.Resolve(topic)
	if err != nil {
		return nil, err
	}
	r, err := node.newReader(endpointSpec{channel: rosname.Channel{Name: name, Type: c.Name}, profile: profile})
	if err != nil {
		return nil, err
	}
	return &Subscription[T]{node: node, topic: name, reader: r, codec: c}, nil
}

// Topic returns the topic's full name.
func (s *Subscription[T]) Topic() string { return s.topic }

// Take waits for a message and lends it without a copy. Release it when done.
func (s *Subscription[T]) Take(ctx context.Context) (Sample[T], error) {
	slot := s.borrow()
	return slot.lend(s.reader.take(ctx, &slot.buffer, &slot.parcel))
}

// TryTake is Take that returns [ErrNoSample] instead of waiting.
func (s *Subscription[T]) TryTake() (Sample[T], error) {
	slot := s.borrow()
	return slot.lend(s.reader.tryTake(&slot.buffer, &slot.parcel))
}

// Receive waits for a message and returns a copy, which is the caller's to keep.
func (s *Subscription[T]) Receive(ctx context.Context) (*T, error) {
	slot := s.borrow()
	if err := s.reader.take(ctx, &slot.buffer, &slot.parcel); err != nil {
		s.giveBack(slot)
		return nil, err
	}
	value := s.codec.fresh()
	if err := s.codec.decode(&slot.parcel, value, cdr.Unmarshal); err != nil {
		return nil, slot.reject(err)
	}
	return value, slot.end()
}

// Samples yields each message as it comes, and releases it when the loop's body ends. The loop is over
// when ctx ends or the subscription is closed. Other errors are yielded, and end it unless they concern
// only one message.
func (s *Subscription[T]) Samples(ctx context.Context) iter.Seq2[Sample[T], error] {
	return func(yield func(Sample[T], error) bool) {
		for {
			sample, err := s.Take(ctx)
			if err != nil && isOver(ctx, err) {
				return
			}
			more := yield(sample, err)
			_ = sample.Release() // the body may have done so
			if !more || err != nil && !spoilsOneMessage(err) {
				return
			}
		}
	}
}

func isOver(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, ErrClosed)
}

func spoilsOneMessage(err error) bool {
	return errors.Is(err, cdr.ErrMalformed) || errors.Is(err, rmwshm.ErrUnreadable) || errors.Is(err, rmwshm.ErrCorrupt)
}

// Publishers returns how many publishers are matched, by the way that they are heard.
func (s *Subscription[T]) Publishers() (sharedMemory, network int) {
	matched := s.reader.writers.Load().matched
	for _, writer := range matched {
		if writer.Shared && s.reader.shm != nil {
			sharedMemory++
		}
	}
	return sharedMemory, len(matched) - sharedMemory
}

// Lost returns how many messages in shared memory were pushed out of the history before they were taken.
func (s *Subscription[T]) Lost() uint64 { return s.reader.lost() }

// Close removes the subscription and ends its samples.
func (s *Subscription[T]) Close() error { return s.node.remove(s.reader.guid()) }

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
