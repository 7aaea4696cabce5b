package supervise

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A family is one run of a process and all that it has started: its process group, whatever
// carries its mark, and their descendants. The fields are exported for the guard's journal.
type family struct {
	Mark string
	// Leader is the process that was started, and so the id of the group. It is 0 until then.
	Leader      int
	Service     bool
	Relays      bool
	StopTimeout time.Duration
}

func (f family) members(residents []resident) []resident {
	var members []resident
	outsiders := map[int][]resident{} // by parent
	for _, each := range residents {
		if each.mark == f.Mark || (f.Leader != 0 && (each.group == f.Leader || each.pid == f.Leader)) {
			members = append(members, each)
		} else {
			outsiders[each.parent] = append(outsiders[each.parent], each)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, outsiders[members[i].pid]...)
	}
	return slices.DeleteFunc(members, func(each resident) bool { return each.zombie })
}

// A stopper ends a family with ever firmer signals.
type stopper struct {
	family
	census *census
	// hurry, when closed, skips to SIGKILL.
	hurry <-chan struct{}
	// leaderInterrupted says that the kernel has sent the leader its SIGINT already.
	leaderInterrupted bool
	// escalating is told before each signal but the first.
	escalating func(unix.Signal)

	living []resident
}

// stop sends signals in turn until the family has gone, and returns whoever outlived the last.
func (s *stopper) stop(signals ...unix.Signal) []resident {
	for i, signal := range signals {
		if s.refresh(); len(s.living) == 0 {
			break
		}
		if i > 0 && s.escalating != nil {
			s.escalating(signal)
		}
		s.press(signal)
	}
	return s.living
}

func (s *stopper) forgetTheDead() {
	s.living = slices.DeleteFunc(s.living, func(each resident) bool { return !each.alive() })
}

// refresh keeps the members already known: one whose parent has died may have no other tie.
func (s *stopper) refresh() {
	s.forgetTheDead()
	for _, member := range s.members(s.census.take()) {
		if !slices.ContainsFunc(s.living, func(known resident) bool { return known.pid == member.pid }) {
			s.living = append(s.living, member)
		}
	}
}

// press gives every member signal, once, and waits for them until the timeout.
func (s *stopper) press(signal unix.Signal) {
	timeout, hurry := time.After(s.StopTimeout), s.hurry
	if signal == unix.SIGKILL {
		timeout, hurry = time.After(defaultStopTimeout), nil
	}
	sent := s.signalGroup(signal)
	for pause := time.Millisecond; len(s.living) > 0; pause = min(2*pause, 20*time.Millisecond) {
		// For as long as the leader lives, interrupting the others is left to it.
		led := signal == unix.SIGINT && slices.ContainsFunc(s.living, func(each resident) bool { return each.pid == s.Leader })
		for _, member := range s.living {
			if !sent[member.pid] && (!led || member.pid == s.Leader) {
				sent[member.pid] = true
				DropCache(member.pid)
				deliver(member.pid, signal)
			}
		}
		select {
		case <-timeout:
			return
		case <-hurry:
			return
		case <-time.After(pause):
		}
		if s.forgetTheDead(); len(s.living) == 0 {
			s.refresh()
		}
	}
}

// signalGroup does as Ctrl-C would, unless the leader relays it, and returns who has had the signal.
func (s *stopper) signalGroup(signal unix.Signal) map[int]bool {
	interrupt := signal == unix.SIGINT
	sent := map[int]bool{s.Leader: interrupt && s.leaderInterrupted}
	if interrupt && s.Relays {
		return sent
	}
	whole := false
	for _, member := range s.living {
		if s.Leader == 0 || member.group != s.Leader || sent[member.pid] {
			continue
		}
		sent[member.pid] = true
		DropCache(member.pid)
		if whole = !interrupt || !s.leaderInterrupted; !whole {
			deliver(member.pid, signal)
		}
	}
	if whole { // in one call, which a process cannot slip past by forking
		deliver(-s.Leader, signal)
	}
	return sent
}

func deliver(pid int, signal unix.Signal) {
	_ = unix.Kill(pid, signal)       // it may just have ended
	_ = unix.Kill(pid, unix.SIGCONT) // a stopped process handles nothing
}
