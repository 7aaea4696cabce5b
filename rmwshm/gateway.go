package rmwshm

import (
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// An Interface is the kind of network behind a gateway, as in iceoryx's capro::Interfaces.
type Interface uint16

// The interfaces. Ports that no gateway made are Internal.
const (
	Internal Interface = iota
	ESOC
	SOMEIP
	AMQP
	MQTT
	DDS
	Signal
	MTA
	ROS1
)

// An InterfacePort tells a gateway of each publisher and server that comes or goes, except those made
// [FromInterface] its own. It starts with the ones already offered.
type InterfacePort struct {
	fixture
	view *port.Gateway
}

// An Announcement says that a publisher or server has come or gone.
type Announcement struct {
	Service Service
	// From is the interface of the gateway that made the port.
	From Interface
	// Server is false for a publisher, and Offered is false for one that has gone.
	Server, Offered bool
}

// NewInterfacePort creates the port of a gateway.
func NewInterfacePort(rt *Runtime, i Interface) (*InterfacePort, error) {
	if err := within(int(i), 0, int(ROS1)); err != nil {
		return nil, fmt.Errorf("%w: the interface %w", ErrOption, err)
	}
	p := &InterfacePort{}
	spec := port.Spec{Kind: port.Interface, Service: port.Service{Interface: uint16(i)}}
	err := p.create(rt, &spec, func(at uint64) bool {
		if p.view = port.OpenGateway(rt.session.Space, at); p.view != nil {
			p.destroy = p.view.Destroy
		}
		return p.view != nil && p.view.Spec().Service.Interface == uint16(i)
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Next returns the oldest announcement, or [ErrNoSample]. Up to 512 are kept.
func (p *InterfacePort) Next() (Announcement, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failure != nil {
		return Announcement{}, p.failure
	}
	offer, ok := p.view.Next()
	if !ok {
		return Announcement{}, ErrNoSample
	}
	return Announcement{Service(offer.Service.Topic), Interface(offer.Service.Interface), offer.Kind == port.Server, !offer.Withdrawn}, nil
}
