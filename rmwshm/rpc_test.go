package rmwshm_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

func double(request, response *int64) error {
	if *request < 0 {
		return errors.New("negative")
	}
	*response += 2 * *request // it starts at zero
	return nil
}

func call(ctx context.Context, client *rmwshm.Client[int64, int64], request int64) (int64, error) {
	response, err := client.Call(ctx, &request)
	if err != nil {
		return 0, err
	}
	value := *response.Value()
	return value, response.Release()
}

func TestCallAndServe(t *testing.T) {
	eachDaemon(t, func(w *world) {
		client := w.client()
		early := inBackground(func() error { return errorOf(call(w.ctx, client, 1)) })
		stillWaiting(w, early)
		server := must(rmwshm.NewServer[int64, int64](w.connect(), topic))
		ctx, cancel := context.WithCancel(w.ctx)
		serving := inBackground(func() error { return server.Serve(ctx, double) })
		check(w, outcome(w, early))

		var callers sync.WaitGroup
		for i, c := range []*rmwshm.Client[int64, int64]{client, client, w.client()} {
			callers.Go(func() {
				for request := int64(i); request < 600; request += 3 {
					if response, err := call(w.ctx, c, request); response != 2*request {
						w.Errorf("%d was answered with %d, %v", request, response, err)
					}
				}
			})
		}
		callers.Wait()
		equal(w, server.Clients(), 2)
		fails(w, errorOf(call(w.ctx, client, -1)), rmwshm.ErrServerFailed)

		cancel()
		check(w, outcome(w, serving))
		serving = inBackground(func() error { return server.Serve(w.ctx, double) })
		check(w, server.Close())
		check(w, outcome(w, serving))
	})
}

func TestACallThatIsGivenUp(t *testing.T) {
	ourDaemon(t, func(w *world) {
		client, server := w.client(), w.server()
		ctx, cancel := context.WithCancel(w.ctx)
		calling := inBackground(func() error { return errorOf(call(ctx, client, 1)) })
		late := must(server.Take(w.ctx))
		cancel()
		fails(w, outcome(w, calling), context.Canceled)

		fails(w, errorOf(call(ctx, client, 2)), context.Canceled)
		equal(w, server.Queued(), 0)

		check(w, server.Fail(w.ctx, late))
		go server.Serve(w.ctx, double) //nolint:errcheck // it ends with the runtime
		equal(w, must(call(w.ctx, client, 3)), 6)
	})
}

func TestACallEndsWhenItsServerGoes(t *testing.T) {
	eachDaemon(t, func(w *world) {
		client := w.client()
		for _, answers := range []bool{false, true} {
			rt := w.connect()
			server := must(rmwshm.NewServer[int64, int64](rt, topic))
			calling := inBackground(func() error { return errorOf(call(w.ctx, client, 1)) })
			if request := must(server.Take(w.ctx)); answers {
				check(w, must(server.Loan(request)).Send(w.ctx))
				check(w, rt.Close())
				check(w, outcome(w, calling))
			} else {
				check(w, rt.Close())
				successor := w.connect()
				must(rmwshm.NewServer[int64, int64](successor, topic)) // it never had the request
				fails(w, outcome(w, calling), rmwshm.ErrNotConnected)
				check(w, successor.Close())
			}
		}
	})
}

func TestCallsOfAnotherTypeFailInsteadOfWaiting(t *testing.T) {
	ourDaemon(t, func(w *world) {
		server := w.server()
		confused := must(rmwshm.NewClient[int32, int32](w.rt, topic))
		check(w, must(confused.Loan()).Send(w.ctx))
		fails(w, errorOf(server.TryTake()), rmwshm.ErrWrongSize, "4 bytes")
		fails(w, errorOf(confused.TryTake()), rmwshm.ErrServerFailed, "request 0")

		go server.Serve(w.ctx, double) //nolint:errcheck // it ends with the runtime
		fails(w, errorOf(confused.Call(w.ctx, new(int32))), rmwshm.ErrServerFailed)
		fails(w, errorOf(must(rmwshm.NewClient[int64, int32](w.rt, topic)).Call(w.ctx, new(int64))), rmwshm.ErrWrongSize, "8 bytes")
		equal(w, must(call(w.ctx, w.client(), 2)), 4)
	})
}

func TestLimitsOfRequests(t *testing.T) {
	eachDaemon(t, func(w *world) {
		client, server := w.client(), w.server()
		fails(w, errorOf(rmwshm.NewServer[int64, int64](w.connect(), topic)), rmwshm.ErrRefused, "has a server already")

		var drafts []rmwshm.Draft[int64]
		for id := range int64(limits.OpenRequests) {
			drafts = append(drafts, must(client.Loan()))
			equal(w, drafts[id].ID(), id)
		}
		fails(w, errorOf(client.Loan()), rmwshm.ErrTooManyLoans)
		check(w, drafts[0].Discard())
		check(w, drafts[1].Send(w.ctx))
		fails(w, drafts[1].Send(w.ctx), rmwshm.ErrReleased)
		fails(w, rmwshm.Draft[int64]{}.Send(w.ctx), rmwshm.ErrReleased)

		request := must(server.TryTake())
		response := must(server.Loan(request))
		equal(w, [2]int64{request.ID(), response.ID()}, [2]int64{1, 1})
		check(w, request.Release())
		fails(w, errorOf(server.Loan(request)), rmwshm.ErrReleased)
		fails(w, errorOf(server.Loan(rmwshm.Request[int64]{})), rmwshm.ErrReleased)
		check(w, response.Send(w.ctx))
		equal(w, must(client.TryTake()).ID(), 1)
	})
}

func TestAServerCanBeReplacedAtOnce(t *testing.T) {
	eachDaemon(t, func(w *world) {
		for range 3 {
			check(w, w.server().Close())
		}
	})
}
