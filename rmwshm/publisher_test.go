package rmwshm_test

import (
	"context"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

func TestSubscribersReadTheLoanedBytes(t *testing.T) {
	eachDaemon(t, func(w *world) {
		type pose struct {
			Stamp    int64
			Valid    bool
			Position [3]float64
		}
		publisher := must(rmwshm.NewPublisher[pose](w.rt, topic))
		subscriber := must(rmwshm.NewSubscriber[pose](w.rt, topic))
		loan := must(publisher.Loan())
		written := loan.Value()
		*written = pose{7, true, [3]float64{1, 2, 3}}
		check(w, loan.Publish())

		sample := must(subscriber.TryTake())
		if sample.Value() != written {
			w.Error("the sample is a copy")
		}
		equal(w, *sample.Value(), pose{7, true, [3]float64{1, 2, 3}})
		equal(w, sample.Origin(), publisher.ID())
		equal(w, publisher.Service(), subscriber.Service())
	})
}

func TestACopyHasAZeroUserHeader(t *testing.T) {
	ourDaemon(t, func(w *world) {
		publisher, subscriber := w.publisher(rmwshm.UserHeader[uint32]()), w.subscriber()
		loan := must(publisher.Loan())
		*must(rmwshm.View[uint32](loan.UserHeader())) = 9
		check(w, loan.Publish())
		sample := must(subscriber.TryTake())
		equal(w, *must(rmwshm.View[uint32](sample.UserHeader())), 9)
		fails(w, errorOf(rmwshm.View[uint64](sample.UserHeader())), rmwshm.ErrWrongSize, "there are 4", "needs 8")
		fails(w, errorOf(rmwshm.View[uint32](sample.Payload()[1:])), rmwshm.ErrWrongSize, "multiple of 4")
		check(w, sample.Release())

		w.publish(publisher, 1) // in the same chunk
		equal(w, must(subscriber.TryTake()).UserHeader(), []byte{0, 0, 0, 0})
	})
}

func TestLoansThatCannotBeHad(t *testing.T) {
	eachDaemon(t, func(w *world) {
		publisher := must(rmwshm.NewPublisher[rmwshm.Bytes](w.rt, topic))
		fails(w, errorOf(publisher.LoanSize(4097)), rmwshm.ErrNoPool, "4097 bytes", "size 4104", "shmctl plan")
		fails(w, errorOf(publisher.LoanSize(1<<32+8)), rmwshm.ErrNoPool)
		fails(w, errorOf(publisher.LoanSize(-1)), rmwshm.ErrWrongSize)
		fails(w, errorOf(w.publisher().LoanSize(9)), rmwshm.ErrWrongSize, "9 bytes", "Bytes")

		var loans []rmwshm.Loan[rmwshm.Bytes]
		for range scarce {
			loans = append(loans, must(publisher.LoanSize(4096)))
		}
		fails(w, errorOf(publisher.LoanSize(1025)), rmwshm.ErrPoolEmpty, "all 4 chunks of size 4096", "raise the count")
		for len(loans) < limits.LoansPerPublisher {
			loans = append(loans, must(publisher.LoanSize(1)))
		}
		fails(w, errorOf(publisher.LoanSize(1)), rmwshm.ErrTooManyLoans, "8 open", "publish or discard")

		check(w, loans[0].Discard())
		check(w, publisher.PublishBytes(make([]byte, 4096)))
	})
}

func TestALoanOrSampleEndsOnce(t *testing.T) {
	eachDaemon(t, func(w *world) {
		publisher, subscriber := w.publisher(), w.subscriber()
		old := must(publisher.Loan())
		*old.Value() = 1
		check(w, old.Publish())
		first := must(subscriber.TryTake())
		check(w, first.Release())

		// The same chunk and the same places are in use again.
		current := must(publisher.Loan())
		*current.Value() = 2
		for _, end := range []func() error{old.Publish, old.TryPublish, old.Discard, rmwshm.Loan[int64]{}.Publish, rmwshm.Loan[int64]{}.Discard} {
			fails(w, end(), rmwshm.ErrReleased)
		}
		check(w, current.Publish())
		second := must(subscriber.TryTake())
		fails(w, first.Release(), rmwshm.ErrReleased)
		fails(w, rmwshm.Sample[int64]{}.Release(), rmwshm.ErrReleased)

		w.publish(publisher, 3, 4)
		equal(w, *second.Value(), 2)
		check(w, second.Release())
		w.queued(subscriber, 3, 4)
	})
}

func TestTryPublishRefusesTheNewest(t *testing.T) {
	eachDaemon(t, func(w *world) {
		publisher := w.publisher(rmwshm.History(4))
		roomy, tight := w.subscriber(), w.subscriber(rmwshm.QueueCapacity(2))
		try := func(value int64) error {
			loan := must(publisher.Loan())
			*loan.Value() = value
			return loan.TryPublish()
		}
		check(w, try(1))
		check(w, try(2))
		for range 2 * limits.QueueCapacity { // a refusal costs no loan and no place in a queue
			fails(w, try(3), rmwshm.ErrQueueFull)
		}
		w.queued(tight, 1, 2)
		check(w, try(4))
		w.queued(tight, 4)
		w.queued(roomy, 1, 2, 4)
		w.queued(w.subscriber(rmwshm.History(4)), 1, 2, 4)
		equal(w, tight.Lost(), 0)
	})
}

func TestABlockedPublishWaitsOrIsCancelled(t *testing.T) {
	eachDaemon(t, func(w *world) {
		publisher := w.publisher(rmwshm.Backpressure())
		roomy, tight := w.subscriber(), w.subscriber(rmwshm.BlockingQueue(), rmwshm.QueueCapacity(1))
		ctx, cancel := context.WithCancel(w.ctx)
		defer cancel()
		begin := func(value int64) <-chan error {
			loan := must(publisher.Loan())
			*loan.Value() = value
			publishing := inBackground(func() error { return loan.PublishContext(ctx) })
			stillWaiting(w, publishing)
			return publishing
		}
		w.publish(publisher, 1)
		publishing := begin(2)
		equal(w, *must(tight.TryTake()).Value(), 1)
		check(w, outcome(w, publishing))

		publishing = begin(3)
		cancel()
		fails(w, outcome(w, publishing), context.Canceled)
		w.queued(tight, 2)
		w.queued(roomy, 1, 2, 3)
	})
}

func TestCountingSubscribers(t *testing.T) {
	eachDaemon(t, func(w *world) {
		publisher := w.publisher()
		first := w.subscriber()
		waiting := inBackground(func() error { return publisher.WaitForSubscribers(w.ctx, 2) })
		stillWaiting(w, waiting)
		w.subscriber()
		check(w, outcome(w, waiting))
		check(w, first.Close())
		testenv.Eventually(w, "one subscriber to be left", func() bool { return publisher.Subscribers() == 1 })
	})
}

func TestClosingPortsReturnsTheirChunks(t *testing.T) {
	eachDaemon(t, func(w *world) {
		publisher, subscriber := w.publisher(rmwshm.History(2)), w.subscriber()
		w.publish(publisher, 1, 2, 3)
		must(publisher.Loan())
		must(subscriber.TryTake())
		chunks, _ := ipctest.UsedChunks(w)
		equal(w, chunks, 4)
		check(w, publisher.Close())
		check(w, subscriber.Close())
		ipctest.AwaitEmptyPools(w)
	})
}

func TestTheHotPathAllocatesNothing(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	under(t, testenv.Ours, func(w *world) {
		publisher, subscriber := w.publisher(rmwshm.History(2)), w.subscriber(rmwshm.QueueCapacity(1))
		client, server := w.client(), w.server()
		waitSet, watched := must(rmwshm.NewWaitSet(w.rt)), w.subscriber(rmwshm.QueueCapacity(1))
		check(w, waitSet.AttachEvent(watched))
		value := new(int64)
		for name, cycle := range map[string]func(){
			"loan, publish, take and release": func() {
				check(w, must(publisher.Loan()).Publish())
				check(w, must(subscriber.Take(w.ctx)).Release())
			},
			"a copy that overflows the queue": func() { check(w, publisher.Publish(value)) },
			"a discarded loan":                func() { check(w, must(publisher.Loan()).Discard()) },
			"a refusal and an empty queue": func() {
				check(w, publisher.Publish(value))
				fails(w, must(publisher.Loan()).TryPublish(), rmwshm.ErrQueueFull)
				check(w, subscriber.DropQueued())
				fails(w, errorOf(subscriber.TryTake()), rmwshm.ErrNoSample)
			},
			"a wait set": func() {
				check(w, publisher.Publish(value))
				must(waitSet.Wait(w.ctx))
			},
			"a request and its response": func() {
				check(w, must(client.Loan()).Send(w.ctx))
				request := must(server.Take(w.ctx))
				check(w, must(server.Loan(request)).Send(w.ctx))
				check(w, request.Release())
				check(w, must(client.Take(w.ctx)).Release())
			},
		} {
			if allocations := testing.AllocsPerRun(1000, cycle); allocations != 0 {
				w.Errorf("%s allocates %v times", name, allocations)
			}
		}
	})
}
