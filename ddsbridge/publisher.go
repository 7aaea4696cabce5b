package ddsbridge

import (
	"context"
	"fmt"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/cdr/dynamic"
	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
)

// A Publisher sends messages of type T on a topic.
type Publisher[T any] struct {
	node   *Node
	writer *writer
	codec  *codec[T]
}

// NewPublisher creates a publisher of a generated type:
//
//	pub, err := ddsbridge.NewPublisher[std_msgs.String](node, "chatter", qos.Default())
func NewPublisher[T any, P cdr.Pointer[T]](node *Node, topic string, profile qos.Profile) (*Publisher[T], error) {
	return newPublisher(node, topic, profile, generatedCodec[T, P]())
}

// NewDynamicPublisher creates a publisher of a type that is known only at run time.
func NewDynamicPublisher(node *Node, topic string, definition *rosidl.Message, profile qos.Profile) (*Publisher[dynamic.Message], error) {
	c, err := dynamicCodec(definition)
	if err != nil {
		return nil, err
	}
	return newPublisher(node, topic, profile, c)
}

func newPublisher[T any](node *Node, topic string, profile qos.Profile, c *codec[T]) (*Publisher[T], error) {
	name, err := node.Resolve(topic)
	if err != nil {
		return nil, err
	}
	w, err := node.newWriter(endpointSpec{channel: rosname.Channel{Name: name, Type: c.Name}, profile: profile})
	if err != nil {
		return nil, err
	}
	return &Publisher[T]{node, w, c}, nil
}

// Topic returns the topic's full name.
func (p *Publisher[T]) Topic() string { return p.writer.name }

// Publish sends *message, which the caller can reuse at once. It waits only if the history is keep_all
// and a reliable subscription is behind; Close ends that wait.
func (p *Publisher[T]) Publish(message *T) error {
	m := p.codec.message(message)
	if p.codec.inPlace == nil && m.CDRType() != p.codec.Type {
		return fmt.Errorf("%s carries %s, not %s", p.Topic(), p.codec.Name, m.CDRType().Name)
	}
	if !p.codec.POD() {
		return p.writer.send(m, 0, nil)
	}
	return p.writer.send(m, p.codec.CSize, func(raw []byte) error { return p.codec.writeRaw(message, raw) })
}

// Subscriptions returns how many subscriptions are matched, by the way that they are reached.
func (p *Publisher[T]) Subscriptions() (sharedMemory, network int) {
	list := p.writer.readers()
	return list.shared, list.onNetwork
}

// WaitForSubscriptions waits until at least n subscriptions are matched and have discovered the
// publisher in turn, so that they get the next message.
func (p *Publisher[T]) WaitForSubscriptions(ctx context.Context, n int) error {
	return p.writer.awaitReaders(ctx, n, func(*ddsc.Endpoint) bool { return true }, nil)
}

// Flush waits until the reliable subscriptions on the network have acknowledged every message.
func (p *Publisher[T]) Flush(ctx context.Context) error { return closedAsOurs(p.writer.dds.Flush(ctx)) }

// AssertLiveliness renews the lease of a publisher with manual liveliness, as publishing does. Once the
// lease has run out, only a message revives it for Cyclone's subscriptions.
func (p *Publisher[T]) AssertLiveliness() error { return closedAsOurs(p.writer.dds.AssertLiveliness()) }

// Close removes the publisher, its latched messages and its open loans.
func (p *Publisher[T]) Close() error { return p.node.remove(p.writer.dds.GUID) }
