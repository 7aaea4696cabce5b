package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

// ask sends a request and returns the first reply that answers accepts.
func (s *Session) ask(ctx context.Context, request *wire.Request, timeout time.Duration, answers func(wire.Reply) bool) (wire.Reply, error) {
	s.asking.Lock()
	defer s.asking.Unlock()
	deadline := time.Now().Add(timeout)
	if err := s.send(ctx, request, deadline); err != nil {
		return wire.Reply{}, err
	}
	return s.await(ctx, deadline, answers)
}

func (s *Session) send(ctx context.Context, request *wire.Request, deadline time.Time) error {
	request.Spec.Runtime = s.Name
	message := request.Encode()
	if excess := len(message) - 1 - wire.MaxMessage; excess > 0 {
		return fmt.Errorf("%w: the runtime, node and service names are together %d bytes too long for one request; shorten them", shm.ErrName, excess)
	}
	for {
		err := wire.Send(s.fd, s.domain.Socket(shm.DaemonName), message)
		if err == nil {
			return nil
		}
		if !errors.Is(err, unix.EAGAIN) {
			return s.explain(err)
		}
		if err := expired(ctx, deadline); err != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}

// await blocks in the kernel itself: the way through Go's poller would double a request's time.
func (s *Session) await(ctx context.Context, deadline time.Time, answers func(wire.Reply) bool) (wire.Reply, error) {
	const slice = 20 // milliseconds between looks at ctx
	// A daemon that is awake answers sooner than we could go to sleep and wake again.
	var reply wire.Reply
	if s.spinner.OnSocket(func() (answered bool) {
		reply, answered, _ = s.receive(answers) // an error comes again below
		return answered
	}) {
		return reply, nil
	}
	for {
		if _, err := unix.Poll([]unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}, slice); err != nil && !errors.Is(err, unix.EINTR) {
			return wire.Reply{}, os.NewSyscallError("poll", err)
		}
		if reply, answered, err := s.receive(answers); answered || err != nil {
			return reply, err
		}
		if err := expired(ctx, deadline); err != nil {
			return wire.Reply{}, err
		}
	}
}

// receive reads the replies that have come, up to the first that answers accepts.
func (s *Session) receive(answers func(wire.Reply) bool) (reply wire.Reply, answered bool, err error) {
	for {
		n, _, err := unix.Recvfrom(s.fd, s.buffer[:], unix.MSG_DONTWAIT)
		if errors.Is(err, unix.EAGAIN) {
			return wire.Reply{}, false, nil
		} else if err != nil {
			return wire.Reply{}, false, os.NewSyscallError("recvfrom", err)
		}
		if reply, err = wire.DecodeReply(s.buffer[:n]); err != nil {
			continue
		}
		if answers(reply) {
			return reply, true, nil
		}
		s.disown(reply)
	}
}

// tell sends a request that needs no answer, unless the daemon's socket is full.
func (s *Session) tell(kind wire.Type) {
	request := wire.Request{Type: kind, Spec: port.Spec{Runtime: s.Name}}
	_ = wire.Send(s.fd, s.domain.Socket(shm.DaemonName), request.Encode())
}

func expired(ctx context.Context, deadline time.Time) error {
	if time.Now().After(deadline) {
		return fmt.Errorf("%w; it may be stopped, and its log may say why", ErrNoAnswer)
	}
	return ctx.Err()
}
