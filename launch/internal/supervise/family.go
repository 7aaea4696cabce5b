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

// refresh keeps the members already known: one whose parent has died may have no other tie.
func (s *stopper) refresh() {
	s.living = slices.DeleteFunc(s.living, func(each resident) bool { return !each.alive() })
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
	sent := map[int]bool{s.Leader: signal == unix.SIGINT && s.leaderInterrupted}
	first := true
	for pause := time.Millisecond; len(s.living) > 0; pause = min(2*pause, 20*time.Millisecond) {
		led := slices.ContainsFunc(s.living, func(each resident) bool { return each.pid == s.Leader })
		for _, member := range s.living {
			if !sent[member.pid] && s.due(signal, member, led, first) {
				sent[member.pid] = true
				DropCache(member.pid)
				_ = unix.Kill(member.pid, signal)       // it may just have ended
				_ = unix.Kill(member.pid, unix.SIGCONT) // a stopped process handles nothing
			}
		}
		first = false
		select {
		case <-timeout:
			return
		case <-hurry:
			return
		case <-time.After(pause):
		}
		if s.living = slices.DeleteFunc(s.living, func(each resident) bool { return !each.alive() }); len(s.living) == 0 {
			s.refresh()
		}
	}
}

// due reports whether it is member's turn. SIGINT reaches the group, as Ctrl-C would. The leader is
// left to deal with the others for as long as it lives.
func (s *stopper) due(signal unix.Signal, member resident, led, first bool) bool {
	if signal != unix.SIGINT || !led || member.pid == s.Leader {
		return true
	}
	return first && !s.Relays && member.group == s.Leader
}
