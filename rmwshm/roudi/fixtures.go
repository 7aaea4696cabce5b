package roudi

import (
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A fixture is a condition, node or interface port: something we make that carries no samples.
type fixture struct {
	spec    port.Spec
	row     uint32
	owner   *process
	destroy shm.Flag
	gateway *port.Gateway
	freeAt  time.Time
}

func (s *server) createFixture(spec *port.Spec, p *process) error {
	t := s.tables[spec.Kind]
	row, err := t.take()
	if err != nil {
		return err
	}
	switch space, at := s.memory.Space, t.Body(row); spec.Kind {
	case port.ConditionVariable:
		port.OpenCondition(space, at).Init(p.name)
	case port.Node:
		port.OpenNode(space, at).Init(spec)
	default:
		port.OpenGateway(space, at).Init(spec, s.newID())
	}
	t.entry(row).Owner = p.row
	t.entry(row).InUse.Store(1)
	s.mail.finish() // the reply is now the fixture's business
	if f := s.addFixture(spec.Kind, row, p); f.gateway != nil {
		for _, e := range s.inOrder(port.Publisher, port.Server) {
			if e.active {
				s.tell(f, e)
			}
		}
	}
	s.announce(p, spec.Kind, row)
	return nil
}

func (s *server) addFixture(kind port.Kind, row uint32, owner *process) *fixture {
	f := &fixture{spec: port.Spec{Kind: kind}, row: row, owner: owner}
	switch space, at := s.memory.Space, s.tables[kind].Body(row); kind {
	case port.ConditionVariable:
		f.destroy = port.OpenCondition(space, at).Destroy
	case port.Node:
		node := port.OpenNode(space, at)
		f.spec, f.destroy = node.Spec(), node.Destroy
	default:
		f.gateway = port.OpenGateway(space, at)
		f.spec, f.destroy = f.gateway.Spec(), f.gateway.Destroy
		s.gateways.add(f)
	}
	owner.fixtures.add(f)
	owner.counts[kind]++
	return f
}

func (s *server) sweepFixtures(p *process) {
	// A stock listener flags its condition in order to wake its own thread, which must still see that.
	const lastUse = time.Second
	for f := range p.fixtures {
		switch {
		case !f.destroy.Get():
		case f.spec.Kind == port.ConditionVariable && f.freeAt.IsZero():
			f.freeAt = s.now.Add(lastUse)
		case s.now.After(f.freeAt) && !f.owner.silent, s.tables[f.spec.Kind].full():
			s.freeFixture(f)
		}
	}
}

func (s *server) freeFixture(f *fixture) {
	s.tables[f.spec.Kind].free(f.row)
	delete(s.gateways, f)
	delete(f.owner.fixtures, f)
	f.owner.counts[f.spec.Kind]--
}

func (s *server) tellGateways(e *endpoint) {
	for f := range s.gateways {
		s.tell(f, e)
	}
}

func (s *server) tell(f *fixture, e *endpoint) {
	if f.spec.Service.Interface == e.spec.Service.Interface {
		return
	}
	if !f.gateway.Tell(&port.Offer{Service: e.spec.Service, Kind: e.Kind, History: e.spec.History, Withdrawn: !e.active}) {
		s.grumble.Warn().Str("runtime", f.owner.name).Stringer("service", e.spec.Service.Topic).Msg("a gateway has missed an offer because its queue is full")
	}
}
