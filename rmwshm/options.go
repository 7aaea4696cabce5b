package rmwshm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// An Option changes a new port. One that does not apply to the port is an [ErrOption].
type Option struct {
	name  string
	kinds []port.Kind // nil for all
	apply func(*portSettings) error
}

type portSettings struct {
	port.Spec
	shape pool.Shape
	build limits.Build
}

var (
	senders   = []port.Kind{port.Publisher, port.Client, port.Server}
	receivers = []port.Kind{port.Subscriber, port.Client, port.Server}
)

func within(n, least, most int) error {
	if n < least || n > most {
		return fmt.Errorf("%d is not from %d to %d", n, least, most)
	}
	return nil
}

// History makes a publisher keep its last n samples for late subscribers, and a subscriber ask each
// publisher for up to n. The default is 0, and a publisher keeps at most 16.
func History(n int) Option {
	return Option{"History", []port.Kind{port.Publisher, port.Subscriber}, func(s *portSettings) error {
		s.History = uint64(n)
		if s.Kind == port.Publisher {
			return within(n, 0, s.build.History)
		}
		return within(n, 0, s.build.QueueCapacity)
	}}
}

// RequireHistory makes a subscriber ignore publishers that keep no history.
func RequireHistory() Option {
	return Option{"RequireHistory", []port.Kind{port.Subscriber}, func(s *portSettings) error {
		s.NeedsHistory = true
		return nil
	}}
}

// QueueCapacity sets how many samples wait to be taken. The default is the most: 256 for a subscriber,
// 16 for a client and 1024 for a server. Each queued sample keeps a chunk from its pool.
func QueueCapacity(n int) Option {
	return Option{"QueueCapacity", receivers, func(s *portSettings) error {
		s.Capacity = uint64(n)
		return within(n, 1, s.longestQueue())
	}}
}

// BlockingQueue makes senders wait while the port's queue is full, where by default its oldest sample
// is dropped. Such a port matches only senders with [Backpressure].
func BlockingQueue() Option {
	return Option{"BlockingQueue", receivers, func(s *portSettings) error {
		s.BlockingQueue = true
		return nil
	}}
}

// Backpressure lets receivers with a [BlockingQueue] make this port wait.
func Backpressure() Option {
	return Option{"Backpressure", senders, func(s *portSettings) error {
		s.Patient = true
		return nil
	}}
}

// Inactive creates a port that does not yet offer, subscribe or connect.
func Inactive() Option {
	return Option{"Inactive", nil, func(s *portSettings) error {
		s.Active = false
		return nil
	}}
}

// NodeName sets the node that introspection shows for the port.
func NodeName(name string) Option {
	return Option{"NodeName", nil, func(s *portSettings) error {
		s.Node = name
		return shm.CheckText("node name", name, limits.NameLength)
	}}
}

// Alignment puts each payload at a multiple of n, a power of two up to 4096. The default is 8.
func Alignment(n int) Option {
	// Mappings start at a page, so nothing larger holds in every process.
	const page = 4096
	return Option{"Alignment", senders, func(s *portSettings) error {
		if n&(n-1) != 0 {
			return fmt.Errorf("%d is not a power of two", n)
		}
		s.shape.Alignment = max(s.shape.Alignment, uint32(n))
		return within(n, 1, page)
	}}
}

// UserHeader puts an H before each payload of a publisher. Reach it with [View] on a loan's or sample's
// UserHeader. An array of bytes gives a header of that size.
func UserHeader[H any]() Option {
	return Option{"UserHeader", []port.Kind{port.Publisher}, func(s *portSettings) error {
		t, err := typeOf[H]()
		return cmp.Or(err, s.setUserHeader(t.size))
	}}
}

// UserHeaderSize is [UserHeader] for a gateway, which learns the size only at run time.
func UserHeaderSize(n int) Option {
	return Option{"UserHeaderSize", []port.Kind{port.Publisher}, func(s *portSettings) error { return s.setUserHeader(n) }}
}

func (s *portSettings) setUserHeader(size int) error {
	s.shape.UserHeaderSize = uint32(size)
	return within(size, 0, limits.PoolBytes)
}

// FromInterface marks a port as a gateway's, so that gateways of the same interface ignore it.
func FromInterface(i Interface) Option {
	return Option{"FromInterface", nil, func(s *portSettings) error {
		s.Service.Interface = uint16(i)
		return within(int(i), 0, int(ROS1))
	}}
}

func (s *portSettings) longestQueue() int {
	return map[port.Kind]int{
		port.Subscriber: s.build.QueueCapacity, port.Client: limits.ResponseQueueCapacity, port.Server: limits.RequestQueueCapacity,
	}[s.Kind]
}

func settingsFor(rt *Runtime, kind port.Kind, service Service, options []Option) (*portSettings, error) {
	s := &portSettings{
		Spec:  port.Spec{Kind: kind, Runtime: rt.Name(), Service: port.Service{Topic: port.Topic(service)}, Active: true},
		shape: pool.Shape{Alignment: limits.ChunkAlignment}, // enough for every Go type
		build: rt.Limits(),
	}
	s.Capacity = uint64(s.longestQueue())
	s.shape.UserHeaderSize = map[port.Kind]uint32{port.Client: layout.RequestHeaderSize, port.Server: layout.ResponseHeaderSize}[kind]
	for _, option := range options {
		if option.apply == nil {
			return nil, fmt.Errorf("%w: it is the zero Option", ErrOption)
		}
		if option.kinds != nil && !slices.Contains(option.kinds, kind) {
			return nil, fmt.Errorf("%w: %s does not apply to a %s", ErrOption, option.name, kind)
		}
		if err := option.apply(s); err != nil {
			return nil, fmt.Errorf("%w: %s: %w", ErrOption, option.name, err)
		}
	}
	return s, service.check()
}
