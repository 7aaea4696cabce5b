package roudi

import (
	"fmt"
	"runtime/debug"
	"time"
)

func (s *server) run() {
	// A client can truncate a segment under us.
	debug.SetPanicOnFault(true)
	for !s.stopped {
		s.turn()
	}
}

// turn does what is due, and then waits for something to happen.
func (s *server) turn() {
	defer func() {
		if fault := recover(); fault != nil {
			s.grumble.Error().Str("fault", fmt.Sprint(fault)).Bytes("stack", debug.Stack()).Msg("a segment is damaged; carrying on")
			s.serveEvents(s.now.Add(idleSweep))
		}
	}()
	if !s.now.Before(s.nextSweep) {
		s.sweep()
	}
	if !s.now.Before(s.nextBusySweep) {
		s.sweepBusy()
	}
	if s.advance(); s.waitsOnBeats() {
		s.startRollCall()
	}
	s.serveEvents(s.nextTurn())
}

func (s *server) serveEvents(deadline time.Time) {
	defer func() { _ = recover() }() // the next turn meets the same fault, and reports it
	happened := s.events.wait(deadline)
	s.now = time.Now()
	// Deaths come first, so that a newcomer finds what they free.
	for _, p := range happened.died {
		s.bury(p)
	}
	if happened.rung {
		s.answerDoorbell()
	}
	if happened.mail {
		s.serveMail()
	}
}

// To offer, subscribe or destroy, a client only sets a flag. A Go client then rings the doorbell. A stock one does
// not, so we sweep its ports.
const (
	// busySweep is for the busyPeriod after a client has made a port.
	busySweep, busyPeriod = 5 * time.Millisecond, 500 * time.Millisecond
	// stockSweep, which is iox-roudi's, is while somebody could be waiting for a flag to be seen.
	stockSweep = 100 * time.Millisecond
	// idleSweep is while the flags can only end something.
	idleSweep    = 250 * time.Millisecond
	shortestWait = 200 * time.Microsecond
)

func (s *server) sweep() {
	period := idleSweep
	for p := range s.processes {
		if !p.Native && s.sweepPorts(p) {
			period = stockSweep
		}
	}
	s.nextSweep = s.now.Add(period)
	s.sweepProcesses()
	s.sweepRollCall()
	s.sweepGates()
	s.audit.sweep()
}

func (s *server) sweepBusy() {
	s.nextBusySweep = s.now.Add(busySweep)
	for p := range s.busy {
		if s.sweepPorts(p); s.now.Sub(p.lastCreated) > busyPeriod {
			delete(s.busy, p)
		}
	}
}

func (s *server) answerDoorbell() {
	for p := range s.processes {
		if p.Native {
			s.sweepPorts(p)
		}
	}
	s.sweepGates()
	select {
	case call := <-s.calls:
		call()
	default:
	}
}

// sweepPorts reports whether a port could yet connect, or release a sender that waits for it.
func (s *server) sweepPorts(p *process) (urgent bool) {
	for e := range p.endpoints {
		s.follow(e)
		urgent = urgent || !e.active || e.spec.BlockingQueue
	}
	s.sweepFixtures(p)
	return urgent
}

// advance does as much of the waiting work as can be done now.
func (s *server) advance() {
	for _, r := range s.rescues {
		s.rescue(r)
	}
	for g, q := range s.inquiries {
		s.inquire(g, q)
	}
	s.settle()
	s.advanceAudit()
}

func (s *server) nextTurn() time.Time {
	next := s.nextSweep
	if len(s.busy) > 0 {
		next = earlier(next, s.nextBusySweep)
	}
	for _, q := range s.inquiries {
		next = earlier(next, q.nextLook(s.now))
	}
	if len(s.unlinked)+len(s.unconfirmed)+len(s.doomed)+len(s.rescues) > 0 || s.audit.active {
		// Most waits end within a millisecond. The others are for a paused client, and may last days.
		return earlier(next, s.now.Add(max(s.now.Sub(s.lastChange)/8, shortestWait)))
	}
	if len(s.processes) == 0 {
		return time.Time{}
	}
	return next
}
