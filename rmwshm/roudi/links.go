package roudi

import (
	"slices"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// A link is an entry of a sender's list: a receiver, or the gate in front of it.
type link struct {
	to   *endpoint
	gate *gate
}

func (l link) receiver() *port.Receiver {
	if l.gate != nil {
		return l.gate.hold
	}
	return l.to.Receiver
}

func (s *server) markUnlinked(e *endpoint) {
	if !e.doomed && !s.unlinked.has(e) {
		s.unlinked.add(e)
		e.topic.unlinked++
		s.lastChange = s.now
	}
}

func (s *server) markLinked(e *endpoint) {
	if s.unlinked.has(e) {
		delete(s.unlinked, e)
		e.topic.unlinked--
	}
}

// delivers reports whether a sender should have a receiver of its topic in its list.
func delivers(from, to *endpoint) bool {
	if !from.active || !to.active || !from.spec.Feeds(&to.spec) {
		return false
	}
	switch from.Kind {
	case port.Server:
		return to.spec.Feeds(&from.spec)
	case port.Client:
		return from.feeders.has(to)
	}
	// A gateway does not get back what came through its own interface.
	via := from.spec.Service.Interface
	return via == 0 || via != to.spec.Service.Interface
}

// newcomers returns the receivers to add to a sender's list, of which staying entries will stay.
func (s *server) newcomers(e *endpoint, staying int) []*endpoint {
	var found []*endpoint
	for _, to := range e.topic.ports[e.Kind.Peer()] {
		if to.feeders.has(e) || !delivers(e, to) {
			continue
		}
		if staying+len(found) < e.Sender.MaxLinks() {
			found = append(found, to)
		} else {
			s.crowdOut(e, to)
		}
	}
	return found
}

func (s *server) crowdOut(from, to *endpoint) {
	if !to.crowded {
		to.crowded = true
		s.log.Error().Str("runtime", to.spec.Runtime).Stringer("service", to.spec.Service.Topic).Str("sender", from.spec.Runtime).
			Msgf("a %s delivers to at most %d; this %s gets nothing from it until another leaves", from.Kind, from.Sender.MaxLinks(), to.Kind)
	}
}

// markFeeders marks the senders whose lists change now that a receiver has come or gone.
func (s *server) markFeeders(to *endpoint) {
	for _, from := range to.topic.ports[to.Kind.Peer()] {
		switch wanted := delivers(from, to); {
		case wanted && len(from.links) == from.Sender.MaxLinks() && !s.unlinked.has(from):
			s.crowdOut(from, to)
		case wanted || to.feeders.has(from):
			s.markUnlinked(from)
		}
	}
}

// relink makes a sender's list what it should be, and reports false if that has to wait for the sender.
func (s *server) relink(e *endpoint) bool {
	staying, changed := 0, e.listSuspect
	for _, l := range e.links {
		if delivers(e, l.to) {
			staying++
		}
		changed = changed || l.gate != nil && l.gate.due
	}
	newcomers := s.newcomers(e, staying)
	if !changed && staying == len(e.links) && len(newcomers) == 0 {
		return true
	}
	patience := 2 * time.Millisecond
	if e.lockBusy {
		patience = 50 * time.Microsecond
	}
	if e.lockBusy = !e.Sender.Mutex.Lock(self.Tag, patience); e.lockBusy {
		return false
	}
	defer e.Sender.Mutex.Unlock()
	all := len(newcomers)
	if all > 0 && e.Sender.HistoryLags() {
		newcomers = slices.DeleteFunc(newcomers, func(to *endpoint) bool { return historyFor(e, to) > 0 })
	}
	s.rewrite(e, newcomers)
	return len(newcomers) == all
}

// rewrite needs the sender's mutex.
func (s *server) rewrite(e *endpoint, newcomers []*endpoint) {
	before := e.links
	e.links = nil
	for _, l := range before {
		if !delivers(e, l.to) {
			continue
		}
		if l.gate != nil && l.gate.due {
			l.gate.passOn()
			l.gate = nil
		}
		e.links = append(e.links, l)
	}
	for _, to := range newcomers {
		l := link{to, s.gateBetween(e, to)}
		e.Sender.Replay(l.receiver(), historyFor(e, to), self)
		e.links = append(e.links, l)
		to.feeders.add(e)
	}
	e.writeList()

	for _, l := range before {
		if !delivers(e, l.to) {
			s.dropLink(e, l, l.to.active)
		} else if l.gate != nil && l.gate.due {
			s.removeGate(l.gate)
		}
	}
	switch e.Kind {
	case port.Server:
		for _, client := range newcomers {
			s.markUnlinked(client)
		}
	case port.Client:
		s.awaitConfirmation(e)
	}
}

// writeList needs the sender's mutex.
func (e *endpoint) writeList() {
	offsets := make([]uint64, len(e.links))
	for i, l := range e.links {
		offsets[i] = l.receiver().At
	}
	e.Sender.Relink(offsets)
	e.listSuspect = false
}

// dropLink forgets a link that is no longer in its sender's list.
func (s *server) dropLink(from *endpoint, l link, passOn bool) {
	delete(l.to.feeders, from)
	if l.gate == nil {
		return
	}
	if passOn && !l.to.doomed {
		l.gate.passOn()
	}
	s.removeGate(l.gate)
}

// readLinks takes over the list that an earlier daemon left.
func (s *server) readLinks(e *endpoint, known map[uint64]link) {
	listed := e.Sender.Linked()
	for _, at := range listed {
		l, ok := known[at]
		if ok && !l.to.feeders.has(e) && slices.Contains(e.topic.ports[e.Kind.Peer()], l.to) && (l.gate == nil || l.gate.from == e) {
			e.links = append(e.links, l)
			l.to.feeders.add(e)
		}
	}
	e.listSuspect = len(e.links) != len(listed)
	s.markUnlinked(e)
}
