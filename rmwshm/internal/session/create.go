package session

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

// Create asks for a port. fits opens the port at an offset and says whether it is the one asked for, and
// not a late answer to an earlier request.
func (s *Session) Create(ctx context.Context, spec *port.Spec, fits func(at uint64) bool) error {
	if !s.Space.Management.Current() {
		return fmt.Errorf("%w: the one this runtime connected to has gone with its segments; connect again", ErrNoDaemon)
	}
	// iox-roudi says that it has no room for an interface port by an offset that leads nowhere.
	refuses := func(r wire.Reply) bool {
		return r.Type == wire.Refused || r.Type == wire.Create(port.Interface).Done() && r.Offset >= uint64(len(s.Space.Management.Region))
	}
	request := wire.Request{Type: wire.Create(spec.Kind), Spec: *spec}
	reply, err := s.ask(ctx, &request, answerTimeout, func(r wire.Reply) bool {
		return refuses(r) || r.Type == request.Type.Done() && fits(r.Offset)
	})
	if errors.Is(err, ErrNoAnswer) || err != nil && ctx.Err() != nil {
		s.abandoned.Add(1)
	}
	if err != nil || !refuses(reply) {
		return err
	}
	return fmt.Errorf("%w: %s", ErrRefused, s.reason(spec.Kind, reply.Refusal))
}

func (s *Session) reason(kind port.Kind, refusal wire.Refusal) string {
	reason := "it has no room for another; close some, and see its log"
	switch {
	case refusal == wire.DuplicatePublisher:
		return "it allows one publisher a topic"
	case refusal == wire.ReservedService:
		return "it publishes that service itself; choose another name"
	case refusal != 0 && refusal == wire.NoWritableSegment(kind):
		return "this user is in no segment's writer group; join one"
	case kind == port.Server:
		reason = "the service has a server already, or there is no room for another"
	}
	if s.Doorbell == nil {
		return reason // iox-roudi has all its memory from the start
	}
	return whyNoRoom(kind.Size(s.Space.Layout), reason)
}

// whyNoRoom explains our daemon's refusal of something that takes size bytes.
func whyNoRoom(size uint64, otherwise string) string {
	if free, err := shm.Free(); err == nil && free < size+uint64(os.Getpagesize()) {
		return "/dev/shm is full; remove files from it or enlarge it (in Docker, --shm-size)"
	}
	return otherwise
}

// disown destroys what the daemon has made for a request that was given up. Left alone, such a port would
// hold chunks or a service until the runtime ends.
func (s *Session) disown(late wire.Reply) {
	request := late.Type - 1
	if s.abandoned.Load() == 0 || !request.Creates() && late.Type != wire.Refused {
		return
	}
	s.abandoned.Add(-1)
	if !request.Creates() {
		return
	}
	if runtime, destroy := s.ownerOf(request.Kind(), late.Offset); runtime == s.Name {
		destroy.Set(true)
	}
}

func (s *Session) ownerOf(kind port.Kind, at uint64) (runtime string, destroy shm.Flag) {
	if s.Space.Management.Part(at, kind.Size(s.Space.Layout)) == nil {
		return "", shm.Flag{}
	}
	switch kind {
	case port.ConditionVariable:
		c := port.OpenCondition(s.Space, at)
		return c.Runtime(), c.Destroy
	case port.Node:
		n := port.OpenNode(s.Space, at)
		return n.Spec().Runtime, n.Destroy
	case port.Interface:
		g := port.OpenGateway(s.Space, at)
		return g.Spec().Runtime, g.Destroy
	}
	p := port.Open(s.Space, kind, at)
	return p.Spec().Runtime, p.Destroy
}
