package peer

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/shmctl/shmctl/rmwshm"
)

// runCalls polls on both sides, as the stock peer does.
func runCalls(ctx context.Context, rt *rmwshm.Runtime, s *Spec, pings bool, out io.Writer) error {
	if !pings {
		return serve(ctx, rt)
	}
	client, err := rmwshm.NewClient[rmwshm.Bytes, rmwshm.Bytes](rt, service("call"))
	if err == nil {
		err = client.WaitForServer(ctx)
	}
	if err != nil {
		return err
	}
	send := func(number uint64) error {
		draft, err := client.LoanSize(s.Size)
		if err != nil {
			return err
		}
		binary.NativeEndian.PutUint64(draft.Payload(), number)
		return draft.Send(ctx)
	}
	err = timeRounds(out, s.Rounds, func(number uint64) error {
		if err := send(number); err != nil {
			return err
		}
		response, err := poll(client.TryTake)
		if err != nil {
			return err
		}
		echoed, _, err := read(response.Sample)
		if err == nil && echoed != number {
			err = fmt.Errorf("request %d was answered with %d", number, echoed)
		}
		return err
	})
	return errors.Join(err, send(stop))
}

func serve(ctx context.Context, rt *rmwshm.Runtime) error {
	server, err := rmwshm.NewServer[rmwshm.Bytes, rmwshm.Bytes](rt, service("call"))
	for err == nil {
		var request rmwshm.Request[rmwshm.Bytes]
		if request, err = poll(server.TryTake); err != nil {
			break
		}
		draft, loanErr := server.LoanSize(request, len(request.Payload()))
		number, _, readErr := read(request.Sample)
		if loanErr != nil || readErr != nil || number == stop {
			return errors.Join(loanErr, readErr)
		}
		binary.NativeEndian.PutUint64(draft.Payload(), number)
		err = draft.Send(ctx)
	}
	return err
}

func poll[T any](tryTake func() (T, error)) (T, error) {
	for {
		if taken, err := tryTake(); err != rmwshm.ErrNoSample { //nolint:errorlint // it comes unwrapped
			return taken, err
		}
	}
}

// createPorts makes a publisher and a subscriber each round, so half a round is one port.
func createPorts(rt *rmwshm.Runtime, s *Spec, pings bool, out io.Writer) error {
	if !pings {
		return nil
	}
	return timeRounds(out, s.Rounds, func(number uint64) error {
		topic := service(fmt.Sprint("port", number))
		_, publisherErr := rmwshm.NewPublisher[rmwshm.Bytes](rt, topic)
		_, subscriberErr := rmwshm.NewSubscriber[rmwshm.Bytes](rt, topic)
		return errors.Join(publisherErr, subscriberErr)
	})
}
