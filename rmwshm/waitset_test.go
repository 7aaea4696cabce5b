package rmwshm_test

import (
	"context"
	"testing"
	"time"

	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

func (w *world) reports(set *rmwshm.WaitSet, want ...rmwshm.Source) {
	w.Helper()
	ctx := w.ctx
	if len(want) == 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, 10*time.Millisecond)
		defer cancel()
	}
	got, err := set.Wait(ctx)
	if len(want) == 0 {
		fails(w, err, context.DeadlineExceeded)
	}
	if len(got) != len(want) {
		w.Fatalf("%d sources are ready, want %d (%v)", len(got), len(want), err)
	}
	for i := range got {
		if got[i] != want[i] {
			w.Fatalf("ready source %d is another", i)
		}
	}
}

func TestTriggers(t *testing.T) {
	eachDaemon(t, func(w *world) {
		set, triggers := must(rmwshm.NewWaitSet(w.rt)), make([]rmwshm.Trigger, limits.Notifiers+1)
		triggers[0].Fire() // before it is attached
		for i := range limits.Notifiers {
			check(w, set.AttachEvent(&triggers[i]))
		}
		last, spare := &triggers[limits.Notifiers-1], &triggers[limits.Notifiers]
		fails(w, set.AttachEvent(spare), rmwshm.ErrTooManySources, "256", "use another")
		w.reports(set)

		last.Fire()
		last.Fire()
		triggers[0].Fire()
		w.reports(set, &triggers[0], last)
		w.reports(set)

		waiting := inBackground(func() error { return errorOf(set.Wait(w.ctx)) })
		stillWaiting(w, waiting)
		last.Fire()
		check(w, outcome(w, waiting))

		// Its successor does not inherit what a source had not reported.
		last.Fire()
		set.Detach(last)
		fails(w, set.AttachState(spare), rmwshm.ErrOption, "AttachEvent")
		check(w, set.AttachEvent(spare))
		w.reports(set)
	})
}

func TestASourceHasOneWatcher(t *testing.T) {
	ourDaemon(t, func(w *world) {
		publisher, subscriber, trigger := w.publisher(), w.subscriber(), new(rmwshm.Trigger)
		first, second := must(rmwshm.NewWaitSet(w.rt)), must(rmwshm.NewWaitSet(w.rt))
		for _, source := range []rmwshm.Source{subscriber, trigger} {
			check(w, first.AttachEvent(source))
			fails(w, first.AttachEvent(source), rmwshm.ErrAttached)
			fails(w, second.AttachEvent(source), rmwshm.ErrAttached)
		}
		fails(w, errorOf(subscriber.Take(w.ctx)), rmwshm.ErrAttached, "TryTake")

		check(w, first.Close())
		fails(w, must(rmwshm.NewWaitSet(w.connect())).AttachEvent(subscriber), rmwshm.ErrOption, "another runtime")
		w.publish(publisher, 1)
		check(w, second.AttachEvent(trigger))
		check(w, second.AttachEvent(subscriber))
		w.reports(second, subscriber)

		second.Detach(subscriber)
		w.queued(subscriber, 1)
		taking := inBackground(func() error { return errorOf(subscriber.Take(w.ctx)) })
		stillWaiting(w, taking)
		w.publish(publisher, 2)
		check(w, outcome(w, taking))
		w.reports(second)
	})
}

func TestAClosedSourceLeavesItsWaitSet(t *testing.T) {
	ourDaemon(t, func(w *world) {
		publisher, set := w.publisher(), must(rmwshm.NewWaitSet(w.rt))
		for range limits.Notifiers + 1 {
			subscriber := w.subscriber()
			check(w, set.AttachState(subscriber))
			w.publish(publisher, 1)
			w.reports(set, subscriber)
			check(w, subscriber.Close())
		}
		w.reports(set)
		fails(w, set.AttachState(closed(w.subscriber())), rmwshm.ErrClosed)
	})
}

func closed(s *rmwshm.Subscriber[int64]) *rmwshm.Subscriber[int64] { return must(s, s.Close()) }

func TestWaitSetsUseNoMoreConditionsThanAreOpen(t *testing.T) {
	eachDaemon(t, func(w *world) {
		for range 6 * limits.StockConditions {
			check(w, must(rmwshm.NewWaitSet(w.rt)).Close())
		}
	})
}

func TestListener(t *testing.T) {
	eachDaemon(t, func(w *world) {
		publisher, subscriber, listener := w.publisher(), w.subscriber(), must(rmwshm.NewListener(w.rt))
		fails(w, listener.Attach(subscriber, nil), rmwshm.ErrOption, "nil")
		values := make(chan int64, 1)
		w.publish(publisher, 1)
		check(w, listener.Attach(subscriber, func() {
			for sample, err := subscriber.TryTake(); err == nil; sample, err = subscriber.TryTake() {
				if *sample.Value() == 2 {
					listener.Detach(subscriber)
				}
				values <- *sample.Value()
				must(0, sample.Release())
			}
		}))
		equal(w, <-values, 1)
		w.publish(publisher, 2)
		equal(w, <-values, 2)

		var trigger rmwshm.Trigger
		began, finish := make(chan struct{}), make(chan struct{})
		check(w, listener.Attach(&trigger, func() {
			close(began)
			<-finish
		}))
		trigger.Fire()
		<-began
		w.publish(publisher, 3)
		closing := inBackground(listener.Close)
		stillWaiting(w, closing)
		close(finish)
		check(w, outcome(w, closing))
		w.queued(subscriber, 3)
	})
}
