package port

import (
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A Gateway is a view of a popo::InterfacePortData, through which the daemon tells a gateway of offers.
type Gateway struct {
	Destroy shm.Flag

	layout *layout.Layout
	region shm.Region
}

// An Offer says that a publisher or server has come or gone.
type Offer struct {
	Service   Service
	Kind      Kind
	History   uint64
	Withdrawn bool
}

// OpenGateway returns the interface port at an offset in the management segment, or nil.
func OpenGateway(space *pool.Space, at uint64) *Gateway {
	r := space.Management.Part(at, space.Layout.Interface.Size)
	if r == nil {
		return nil
	}
	return &Gateway{Destroy: r.Flag(space.Layout.Base.Destroy), layout: space.Layout, region: r}
}

// Init makes the memory a new interface port.
func (g *Gateway) Init(spec *Spec, id uint64) {
	clear(g.region)
	initBase(g.region, g.layout, spec, id)
}

// Spec reads back what the port was made with.
func (g *Gateway) Spec() Spec { return readBase(g.region, g.layout, Interface) }

// Tell queues an offer, unless the gateway has let its queue fill. It pairs with FiFo::push.
func (g *Gateway) Tell(offer *Offer) bool {
	l := &g.layout.Interface
	write := atomic.LoadUint64(g.region.Word(l.Write))
	if write-atomic.LoadUint64(g.region.Word(l.Read)) >= l.Length {
		return false
	}
	message := g.message(write)
	clear(message)
	message[l.Message.Type], message[l.Message.ServiceType] = layout.OfferMessage, layout.PublisherService
	if offer.Withdrawn {
		message[l.Message.Type] = layout.StopOfferMessage
	}
	if offer.Kind == Server {
		message[l.Message.ServiceType] = layout.ServerService
	}
	offer.Service.Write(message[l.Message.Service:], &g.layout.Service)
	*message.Word(l.Message.History) = offer.History
	atomic.StoreUint64(g.region.Word(l.Write), write+1)
	return true
}

// Next takes the oldest offer. It pairs with FiFo::pop.
func (g *Gateway) Next() (Offer, bool) {
	l := &g.layout.Interface
	read := atomic.LoadUint64(g.region.Word(l.Read))
	if read == atomic.LoadUint64(g.region.Word(l.Write)) {
		return Offer{}, false
	}
	message := g.message(read)
	offer := Offer{
		Service:   ReadService(message[l.Message.Service:], &g.layout.Service),
		History:   *message.Word(l.Message.History),
		Withdrawn: message[l.Message.Type] == layout.StopOfferMessage,
	}
	if message[l.Message.ServiceType] == layout.ServerService {
		offer.Kind = Server
	}
	atomic.StoreUint64(g.region.Word(l.Read), read+1)
	return offer, true
}

func (g *Gateway) message(position uint64) shm.Region {
	l := &g.layout.Interface
	return g.region.Part(l.Messages+position%l.Length*l.Message.Size, l.Message.Size)
}
