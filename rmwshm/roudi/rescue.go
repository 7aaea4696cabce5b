package roudi

import (
	"slices"

	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/queue"
)

// A rescue mends a queue that a process may have been using when it died or stopped. It may have kept the
// queue's mutex, a slot, or a wake-up that it owed.
type rescue struct {
	e      *endpoint
	repair *queue.Repair
	// deadHolders are those who held a sender's mutex when they died. Only they, and the queue's owner, can
	// have died holding the queue's.
	deadHolders []futex.Holder

	grace *grace
	// Graces for which the slots have stayed missing, and for which the same suspect has held the mutex.
	slotRounds, lockRounds int
	suspect                futex.Holder
	slotsKnown, lockSafe   bool
}

func (s *server) rescueAfterDeath(e *endpoint) {
	if e.Receiver != nil {
		s.startRescue(e)
	}
	if e.Sender == nil {
		return
	}
	if holder, held := e.Sender.Mutex.Holder(); held {
		for _, l := range e.links {
			if l.gate == nil {
				s.startRescue(l.to, holder)
			}
		}
	}
}

// startRescue starts again if one is under way, since a slot that it has seen may be lost by now.
func (s *server) startRescue(e *endpoint, deadHolders ...futex.Holder) {
	if earlier := s.rescues[e]; earlier != nil && !earlier.lockSafe {
		deadHolders = append(deadHolders, earlier.deadHolders...)
	}
	s.rescues[e] = &rescue{e: e, repair: queue.StartRepair(&e.Receiver.Queue, e.spec.Capacity), deadHolders: deadHolders}
}

func (s *server) rescue(r *rescue) {
	for {
		r.slotsKnown = r.slotsKnown || r.repair.Look()
		if !r.slotsKnown && r.slotRounds >= proofRounds {
			r.repair.DeclareLost()
			r.slotsKnown = true
			s.log.Debug().Stringer("service", r.e.spec.Service.Topic).Msg("restored a queue slot")
		}
		if !r.lockSafe && s.rescueLock(r) {
			r.lockSafe = true
			r.e.Receiver.Mutex.WakeAll()
			if !r.e.doomed && !r.e.Receiver.Queue.Empty() {
				r.e.Receiver.Notify(port.Actor{Tag: self.Tag})
			}
		}
		if r.slotsKnown && r.lockSafe {
			if r.repair.Finish() {
				delete(s.rescues, r.e)
			}
			return
		}
		if r.grace == nil {
			users := []*process{r.e.owner}
			for feeder := range r.e.feeders {
				users = append(users, feeder.owner)
			}
			r.grace = newGrace(users...)
		}
		if !r.grace.over() {
			return
		}
		r.grace = nil
		r.slotRounds++
		r.lockRounds++
	}
}

// rescueLock breaks the queue's mutex if a dead process has it, and reports whether that is settled.
func (s *server) rescueLock(r *rescue) bool {
	mutex := r.e.Receiver.Mutex
	holder, held := mutex.Holder()
	if !held {
		return true
	}
	// A sender holds its own mutex while it holds a queue's, so its name is on both.
	var namesLiveSender bool
	for feeder := range r.e.feeders {
		theirs, held := feeder.Sender.Mutex.Holder()
		namesLiveSender = namesLiveSender || held && theirs == holder
	}
	anonymous := holder == futex.Holder{}
	namesDead := !anonymous && slices.Contains(r.deadHolders, holder) || r.e.doomed && holder.Tag == futex.TagOf(r.e.id)
	if holder != r.suspect {
		r.suspect, r.lockRounds = holder, 0
	}
	if surelyAlive := !anonymous && !namesDead && (namesLiveSender || !r.e.doomed); surelyAlive {
		return true
	}
	// Otherwise it has no name yet, or one that two PID namespaces share, or may be a thread of the dead owner.
	// No live thread sleeps or lingers in there.
	if surelyDead := namesDead && !namesLiveSender; !surelyDead && r.lockRounds < proofRounds {
		return false
	}
	if r.e.doomed {
		r.e.Receiver.ForgetCondition() // half an attachment would abort the next stock publisher
	}
	mutex.Break()
	s.log.Debug().Stringer("service", r.e.spec.Service.Topic).Msg("freed a queue's mutex from a dead process")
	return true
}
