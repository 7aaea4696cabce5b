package roudi

import (
	"time"

	"golang.org/x/sys/unix"
)

// A rollCall is when we listen to keep-alives. Waking for each would be nearly all of an idle daemon's work, and
// deaths are reported without them, so the kernel drops them except while some wait depends on them and, now and
// then, to see who is paused.
type rollCall struct {
	// since is when we began to listen, and zero while we do not.
	since, next time.Time
}

const rollCallPeriod = 5 * time.Second

// quietFor returns how long a process has been silent while we listened.
func (s *server) quietFor(p *process) time.Duration {
	if s.rollCall.since.IsZero() {
		return 0
	}
	return min(s.now.Sub(p.lastHeard), s.now.Sub(s.rollCall.since))
}

// waitsOnBeats reports whether some work goes by the processes' beats.
func (s *server) waitsOnBeats() bool { return len(s.inquiries)+len(s.rescues) > 0 || s.audit.active }

func (s *server) startRollCall() {
	if s.rollCall.since.IsZero() {
		s.rollCall.since = s.now
		s.mail.dropKeepAlives(false)
	}
}

func (s *server) sweepRollCall() {
	r := &s.rollCall
	if !s.now.Before(r.next) {
		s.startRollCall()
	}
	if r.since.IsZero() || s.waitsOnBeats() || s.now.Sub(r.since) <= keepAliveInterval {
		return
	}
	for _, p := range s.named {
		if p.pidfd < 0 || !p.silent && p.lastHeard.Before(r.since) {
			return
		}
	}
	r.since, r.next = time.Time{}, s.now.Add(rollCallPeriod)
	s.mail.dropKeepAlives(true)
}

func (m *mail) dropKeepAlives(drop bool) {
	const keepAlive = '1'<<16 | '7'<<8 | ','
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_ALU | unix.BPF_RSH | unix.BPF_K, K: 8},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: keepAlive, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: 0},
		{Code: unix.BPF_RET | unix.BPF_K, K: ^uint32(0)},
	}
	// Without the filter we only wake more often, and there may be none to remove.
	if drop {
		_ = unix.SetsockoptSockFprog(m.socket, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})
	} else {
		_ = unix.SetsockoptInt(m.socket, unix.SOL_SOCKET, unix.SO_DETACH_FILTER, 0)
	}
}
