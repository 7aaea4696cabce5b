package ddsbridge

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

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

// Undecoded is a message as it came.
type Undecoded struct {
	// Data is CDR, or the C struct of a POD type if IsStruct.
	Data     []byte
	IsStruct bool
}

// NewUndecodedSubscription creates a subscription that needs only the type's full name.
func NewUndecodedSubscription(node *Node, topic, typeName string, profile qos.Profile) (*Subscription[Undecoded], error) {
	return newSubscription(node, topic, profile, &codec[Undecoded]{
		Type:      cdr.Type{Name: typeName},
		fresh:     func() *Undecoded { return new(Undecoded) },
		undecoded: func(value *Undecoded, p *parcel) { *value = Undecoded{p.data, p.raw} },
	})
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
	if s.codec.undecoded != nil {
		slot.parcel.data = slices.Clone(slot.parcel.data)
	}
	if err := s.codec.decode(&slot.parcel, value, cdr.Unmarshal); err != nil {
		return nil, slot.reject(err)
	}
	if err := slot.end(); err != nil { // the chunk was taken from us, perhaps during the copy
		return nil, err
	}
	return value, nil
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
