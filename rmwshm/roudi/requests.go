package roudi

import (
	"errors"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

func (s *server) serveMail() {
	const batch = 64 // then deaths and timers get their turn
	var message []byte
	var from sender
	receive := func() (ok bool) {
		message, from, ok = s.mail.receive()
		return ok
	}
	for range batch {
		// Ports are made in runs, and going to sleep between two would double the time of each.
		if !receive() && (!s.lastCreated.Equal(s.now) || !s.spinner.OnSocket(receive)) {
			return
		}
		s.now = time.Now()
		s.serve(message, &from)
		closeDescriptor(&from.pidfd)
	}
}

func (s *server) serve(message []byte, from *sender) {
	defer s.mail.finish()
	request, err := wire.DecodeRequest(message)
	if err != nil {
		s.grumble.Warn().Int("pid", from.pid).Bytes("request", message[:min(len(message), 80)]).Msg("ignored a malformed request")
		return
	}
	p := s.named[request.Spec.Runtime]
	switch {
	case request.Type == wire.Register:
		s.register(&request, from)
	case p == nil && request.Type == wire.Terminate && s.address.domain.CheckRuntime(request.Spec.Runtime) == nil:
		s.reply(request.Spec.Runtime, wire.Reply{Type: wire.Terminate.Done()}) // or it could never exit
	case p == nil:
		s.grumble.Warn().Int("pid", from.pid).Str("runtime", request.Spec.Runtime).Msg("ignored a request from a runtime that is not registered here; restart it")
	case !p.speaksFor(from):
		s.grumble.Warn().Int("pid", from.pid).Str("runtime", p.name).Msg("ignored a request in the name of another user's runtime")
	default:
		s.hear(p, from)
		s.carryOut(&request, p)
	}
}

func (s *server) carryOut(request *wire.Request, p *process) {
	if request.Type == wire.KeepAlive {
		return
	}
	reply := wire.Reply{Type: request.Type.Done()}
	switch {
	case request.Type.Creates():
		s.create(&request.Spec, p)
		return
	case request.Type == wire.Terminate:
		s.leave(p)
	case request.Type == wire.PrepareToStop:
		// This is what ends a publisher's wait for a full queue.
		for e := range p.endpoints {
			if e.offers() {
				e.Wanted.Set(false)
				s.follow(e)
			}
		}
	default:
		reply.Type = wire.Unsupported
	}
	s.settle()
	s.reply(p.name, reply)
}

// A refusal is an error with the code that tells the client.
type refusal struct {
	code wire.Refusal
	error
}

func (s *server) create(spec *port.Spec, p *process) {
	if p.lastCreated, s.lastCreated = s.now, s.now; !p.Native {
		s.busy.add(p)
		s.nextBusySweep = s.now.Add(busySweep)
	}
	if s.tables[spec.Kind].full() {
		for other := range s.processes {
			s.sweepPorts(other)
		}
		s.settle()
	}
	var err error
	if spec.Kind <= port.Server {
		err = s.createEndpoint(spec, p)
	} else {
		err = s.createFixture(spec, p)
	}
	if err == nil {
		s.settle()
		s.tables[spec.Kind].prepare()
		return
	}
	s.log.Error().Str("runtime", p.name).Int("pid", p.shownPid()).Stringer("service", spec.Service.Topic).
		Str("most_held_by", s.greediest(spec.Kind)).Err(err).Msgf("refused a %s", spec.Kind)
	code := wire.Exhausted(spec.Kind)
	if r, ok := errors.AsType[refusal](err); ok {
		code = r.code
	}
	s.reply(p.name, wire.Reply{Type: wire.Refused, Refusal: code})
}

// greediest returns the runtime with the most objects of a kind.
func (s *server) greediest(kind port.Kind) (name string) {
	most := 0
	for p := range s.processes {
		if p.counts[kind] > most {
			name, most = p.name, p.counts[kind]
		}
	}
	return name
}

// announce tells a process where its new object is, once.
func (s *server) announce(p *process, kind port.Kind, row uint32) {
	entry := s.tables[kind].entry(row)
	if entry.Announced != 0 || p == nil || p.left {
		return
	}
	reply := s.announcement(kind, row)
	s.mail.post(p.name, reply, false)
	entry.Announced = 1
	s.dispatch(p.name, reply)
}

func (s *server) announcement(kind port.Kind, row uint32) wire.Reply {
	return wire.Reply{Type: wire.Create(kind).Done(), Offset: s.tables[kind].Body(row), Segment: layout.ManagementID}
}

// reply answers the request being served.
func (s *server) reply(runtime string, reply wire.Reply) {
	s.mail.post(runtime, reply, true)
	s.dispatch(runtime, reply)
}

func (s *server) dispatch(runtime string, reply wire.Reply) {
	if err := s.mail.dispatch(runtime, reply); err != nil {
		s.grumble.Warn().Str("runtime", runtime).Err(err).Msg("could not reply")
	}
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}
