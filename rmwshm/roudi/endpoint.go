package roudi

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

// An endpoint is a publisher, subscriber, client or server.
type endpoint struct {
	*port.Port
	spec  port.Spec // as requested: the owner can write the port
	row   uint32
	id    uint64
	owner *process // nil for the daemon's own
	topic *topic
	born  time.Time

	// active is the wish to offer, subscribe or connect that we have acted on.
	active    bool
	confirmBy time.Time
	// doomed is set once the owner no longer uses the port.
	doomed bool

	// links are the receivers in its sender's list, in order, and feeders the senders that list it.
	links   []link
	feeders set[*endpoint]
	// listSuspect says that the sender's list may differ from links.
	listSuspect bool
	// lockBusy says that the last try for the sender's mutex failed.
	lockBusy  bool
	crowded   bool
	listening listening
}

// A topic is all ports with one service.
type topic struct {
	ports    [port.Server + 1][]*endpoint
	unlinked int
	listing  *port.Listing // nil while nothing is offered
}

func (e *endpoint) offers() bool { return e.Kind == port.Publisher || e.Kind == port.Server }

func (s *server) createEndpoint(spec *port.Spec, p *process) error {
	spec.Clamp(s.memory.Layout)
	// A stock client may have flagged a port of this topic since the last sweep.
	if t := s.topics[spec.Service.Topic]; t != nil {
		for _, e := range slices.Concat(t.ports[:]...) {
			s.follow(e)
		}
	}
	if err := s.permit(spec, p); err != nil {
		return err
	}
	var memoryAt uint64
	if spec.Kind != port.Subscriber {
		memoryAt = p.segment.At
	}
	_, err := s.newEndpoint(spec, p, memoryAt)
	if err == nil {
		s.mail.finish() // the reply is now the port's business
	}
	return err
}

func (s *server) permit(spec *port.Spec, p *process) error {
	if spec.Kind == port.Subscriber {
		return nil
	}
	if err := s.memory.committed(); err != nil {
		return err
	}
	if p.segment == nil {
		if p.segment = writableSegment(s.memory.Segments, p.UID, p.KernelGID); p.segment == nil {
			return refusal{wire.NoWritableSegment(spec.Kind), fmt.Errorf("user %d is in no segment's writer group", p.UID)}
		}
	}
	t := s.topics[spec.Service.Topic]
	if t == nil || spec.Kind == port.Client {
		return nil
	}
	for _, other := range t.ports[spec.Kind] {
		if other.owner == nil {
			return refusal{wire.ReservedService, errors.New("the daemon publishes that service itself")}
		}
		if spec.Kind == port.Server && !other.doomed && !other.owner.left {
			return fmt.Errorf("%s is the server of that service", other.owner.name)
		}
	}
	return nil
}

func (s *server) newEndpoint(spec *port.Spec, owner *process, memoryAt uint64) (*endpoint, error) {
	t := s.tables[spec.Kind]
	row, err := t.take()
	if err != nil {
		return nil, err
	}
	view, id := port.Open(s.memory.Space, spec.Kind, t.Body(row)), s.newID()
	view.Init(spec, id, memoryAt)
	entry := t.entry(row)
	entry.Owner, entry.Capacity = catalog.NoOwner, uint32(spec.Capacity)
	if owner != nil {
		entry.Owner = owner.row
	}
	entry.InUse.Store(1)
	e := s.addEndpoint(view, spec, row, owner)
	s.follow(e)
	return e, nil
}

func (s *server) newID() uint64 {
	const daemonBits = 48
	id := uint64(s.config.ID)<<daemonBits | s.nextID
	s.nextID++
	s.memory.catalog.NextID = s.nextID
	return id
}

func (s *server) addEndpoint(view *port.Port, spec *port.Spec, row uint32, owner *process) *endpoint {
	t := s.topics[spec.Service.Topic]
	if t == nil {
		t = &topic{}
		s.topics[spec.Service.Topic] = t
	}
	e := &endpoint{Port: view, spec: *spec, row: row, id: view.ID(), owner: owner, topic: t, born: s.now, feeders: set[*endpoint]{}}
	t.ports[e.Kind] = append(t.ports[e.Kind], e)
	s.endpoints.add(e)
	if owner != nil {
		owner.endpoints.add(e)
		owner.counts[e.Kind]++
	}
	s.awaitConfirmation(e)
	return e
}

// follow acts on the flags that an owner sets.
func (s *server) follow(e *endpoint) {
	switch {
	case e.doomed:
	case e.owner == nil:
		s.activate(e, true)
	case e.Destroy.Get():
		s.doom(e)
	default:
		s.activate(e, e.Wanted.Get() && !e.owner.left)
	}
}

func (s *server) activate(e *endpoint, active bool) {
	if e.active == active {
		return
	}
	e.active = active
	s.awaitConfirmation(e)
	if e.offers() {
		s.reports.list(e)
		s.tellGateways(e)
	}
	if e.Sender != nil {
		s.markUnlinked(e)
	}
	if e.Receiver != nil {
		s.markFeeders(e)
	}
}

// awaitConfirmation holds back an owner's reply and state until its topic is linked, so that a port is
// connected when its creation returns. A paused publisher delays that only so long.
func (s *server) awaitConfirmation(e *endpoint) {
	const patience = 500 * time.Millisecond
	s.lastChange = s.now
	if !s.unconfirmed.has(e) {
		e.confirmBy = s.now.Add(patience)
		s.unconfirmed.add(e)
	}
}

func (s *server) confirm(e *endpoint) {
	delete(s.unconfirmed, e)
	switch {
	case !e.active:
		e.SetState(layout.Unconnected)
	case e.Kind == port.Client && len(e.links) == 0:
		e.SetState(layout.WaitingForOffer)
	default:
		e.SetState(layout.Connected)
	}
	s.announce(e.owner, e.Kind, e.row)
}

// doom takes back the chunks of a port that its owner no longer uses. Its memory stays until no sender
// lists it.
func (s *server) doom(e *endpoint) {
	s.activate(e, false)
	e.doomed = true
	s.doomed.add(e)
	// Nobody else takes its sender's mutex, so the list needs no more care.
	for _, l := range e.links {
		s.dropLink(e, l, true)
	}
	e.links = nil
	s.markLinked(e)
	e.ReleaseAll()
}

func (s *server) free(e *endpoint) {
	e.ReleaseAll() // what arrived since its doom
	s.freeGatesTo(e)
	s.tables[e.Kind].free(e.row)
	delete(s.endpoints, e)
	delete(s.doomed, e)
	delete(s.unconfirmed, e)
	delete(s.rescues, e)
	t := e.topic
	t.ports[e.Kind] = slices.DeleteFunc(t.ports[e.Kind], func(other *endpoint) bool { return other == e })
	if !slices.ContainsFunc(t.ports[:], func(ports []*endpoint) bool { return len(ports) > 0 }) {
		delete(s.topics, e.spec.Service.Topic)
	}
	delete(e.owner.endpoints, e)
	e.owner.counts[e.Kind]--
	s.forgetIfEmpty(e.owner)
}

// settle brings the senders' lists up to date where their mutexes allow, then frees and confirms what
// no longer waits for that.
func (s *server) settle() {
	s.report()
	// A client follows its server, so that a request never comes before the way back.
	for _, clients := range []bool{false, true} {
		for e := range s.unlinked {
			if (e.Kind == port.Client) == clients && s.relink(e) {
				s.markLinked(e)
			}
		}
	}
	for e := range s.doomed {
		if len(e.feeders) == 0 {
			s.free(e)
		}
	}
	for e := range s.unconfirmed {
		if e.topic.unlinked == 0 || s.now.After(e.confirmBy) {
			s.confirm(e)
		}
	}
}
