package peer

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm"
)

func service(event string) rmwshm.Service {
	return rmwshm.Service{Name: "bench", Instance: "latency", Event: event}
}

// Run is one end of a run. The end that measures prints "median_ns=N p99_ns=N".
func Run(ctx context.Context, s Spec, pings bool, out io.Writer) (err error) {
	name, cpu := "go-echo", 1
	if pings {
		name, cpu = "go-ping", 0
	}
	if s.Mode == "line" || s.Mode == "futex" || s.Mode == "socket" {
		pin(cpu)
		return runBare(&s, pings, out)
	}
	rt, err := rmwshm.Connect(ctx, name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rt.Close()) }()
	switch s.Mode {
	case "create":
		return createPorts(rt, &s, pings, out)
	case "call":
		pin(cpu)
		return runCalls(ctx, rt, &s, pings, out)
	}
	e, err := newEnd(ctx, rt, &s, pings)
	if err != nil {
		return err
	}
	if s.Mode == "listen" {
		return e.listen(rt, cpu, pings, out)
	}
	if s.Period > 0 {
		if pinProcess(cpu); pings {
			return e.pace()
		}
		return e.timeArrivals(out)
	}
	if pin(cpu); pings {
		return errors.Join(timeRounds(out, s.Rounds, e.pingRound), e.finish())
	}
	return e.echo()
}

// An end is the ports of ping or echo.
type end struct {
	ctx         context.Context
	spec        *Spec
	publishers  []*rmwshm.Publisher[rmwshm.Bytes]
	subscribers []*rmwshm.Subscriber[rmwshm.Bytes]
	polls       bool
	waitSet     *rmwshm.WaitSet
	original    []byte // what copies are made from
	sent        int
}

func newEnd(ctx context.Context, rt *rmwshm.Runtime, s *Spec, pings bool) (*end, error) {
	e := &end{ctx: ctx, spec: s, polls: s.Mode == "poll"}
	out, in, publishers, subscribers, idle, listeners := "pong", "ping", 1, s.Subscribers, s.Idle, 1
	if pings {
		out, in, publishers, subscribers, idle, listeners = in, out, s.Publishers, 1, 0, s.Subscribers
	}
	var err error
	if s.Mode == "waitset" {
		if e.waitSet, err = rmwshm.NewWaitSet(rt); err != nil {
			return nil, err
		}
	}
	for i := range idle + subscribers {
		event := in
		if i < idle {
			event = fmt.Sprint("idle", i)
		}
		subscriber, err := rmwshm.NewSubscriber[rmwshm.Bytes](rt, service(event))
		if err == nil && e.waitSet != nil {
			err = e.waitSet.AttachState(subscriber)
		}
		if err != nil {
			return nil, err
		}
		if i >= idle {
			e.subscribers = append(e.subscribers, subscriber)
		}
	}
	for range publishers {
		publisher, err := rmwshm.NewPublisher[rmwshm.Bytes](rt, service(out))
		if err == nil {
			err = publisher.WaitForSubscribers(ctx, listeners)
		}
		if err != nil {
			return nil, err
		}
		e.publishers = append(e.publishers, publisher)
	}
	return e, nil
}

func (e *end) put(publisher *rmwshm.Publisher[rmwshm.Bytes], number uint64, size int) error {
	if e.spec.Copy != 0 {
		if len(e.original) < size {
			e.original = make([]byte, size)
			clear(e.original)
		}
		binary.NativeEndian.PutUint64(e.original, number)
		return publisher.PublishBytes(e.original[:size])
	}
	loan, err := publisher.LoanSize(size)
	if err != nil {
		return err
	}
	binary.NativeEndian.PutUint64(loan.Payload(), number)
	return loan.Publish()
}

func (e *end) get(subscriber *rmwshm.Subscriber[rmwshm.Bytes]) (number uint64, size int, err error) {
	var sample rmwshm.Sample[rmwshm.Bytes]
	if e.polls || e.waitSet != nil {
		for sample, err = subscriber.TryTake(); err == rmwshm.ErrNoSample; sample, err = subscriber.TryTake() { //nolint:errorlint // it comes unwrapped
			if e.waitSet != nil {
				if _, err := e.waitSet.Wait(e.ctx); err != nil {
					return 0, 0, err
				}
			}
		}
	} else {
		sample, err = subscriber.Take(e.ctx)
	}
	if err != nil {
		return 0, 0, err
	}
	return read(sample)
}

func read(sample rmwshm.Sample[rmwshm.Bytes]) (number uint64, size int, err error) {
	payload := sample.Payload()
	if len(payload) < 8 {
		return 0, 0, errors.New("a sample is too short for its number")
	}
	return binary.NativeEndian.Uint64(payload), len(payload), sample.Release()
}

func (e *end) putRound(number uint64) (size int, err error) {
	for range e.spec.Burst {
		for _, publisher := range e.publishers {
			size = e.spec.sizeOf(e.sent)
			e.sent++
			if err := e.put(publisher, number, size); err != nil {
				return 0, err
			}
		}
	}
	return size, nil
}

func (e *end) pingRound(number uint64) error {
	size, err := e.putRound(number)
	if err != nil {
		return err
	}
	echoed, echoedSize, err := e.get(e.subscribers[0])
	if err == nil && (echoed != number || echoedSize != size) {
		err = fmt.Errorf("round %d of %d bytes came back as round %d of %d", number, size, echoed, echoedSize)
	}
	return err
}

func (e *end) finish() error { return e.put(e.publishers[0], stop, e.spec.Size) }

func (e *end) echo() (err error) {
	for err == nil {
		var number uint64
		var size int
		for range e.spec.Burst * e.spec.Publishers {
			for _, subscriber := range e.subscribers {
				if number, size, err = e.get(subscriber); err != nil || number == stop {
					return err
				}
			}
		}
		err = e.put(e.publishers[0], number, size)
	}
	return err
}

func (e *end) pace() error {
	for range e.spec.Rounds {
		_ = unix.Nanosleep(new(unix.NsecToTimespec(int64(e.spec.Period)*1000)), nil) // a short pause is as good
		if err := e.put(e.publishers[0], uint64(time.Now().UnixNano()), e.spec.Size); err != nil {
			return err
		}
	}
	return e.finish()
}

// timeArrivals also reports the CPU time of this whole process for each sample.
func (e *end) timeArrivals(out io.Writer) error {
	times := make([]time.Duration, 0, 1<<16)
	for before := cpuTime(); ; {
		sent, _, err := e.get(e.subscribers[0])
		switch {
		case err != nil:
			return err
		case sent != stop:
			times = append(times, time.Duration(time.Now().UnixNano()-int64(sent)))
		case len(times) == 0:
			return errors.New("no sample came")
		default:
			return report(out, times, fmt.Sprintf(" cpu_ns=%d", (cpuTime()-before)/time.Duration(len(times))))
		}
	}
}

// listen plays both ends in callbacks.
func (e *end) listen(rt *rmwshm.Runtime, cpu int, pings bool, out io.Writer) error {
	listener, err := rmwshm.NewListener(rt)
	if err != nil {
		return err
	}
	times, ended := make([]time.Duration, 0, e.spec.Rounds), make(chan error, 1)
	start, before, pinned := time.Now(), time.Duration(0), false
	answer := func(number uint64, size int) (done bool, err error) {
		if pings {
			after := time.Since(start)
			times, before = append(times, (after-before)/2), after
			if number++; len(times) == e.spec.Rounds {
				return true, errors.Join(report(out, times, ""), e.finish())
			}
		}
		if number == stop {
			return true, nil
		}
		return false, e.put(e.publishers[0], number, size)
	}
	err = listener.Attach(e.subscribers[0], func() {
		if !pinned {
			pinned = true
			pin(cpu)
		}
		for sample, err := e.subscribers[0].TryTake(); err == nil; sample, err = e.subscribers[0].TryTake() {
			number, size, err := read(sample)
			done := false
			if err == nil {
				done, err = answer(number, size)
			}
			if done || err != nil {
				ended <- err
				return
			}
		}
	})
	if err == nil && pings {
		err = e.put(e.publishers[0], 0, e.spec.Size)
	}
	if err == nil {
		err = <-ended
	}
	return errors.Join(err, listener.Close())
}
