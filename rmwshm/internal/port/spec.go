// Package port is iceoryx's ports in shared memory, for the client that uses one and the daemon that
// makes, connects and removes it.
//
// A port has a Sender, a Receiver or both. The daemon lists Receivers in a Sender, under the Sender's
// mutex; holding that mutex is what keeps a listed Receiver from being freed. A Writer and a Reader are
// the owner's side of the two halves.
package port

import (
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A Kind is a sort of object that the daemon makes for a client.
type Kind uint8

// The kinds. The first four carry data.
const (
	Publisher Kind = iota
	Subscriber
	Client
	Server
	Interface
	ConditionVariable
	Node
	Kinds
)

func (k Kind) String() string {
	return [Kinds]string{"publisher", "subscriber", "client", "server", "interface port", "wait set or listener", "node"}[k]
}

// Peer returns the kind that a kind which carries data is connected to.
func (k Kind) Peer() Kind { return [...]Kind{Subscriber, Publisher, Server, Client}[k] }

// Size returns the bytes of an object of this kind.
func (k Kind) Size(l *layout.Layout) uint64 {
	return [Kinds]uint64{l.Publisher.Size, l.Subscriber.Size, l.Client.Size, l.Server.Size, l.Interface.Size, l.Condition.Size, l.Node.Size}[k]
}

// A Topic is the part of a Service that decides whether two ports match.
type Topic struct{ Name, Instance, Event string }

func (t Topic) String() string { return t.Name + "/" + t.Instance + "/" + t.Event }

// RegistryTopic is where the daemon lists the offered services.
var RegistryTopic = Topic{"ServiceDiscovery", "RouDi_ID", "ServiceRegistry"}

// A Service is a capro::ServiceDescription.
type Service struct {
	Topic
	Hash             [4]uint32
	Scope, Interface uint16
}

// ReadService reads the service at the start of r.
func ReadService(r shm.Region, l *layout.Service) Service {
	return Service{
		Topic:     Topic{r.Text(l.Name), r.Text(l.Instance), r.Text(l.Event)},
		Hash:      *shm.At[[4]uint32](r, l.Hash),
		Scope:     *shm.At[uint16](r, l.Scope),
		Interface: *shm.At[uint16](r, l.Interface),
	}
}

// Write puts the service at the start of r.
func (s *Service) Write(r shm.Region, l *layout.Service) {
	r.SetText(l.Name, s.Name)
	r.SetText(l.Instance, s.Instance)
	r.SetText(l.Event, s.Event)
	*shm.At[[4]uint32](r, l.Hash) = s.Hash
	*shm.At[uint16](r, l.Scope), *shm.At[uint16](r, l.Interface) = s.Scope, s.Interface
}

// A Spec is what a client asks the daemon to make. Each kind uses some of the fields.
type Spec struct {
	Kind          Kind
	Runtime, Node string
	Service       Service
	// History is what a publisher keeps or a subscriber asks for.
	History uint64
	// Capacity is the length of the port's queue.
	Capacity uint64
	// Active ports offer, subscribe or connect from the start.
	Active bool
	// BlockingQueue makes senders wait for room, and matches only senders that are Patient.
	BlockingQueue, Patient bool
	// NeedsHistory matches only publishers that keep some.
	NeedsHistory bool
}

// Clamp brings the numbers within the build's limits, as stock does.
func (s *Spec) Clamp(l *layout.Layout) {
	switch s.Kind {
	case Publisher:
		s.History = min(s.History, l.Publisher.Sender.History.Capacity)
	case Subscriber, Client, Server:
		s.Capacity = max(1, min(s.Capacity, halvesOf(l, s.Kind).receiver.Queue.Length))
	}
}

// Feeds reports whether the options let a sender with spec s deliver to a receiver.
func (s *Spec) Feeds(receiver *Spec) bool {
	return (s.Patient || !receiver.BlockingQueue) && (s.History > 0 || !receiver.NeedsHistory)
}

func policy(blocks bool) byte {
	if blocks {
		return layout.PolicyBlock
	}
	return layout.PolicyDiscard
}
