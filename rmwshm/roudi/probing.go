package roudi

import (
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/plain"
)

// An inquiry is the probing of one gate, from its first sample until it opens.
type inquiry struct {
	// since is the start, or the last try. A try is due after interval, which is 0 before the first.
	since    time.Time
	interval time.Duration
	// The two processes' beats at the start.
	fromBeats, toBeats uint64
}

// listening tracks whether a Cyclone reader can be woken safely.
type listening struct {
	ready bool
	grace *grace
	// leakedProbes counts those that Cyclone 0.10.2 dropped without releasing. Each costs the reader one
	// of the 257 chunks it can hold.
	leakedProbes int
}

// In beats that both processes have run.
const (
	// enoughForDiscovery is the wait where a probe cannot be used.
	enoughForDiscovery = 4
	// enoughForStrangers ends the wait of a reader in another DDS domain, which is right to drop the samples.
	enoughForStrangers = 100
)

const leakBudget = 96

// nextLook doubles the wait since the last try, up to the next one.
func (q *inquiry) nextLook(now time.Time) time.Time {
	next := now.Add(max(now.Sub(q.since), shortestWait))
	if due := q.since.Add(q.interval); due.After(now) {
		return earlier(next, due)
	}
	return next
}

// inquire takes a gate with samples a step further.
func (s *server) inquire(g *gate, q *inquiry) {
	if !s.canWake(g.to) {
		return
	}
	ran := min(g.from.owner.beats-q.fromBeats, g.to.owner.beats-q.toBeats)
	if q.interval > 0 && g.probe.accepted() || ran > enoughForStrangers {
		s.openGate(g)
		return
	}
	// A writer that is paused will not be discovered, so tries are saved for when it runs.
	paused := g.from.owner.silent || s.quietFor(g.from.owner) > 2*keepAliveInterval
	if s.now.Sub(q.since) < q.interval || q.interval > 0 && paused {
		return
	}
	writer, err := s.writerOf(g)
	if err == nil && g.to.listening.leakedProbes > leakBudget {
		err = errCannotProbe
	}
	if err == nil && q.interval == 0 {
		err = g.probe.arm(writer)
	}
	switch {
	case err == nil:
		s.try(g, q)
	case err == errNotCyclone, err == errCannotProbe && ran > enoughForDiscovery: //nolint:errorlint // never wrapped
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
		if l.ready && !e.Receiver.Queue.Empty() { // what came before the listener woke nobody
			e.Receiver.Notify(self)
		}
	}
	return e.listening.ready
}

func (s *server) try(g *gate, q *inquiry) {
	const first, longest = time.Millisecond, 50 * time.Millisecond
	leaks := g.probe.outstanding() > 0
	if !g.probe.send(g.to.Receiver) {
		return
	}
	q.since, q.interval = s.now, max(first, 2*q.interval)
	if !leaks {
		q.interval = min(q.interval, longest)
		return
	}
	if g.to.listening.leakedProbes++; q.interval < longest {
		q.interval *= 2
	}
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
