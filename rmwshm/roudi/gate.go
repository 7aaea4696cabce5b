package roudi

import (
	"strings"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// A gate keeps a publisher's samples from a Cyclone DDS reader until the reader will accept them.
//
// Cyclone attaches its listener only after subscribing, and drops any chunk whose writer it has not yet
// discovered over the network. That loses a latched topic's history, and a service's first message. So
// for those the publisher first delivers to a queue of ours. A probe finds out when the reader knows the
// writer; then the samples are passed on, in order, and the gate is taken out.
type gate struct {
	from, to *endpoint
	row      uint32
	hold     *port.Receiver
	probe    probe
	// due says that the samples should be passed on, and removed that the gate is in no list.
	due, removed bool
}

func (e *endpoint) isCyclone() bool {
	return e.owner != nil && !e.owner.Native && strings.HasPrefix(e.owner.name, "iceoryx_rt_")
}

// historyFor returns how many old samples a new receiver gets. Within one process Cyclone hands them over
// itself.
func historyFor(from, to *endpoint) uint64 {
	if to.Kind != port.Subscriber || to.isCyclone() && to.owner == from.owner {
		return 0
	}
	return to.spec.History
}

// gateBetween returns a new gate, or nil if the pair needs none or there is no room.
func (s *server) gateBetween(from, to *endpoint) *gate {
	event := to.spec.Service.Event
	isCall := strings.HasPrefix(event, "rq/") || strings.HasPrefix(event, "rr/")
	if to.Kind != port.Subscriber || !to.isCyclone() || from.owner == nil || to.spec.History == 0 && !isCall {
		return nil
	}
	t := s.tables[catalog.Gates]
	row, err := t.takeIfRoomy()
	if err != nil {
		s.grumble.Warn().Stringer("service", to.spec.Service.Topic).Err(err).Msg("cannot hold first samples back; the reader may miss them")
		return nil
	}
	g := s.addGate(row, from, to)
	g.hold.Init(0, to.spec.Capacity, false)
	g.hold.Attach(s.events.doorbell, 0, self)
	g.probe.init()
	entry := t.entry(row)
	entry.Publisher, entry.Subscriber = from.row, to.row
	entry.InUse.Store(1)
	return g
}

func (s *server) addGate(row uint32, from, to *endpoint) *gate {
	t := s.tables[catalog.Gates]
	g := &gate{
		from: from, to: to, row: row,
		hold:  port.OpenReceiver(s.memory.Space, t.Body(row), &s.memory.Layout.Subscriber.Receiver),
		probe: s.memory.probe(row),
	}
	s.gates.add(g)
	return g
}

func (s *server) sweepGates() {
	for g := range s.gates {
		switch {
		case g.removed:
			s.removeGate(g)
		case !g.due && s.inquiries[g] == nil && !g.hold.Queue.Empty():
			g.hold.Attach(nil, 0, port.Actor{Tag: self.Tag}) // the first sample was all we had to hear of
			s.inquiries[g] = &inquiry{since: s.now, fromBeats: g.from.owner.beats, toBeats: g.to.owner.beats}
		}
	}
}

func (s *server) openGate(g *gate) {
	g.due = true
	delete(s.inquiries, g)
	s.markUnlinked(g.from)
}

// passOn needs a publisher that is not delivering.
func (g *gate) passOn() {
	for range g.hold.Queue.Len() + 1 { // the length may trail by one
		ref, ok := g.hold.Queue.Pop()
		if !ok {
			return
		}
		if !g.to.Receiver.Push(ref, self) {
			g.probe.space.Release(ref)
		}
	}
}

// removeGate disposes of a gate that is in no list. Its row stays while the reader has its probe.
func (s *server) removeGate(g *gate) {
	if !g.removed {
		g.removed = true
		g.hold.ReleaseAll()
		delete(s.inquiries, g)
	}
	if g.probe.outstanding() == 0 {
		s.freeGate(g)
	}
}

func (s *server) freeGatesTo(e *endpoint) {
	if e.isCyclone() && e.Kind == port.Subscriber {
		for g := range s.gates {
			if g.to == e {
				s.freeGate(g)
			}
		}
	}
}

func (s *server) freeGate(g *gate) {
	s.tables[catalog.Gates].free(g.row)
	delete(s.gates, g)
}
