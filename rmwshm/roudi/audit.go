package roudi

import (
	"slices"

	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// The audit finds the chunks and records that a process took with it by dying in mid-operation.
//
// After a death, everything that is out of a pool is marked as suspect in a way that its next loan undoes.
// Scans then compare each chunk's count with the references in the ports. One that stays marked and
// unreferenced through proofRounds graces is returned to its pool.
type audit struct {
	ledgers []*ledger
	// active says that scans are under way, and enrolling that the next one marks new suspects.
	active, enrolling bool
	grace             *grace
}

func newAudit(m *memory) audit {
	var a audit
	for _, segment := range append(slices.Clone(m.Segments), m.own) {
		a.ledgers = append(a.ledgers, newLedger(m.Space, segment))
	}
	return a
}

func (a *audit) begin() { a.active, a.enrolling = true, true }

// sweep wakes the audit when a chunk with a surplus count, which some port was still holding, changes.
func (a *audit) sweep() {
	a.active = a.active || slices.ContainsFunc(a.ledgers, (*ledger).stirred)
}

func (s *server) advanceAudit() {
	a := &s.audit
	// Scans run back to back only when there is nobody to wait for, or to keep waiting.
	for range 2 * proofRounds {
		if !a.active || a.grace != nil && !a.grace.over() {
			return
		}
		s.scan()
		var users []*process
		for p := range s.processes {
			if p.mayHoldChunks() {
				users = append(users, p)
			}
		}
		if a.grace = newGrace(users...); len(users) > 0 {
			return
		}
	}
}

func (s *server) scan() {
	a := &s.audit
	var books []*books
	for _, l := range a.ledgers {
		b := l.open()
		if b == nil {
			return // too busy; the next round tries again
		}
		books = append(books, b)
	}
	holdings := s.holdings()
	a.active = false
	for i, l := range a.ledgers {
		if a.enrolling {
			l.enrol(books[i])
		}
		reclaimed, undecided := l.judge(books[i], holdings)
		if reclaimed > 0 {
			s.log.Debug().Int("chunks", reclaimed).Msg("recovered chunks that a dead process had in hand")
		}
		a.active = a.active || undecided
	}
	a.enrolling = false
}

// holdings is what the ports account for.
type holdings struct {
	references map[pool.Ref]uint64
	// sent is the count of each live sender, by its id. A stock one that waits for a full queue has its latest
	// chunk in no port.
	sent map[uint64]uint64
}

func (s *server) holdings() holdings {
	h := holdings{map[pool.Ref]uint64{}, map[uint64]uint64{}}
	count := func(ref pool.Ref, _ port.Role) { h.references[ref]++ }
	for e := range s.endpoints {
		e.Refs(count)
		if e.Sender != nil && !e.doomed {
			h.sent[e.id] = e.Sender.Sent()
		}
	}
	for g := range s.gates {
		g.hold.Refs(count)
	}
	return h
}
