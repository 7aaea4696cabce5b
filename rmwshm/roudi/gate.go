package roudi

import (
	"strings"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/plain"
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

	nextTry  time.Time
	interval time.Duration
	// What we had heard from the two processes at the start of probing, and from the writer at the last try.
	heardFrom, heardTo, heardAtTry uint64
}

// listening tracks whether a Cyclone reader can be woken safely.
type listening struct {
	ready bool
	grace *grace
	// leakedProbes counts those that Cyclone 0.10.2 dropped without releasing. Each costs the reader one
	// of the 257 chunks it can hold.
	leakedProbes int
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
	row, err := t.take()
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
		case !g.due && !s.probing.has(g) && !g.hold.Queue.Empty():
			g.hold.Attach(nil, 0, port.Actor{Tag: self.Tag}) // the first sample was all we had to hear of
			g.heardFrom, g.heardTo = g.from.owner.heard, g.to.owner.heard
			s.probing.add(g)
			s.lastChange = s.now
		}
	}
}

// probe takes a gate with samples a step further.
func (s *server) probe(g *gate) {
	if !s.canWake(g.to) {
		return
	}
	// Keep-alives come every 300 ms, and none from a paused process: they measure time that both have run.
	const enoughForDiscovery, enoughForStrangers = 4, 100
	const leakBudget = 96
	awake := min(g.from.owner.heard-g.heardFrom, g.to.owner.heard-g.heardTo)
	if !g.nextTry.IsZero() && g.probe.accepted() || awake > enoughForStrangers {
		s.openGate(g) // strangers are in different DDS domains, and the reader is right to drop these
		return
	}
	if !s.mayTry(g) {
		return
	}
	writer, err := s.writerOf(g)
	if err == nil && g.to.listening.leakedProbes > leakBudget {
		err = errCannotProbe
	}
	if err == nil && g.nextTry.IsZero() {
		err = g.probe.arm(writer)
	}
	switch {
	case err == nil:
		s.try(g)
	case err == errNotCyclone, err == errCannotProbe && awake > enoughForDiscovery: //nolint:errorlint // never wrapped
		s.openGate(g)
	}
}

// canWake waits out the moment between Cyclone's attaching a reader and giving it its context, in which a
// wake-up would crash it.
func (s *server) canWake(e *endpoint) bool {
	const longSince = 2 * time.Second
	if l := &e.listening; !l.ready && e.Receiver.Attached() {
		if l.grace == nil {
			l.grace = newGrace(e.owner)
		}
		l.ready = s.now.Sub(e.born) > longSince && !e.owner.silent || l.grace.over()
	}
	return e.listening.ready
}

func (s *server) mayTry(g *gate) bool {
	// A writer that is paused will not be discovered, so tries are saved for when it runs.
	const keepAliveInterval = 300 * time.Millisecond
	paused := g.interval > keepAliveInterval/2 && g.from.owner.heard == g.heardAtTry
	return !s.now.Before(g.nextTry) && !paused && g.to.Receiver.Queue.Empty()
}

func (s *server) try(g *gate) {
	const first, longest = time.Millisecond, 50 * time.Millisecond
	leaks := g.probe.outstanding() > 0
	if !g.probe.send(g.to.Receiver) {
		return
	}
	if g.interval = max(first, 2*g.interval); leaks {
		g.to.listening.leakedProbes++
		if g.interval < longest {
			g.interval *= 2
		}
	} else {
		g.interval = min(g.interval, longest)
	}
	g.nextTry, g.heardAtTry, s.lastChange = s.now.Add(g.interval), g.from.owner.heard, s.now
}

// writerOf returns the DDS writer that the held samples name.
func (s *server) writerOf(g *gate) (guid [16]byte, err error) {
	for ref := range g.hold.Queue.Values {
		record := s.memory.Record(ref)
		if record == nil {
			return guid, errNotCyclone
		}
		chunk, err := s.memory.Chunk(record)
		var header layout.CycloneHeader
		isCyclone := err == nil && len(chunk.UserHeader()) == layout.CycloneHeaderSize
		if isCyclone {
			header = *plain.View[layout.CycloneHeader](chunk.UserHeader())
		}
		switch {
		case !g.holdsFirst(ref): // evicted while we looked, and perhaps another topic's by now
			return guid, errTryAgain
		case !isCyclone:
			return guid, errNotCyclone
		case header.KeyHash != [16]byte{}: // the reader would look for a key in the probe's payload
			return guid, errCannotProbe
		}
		return header.Writer, nil
	}
	return guid, errTryAgain
}

func (g *gate) holdsFirst(ref uint64) bool {
	for first := range g.hold.Queue.Values {
		return first == ref
	}
	return false
}

func (s *server) openGate(g *gate) {
	g.due = true
	delete(s.probing, g)
	s.markUnlinked(g.from)
}

// passOn needs a publisher that is not delivering.
func (g *gate) passOn() {
	for range g.to.spec.Capacity {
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
		delete(s.probing, g)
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
