package port

import (
	"cmp"
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A Port is a view of a publisher, subscriber, client or server.
type Port struct {
	Kind Kind
	// Sender and Receiver are nil for a kind without that half.
	Sender   *Sender
	Receiver *Receiver
	// Wanted is set by the owner to offer, subscribe or connect, and Destroy when it is done with the
	// port. The daemon polls both.
	Wanted, Destroy shm.Flag

	layout    *layout.Layout
	region    shm.Region
	id        *uint64
	mutexKind *uint32
	state     uint64
}

type halves struct {
	sender                              *layout.Sender
	receiver                            *layout.Receiver
	senderAt, receiverAt, wanted, state uint64
}

func halvesOf(l *layout.Layout, kind Kind) halves {
	peer := &l.Client
	switch kind {
	case Publisher:
		p := &l.Publisher
		return halves{sender: &p.Sender, senderAt: p.SenderAt, wanted: p.Wanted, state: p.Offered}
	case Subscriber:
		s := &l.Subscriber
		return halves{receiver: &s.Receiver, receiverAt: s.ReceiverAt, wanted: s.Wanted, state: s.State}
	case Server:
		peer = &l.Server
	}
	return halves{&peer.Sender, &peer.Receiver, peer.SenderAt, peer.ReceiverAt, peer.Wanted, peer.State}
}

// Open returns the port at an offset in the management segment, or nil if it is out of range.
func Open(space *pool.Space, kind Kind, at uint64) *Port {
	l := space.Layout
	region := space.Management.Part(at, kind.Size(l))
	if region == nil {
		return nil
	}
	h := halvesOf(l, kind)
	p := &Port{
		Kind: kind, Wanted: region.Flag(h.wanted), Destroy: region.Flag(l.Base.Destroy),
		layout: l, region: region, id: region.Word(l.Base.ID), state: h.state,
	}
	if h.sender != nil {
		p.Sender = openSender(space, region[h.senderAt:], h.sender, halvesOf(l, kind.Peer()).receiver)
	}
	if h.receiver != nil {
		p.Receiver = OpenReceiver(space, at+h.receiverAt, h.receiver)
	}
	p.mutexKind = &shm.At[layout.Mutex](region, cmp.Or(h.senderAt, h.receiverAt)).Kind
	return p
}

// Init makes the memory a new, unconnected port. A Sender loans from the memory manager at memoryAt.
func (p *Port) Init(spec *Spec, id, memoryAt uint64) {
	clear(p.region)
	initBase(p.region, p.layout, spec, id)
	if p.Sender != nil {
		p.Sender.init(spec, memoryAt)
	}
	if p.Receiver != nil {
		p.Receiver.Init(id, spec.Capacity, spec.BlockingQueue)
	}
	switch p.Kind {
	case Publisher:
		l, r := &p.layout.Publisher.Options, p.region[p.layout.Publisher.OptionsAt:]
		*r.Word(l.History), r[l.Policy] = spec.History, policy(spec.Patient)
		r.SetText(l.Node, spec.Node)
		r.Flag(l.OnCreate).Set(spec.Active)
	case Subscriber:
		l, r := &p.layout.Subscriber.Options, p.region[p.layout.Subscriber.OptionsAt:]
		*r.Word(l.Capacity), *r.Word(l.History), r[l.Policy] = spec.Capacity, spec.History, policy(spec.BlockingQueue)
		r.SetText(l.Node, spec.Node)
		r.Flag(l.OnCreate).Set(spec.Active)
		r.Flag(l.NeedsHistory).Set(spec.NeedsHistory)
	}
	p.Wanted.Set(spec.Active)
}

func initBase(r shm.Region, l *layout.Layout, spec *Spec, id uint64) {
	spec.Service.Write(r, &l.Service)
	r.SetText(l.Base.Runtime, spec.Runtime)
	r.SetText(l.Base.Node, spec.Node)
	*r.Word(l.Base.ID) = id
}

func readBase(r shm.Region, l *layout.Layout, kind Kind) Spec {
	return Spec{Kind: kind, Service: ReadService(r, &l.Service), Runtime: r.Text(l.Base.Runtime), Node: r.Text(l.Base.Node)}
}

// Spec reads back what the port was made with. Active is its present wish.
func (p *Port) Spec() Spec {
	spec := readBase(p.region, p.layout, p.Kind)
	spec.Active = p.Wanted.Get()
	if p.Sender != nil {
		spec.History, spec.Patient = *p.Sender.historyCapacity, *p.Sender.policy == layout.PolicyBlock
	}
	if p.Receiver != nil {
		spec.Capacity, spec.BlockingQueue = p.Receiver.Queue.Capacity(), p.Receiver.blocks()
	}
	if p.Kind == Subscriber {
		l, r := &p.layout.Subscriber.Options, p.region[p.layout.Subscriber.OptionsAt:]
		spec.Capacity, spec.History, spec.NeedsHistory = *r.Word(l.Capacity), *r.Word(l.History), r.Flag(l.NeedsHistory).Get()
	}
	return spec
}

// ID returns the number that tells this port from any other, and is the Origin of its chunks.
func (p *Port) ID() uint64 { return atomic.LoadUint64(p.id) }

// Is reports whether the port is still the one with this ID. When iox-roudi evicts a process it destroys
// the ports' mutexes at once, and may later make other ports in their place.
func (p *Port) Is(id uint64) bool {
	return atomic.LoadUint64(p.id) == id && atomic.LoadUint32(p.mutexKind) == layout.SharedRecursiveMutex
}

// Supported reports whether the port's mutexes and queue are those this package speaks.
func (p *Port) Supported() bool {
	return (p.Sender == nil || p.Sender.Mutex.Kind == layout.SharedRecursiveMutex) && (p.Receiver == nil || p.Receiver.supported())
}

// State returns layout.Unconnected, Connected or WaitingForOffer. A publisher or server that is
// offered counts as connected.
func (p *Port) State() uint32 {
	if p.Kind == Subscriber || p.Kind == Client {
		return shm.At[atomic.Uint32](p.region, p.state).Load()
	}
	if p.region.Flag(p.state).Get() {
		return layout.Connected
	}
	return layout.Unconnected
}

// SetState is the daemon's answer to Wanted.
func (p *Port) SetState(state uint32) {
	if p.Kind == Subscriber || p.Kind == Client {
		shm.At[atomic.Uint32](p.region, p.state).Store(state)
	} else {
		p.region.Flag(p.state).Set(state == layout.Connected)
	}
}

// A Role is a way in which a port holds a chunk.
type Role uint8

// The roles.
const (
	Loaned Role = iota
	Latest
	InHistory
	Queued
	Taken
)

// Refs calls yield for each chunk that the port holds. It takes no lock, so a reference on the move
// may be missed or seen twice.
func (p *Port) Refs(yield func(pool.Ref, Role)) {
	if s := p.Sender; s != nil {
		eachRef(s.used.slots, Loaned, yield)
		eachRef(s.history[:s.historyLen()], InHistory, yield)
		eachRef(s.last, Latest, yield)
	}
	if p.Receiver != nil {
		p.Receiver.Refs(yield)
	}
}

func eachRef(places []pool.Ref, role Role, yield func(pool.Ref, Role)) {
	for i := range places {
		if ref := atomic.LoadUint64(&places[i]); ref != layout.Null {
			yield(ref, role)
		}
	}
}

// ReleaseAll gives up every chunk of a port that its owner no longer uses.
func (p *Port) ReleaseAll() {
	if p.Sender != nil {
		p.Sender.releaseAll()
	}
	if p.Receiver != nil {
		p.Receiver.ReleaseAll()
	}
}

// Activity returns a count for each half that is odd while a Writer or Reader is at work.
func (p *Port) Activity() (sending, receiving uint32) {
	if p.Sender != nil {
		sending = p.Sender.used.activity()
	}
	if p.Receiver != nil {
		receiving = p.Receiver.used.activity()
	}
	return sending, receiving
}
