package rmwshm_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"testing"
	"time"

	"github.com/shmctl/shmctl/rmwshm"
)

// waits sets up each call that can wait so that it does, and returns it with what it belongs to.
var waits = map[string]func(*rmwshm.Runtime, rmwshm.Service) (io.Closer, func(context.Context) error){
	"Subscriber.Take": func(rt *rmwshm.Runtime, s rmwshm.Service) (io.Closer, func(context.Context) error) {
		subscriber := must(rmwshm.NewSubscriber[int64](rt, s))
		return subscriber, func(ctx context.Context) error { return errorOf(subscriber.Take(ctx)) }
	},
	"Loan.PublishContext": func(rt *rmwshm.Runtime, s rmwshm.Service) (io.Closer, func(context.Context) error) {
		// The subscriber stays, since its going would end the wait too.
		must(rmwshm.NewSubscriber[int64](bystander, s, rmwshm.BlockingQueue(), rmwshm.QueueCapacity(1)))
		publisher := must(rmwshm.NewPublisher[int64](rt, s, rmwshm.Backpressure()))
		must(0, publisher.Publish(new(int64)))
		return publisher, func(ctx context.Context) error {
			loan, err := publisher.Loan()
			if err != nil {
				return err
			}
			return loan.PublishContext(ctx)
		}
	},
	"Publisher.WaitForSubscribers": func(rt *rmwshm.Runtime, s rmwshm.Service) (io.Closer, func(context.Context) error) {
		publisher := must(rmwshm.NewPublisher[int64](rt, s))
		return publisher, func(ctx context.Context) error { return publisher.WaitForSubscribers(ctx, 1) }
	},
	"Client.Call without a server": func(rt *rmwshm.Runtime, s rmwshm.Service) (io.Closer, func(context.Context) error) {
		client := must(rmwshm.NewClient[int64, int64](rt, s))
		return client, func(ctx context.Context) error { return errorOf(client.Call(ctx, new(int64))) }
	},
	"Client.Call": func(rt *rmwshm.Runtime, s rmwshm.Service) (io.Closer, func(context.Context) error) {
		must(rmwshm.NewServer[int64, int64](bystander, s))
		client := must(rmwshm.NewClient[int64, int64](rt, s))
		return client, func(ctx context.Context) error { return errorOf(client.Call(ctx, new(int64))) }
	},
	"Client.Take": func(rt *rmwshm.Runtime, s rmwshm.Service) (io.Closer, func(context.Context) error) {
		client := must(rmwshm.NewClient[int64, int64](rt, s))
		return client, func(ctx context.Context) error { return errorOf(client.Take(ctx)) }
	},
	"Server.Take": func(rt *rmwshm.Runtime, s rmwshm.Service) (io.Closer, func(context.Context) error) {
		server := must(rmwshm.NewServer[int64, int64](rt, s))
		return server, func(ctx context.Context) error { return errorOf(server.Take(ctx)) }
	},
	"WaitSet.Wait": func(rt *rmwshm.Runtime, s rmwshm.Service) (io.Closer, func(context.Context) error) {
		waitSet := must(rmwshm.NewWaitSet(rt))
		must(0, waitSet.AttachState(must(rmwshm.NewSubscriber[int64](rt, s))))
		return waitSet, func(ctx context.Context) error { return errorOf(waitSet.Wait(ctx)) }
	},
	"Discovery.WaitFor": func(rt *rmwshm.Runtime, s rmwshm.Service) (io.Closer, func(context.Context) error) {
		discovery := must(rmwshm.NewDiscovery(rt))
		return discovery, func(ctx context.Context) error { return errorOf(discovery.WaitFor(ctx, s)) }
	},
}

// bystander is a runtime that outlives those under test.
var bystander *rmwshm.Runtime

func TestEveryWaitEnds(t *testing.T) {
	eachDaemon(t, func(w *world) {
		bystander = w.rt
		// The end comes before the call, while it spins, while it gets a condition, and while it sleeps.
		delays := []time.Duration{0, 20 * time.Microsecond, 300 * time.Microsecond, 3 * time.Millisecond}
		for name, prepare := range waits {
			for _, ending := range []string{"cancel", "close", "close the runtime", "all at once"} {
				for _, delay := range delays {
					rt := w.connect()
					port, wait := prepare(rt, rmwshm.Service{Name: name, Instance: ending, Event: delay.String()})
					ctx, cancel := context.WithCancel(context.Background())
					first, second := inBackground(func() error { return wait(ctx) }), inBackground(func() error { return wait(ctx) })
					time.Sleep(delay)
					want := end(w, ending, cancel, port, rt)
					for _, err := range []error{outcome(w, first), outcome(w, second)} {
						if !errors.Is(err, want[0]) && !errors.Is(err, want[len(want)-1]) {
							w.Fatalf("%s, %s after %v: got %v, want %v", name, ending, delay, err, want)
						}
					}
					cancel()
					_ = rt.Close() // it may be closed already
				}
			}
		}
	})
}

// end ends a wait in one way, and returns the errors that it may then have.
func end(w *world, how string, cancel func(), port, rt io.Closer) []error {
	switch how {
	case "cancel":
		cancel()
		return []error{context.Canceled}
	case "close":
		check(w, port.Close())
	case "close the runtime":
		check(w, rt.Close())
	default:
		closing, closingAll := inBackground(port.Close), inBackground(rt.Close)
		cancel()
		check(w, outcome(w, closingAll))
		if err := outcome(w, closing); err != nil {
			fails(w, err, rmwshm.ErrClosed)
		}
		return []error{context.Canceled, rmwshm.ErrClosed}
	}
	return []error{rmwshm.ErrClosed}
}

func TestWhatIsClosedRefusesEverything(t *testing.T) {
	eachDaemon(t, func(w *world) {
		for _, oneByOne := range []bool{true, false} {
			w.rt = w.connect()
			publisher, subscriber, client, server := w.publisher(), w.subscriber(), w.client(), w.server()
			waitSet, listener, discovery := must(rmwshm.NewWaitSet(w.rt)), must(rmwshm.NewListener(w.rt)), must(rmwshm.NewDiscovery(w.rt))
			node, gateway := must(rmwshm.NewNode(w.rt, "node")), must(rmwshm.NewInterfacePort(w.rt, rmwshm.DDS))
			w.publish(publisher, 1, 2)
			check(w, must(client.Loan()).Send(w.ctx))
			loan, sample, draft, request := must(publisher.Loan()), must(subscriber.TryTake()), must(client.Loan()), must(server.TryTake())

			all := []io.Closer{publisher, subscriber, client, server, waitSet, listener, discovery, node, gateway}
			for _, closer := range map[bool][]io.Closer{true: all, false: {w.rt}}[oneByOne] {
				check(w, closer.Close())
			}
			errs := []error{
				errorOf(publisher.Loan()), publisher.Publish(new(int64)), publisher.Offer(), publisher.StopOffer(), loan.Publish(), loan.Discard(),
				errorOf(subscriber.TryTake()), subscriber.Subscribe(), subscriber.Unsubscribe(), subscriber.DropQueued(), sample.Release(),
				errorOf(client.Loan()), errorOf(client.TryTake()), client.Connect(), client.Disconnect(), draft.Send(w.ctx),
				errorOf(server.TryTake()), errorOf(server.Loan(request)), server.Fail(w.ctx, request), server.Offer(), request.Release(),
				waitSet.AttachEvent(new(rmwshm.Trigger)), listener.Attach(new(rmwshm.Trigger), func() {}),
				errorOf(discovery.Find(topic)), errorOf(gateway.Next()),
			}
			for _, closer := range all {
				errs = append(errs, closer.Close())
			}
			for i, err := range errs {
				fails(w, fmt.Errorf("call %d: %w", i, err), rmwshm.ErrClosed)
			}
			equal(w, []any{publisher.Subscribers(), subscriber.Queued(), subscriber.Subscribed(), client.Connected()}, []any{0, 0, false, false})
		}
		for _, err := range []error{
			errorOf(rmwshm.NewPublisher[int64](w.rt, topic)), errorOf(rmwshm.NewWaitSet(w.rt)), errorOf(rmwshm.NewListener(w.rt)),
			errorOf(rmwshm.NewDiscovery(w.rt)), errorOf(rmwshm.NewNode(w.rt, "node")), w.rt.Close(), w.rt.Err(),
		} {
			fails(w, err, rmwshm.ErrClosed)
		}
	})
}

func TestALoanKeptPastItsRuntimeHarmsNobody(t *testing.T) {
	ourDaemon(t, func(w *world) {
		rt := w.connect()
		loan := must(must(rmwshm.NewPublisher[[4096]byte](rt, rmwshm.Service{})).Loan())
		check(w, rt.Close())
		runtime.GC()

		publisher, subscriber := must(rmwshm.NewPublisher[[4096]byte](w.rt, topic)), must(rmwshm.NewSubscriber[[4096]byte](w.rt, topic))
		for range scarce { // so one of them has the loan's chunk
			check(w, publisher.Publish(&[4096]byte{1}))
		}
		loan.Value()[0] = 2
		for range scarce {
			equal(w, must(subscriber.TryTake()).Value()[0], 1)
		}
		fails(w, loan.Publish(), rmwshm.ErrClosed)
	})
}

func TestClosingTheRuntimeWhileItIsBusy(t *testing.T) {
	eachDaemon(t, func(w *world) {
		for round := range 20 {
			rt := w.connect()
			publisher, subscriber := must(rmwshm.NewPublisher[int64](rt, topic)), must(rmwshm.NewSubscriber[int64](rt, topic))
			var loops []<-chan error
			for _, step := range []func() error{
				func() error { return publisher.Publish(new(int64)) },
				func() error { return andThen(rmwshm.Sample[int64].Release)(subscriber.Take(w.ctx)) },
				func() error { return andThen((*rmwshm.WaitSet).Close)(rmwshm.NewWaitSet(rt)) },
				func() error { return errorOf(rmwshm.NewNode(rt, "node")) },
			} {
				loops = append(loops, inBackground(func() (err error) {
					for range 200 {
						if err = step(); err != nil {
							break
						}
					}
					return err
				}))
			}
			time.Sleep(time.Duration(round) * 50 * time.Microsecond)
			check(w, rt.Close())
			for _, loop := range loops {
				if err := outcome(w, loop); err != nil {
					fails(w, err, rmwshm.ErrClosed)
				}
			}
		}
	})
}

func andThen[T any](next func(T) error) func(T, error) error {
	return func(value T, err error) error {
		if err != nil {
			return err
		}
		return next(value)
	}
}
