package rmwshm_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

func TestLostSamplesAreCounted(t *testing.T) {
	eachDaemon(t, func(w *world) {
		publisher, subscriber := w.publisher(), w.subscriber(rmwshm.QueueCapacity(3))
		w.publish(publisher, 1, 2, 3, 4, 5)
		equal(w, subscriber.Queued(), 3)
		equal(w, subscriber.Lost(), 2)
		equal(w, must(subscriber.TryTake()).Sequence(), 2)
		check(w, subscriber.DropQueued())
		w.publish(publisher, 6, 7, 8, 9)
		w.queued(subscriber, 7, 8, 9)
		equal(w, subscriber.Lost(), 3)
	})
}

func TestHoldingTooManyLosesNothing(t *testing.T) {
	eachDaemon(t, func(w *world) {
		publisher, subscriber := w.publisher(), w.subscriber()
		var held []rmwshm.Sample[int64]
		for range limits.QueueCapacity + 1 {
			w.publish(publisher, 1)
			held = append(held, must(subscriber.TryTake()))
		}
		w.publish(publisher, 2)
		fails(w, errorOf(subscriber.TryTake()), rmwshm.ErrTooManyHeld, "release one")
		fails(w, errorOf(subscriber.Take(w.ctx)), rmwshm.ErrTooManyHeld)
		check(w, held[5].Release())
		w.queued(subscriber, 2)
	})
}

func TestASampleOfAnotherSizeIsDropped(t *testing.T) {
	ourDaemon(t, func(w *world) {
		subscriber := w.subscriber()
		check(w, must(rmwshm.NewPublisher[rmwshm.Bytes](w.rt, topic)).PublishBytes([]byte("abc")))
		w.publish(w.publisher(), 1)
		fails(w, errorOf(subscriber.TryTake()), rmwshm.ErrWrongSize, "test/a/b", "3 bytes", "type has 8")
		w.queued(subscriber, 1)
	})
}

func TestSubscribingAgainStartsAfresh(t *testing.T) {
	eachDaemon(t, func(w *world) {
		publisher, subscriber := w.publisher(rmwshm.History(1)), w.subscriber(rmwshm.History(1))
		w.publish(publisher, 1)
		check(w, subscriber.Unsubscribe())
		testenv.Eventually(w, "the subscriber to go", func() bool { return !subscriber.Subscribed() && publisher.Subscribers() == 0 })
		w.publish(publisher, 2, 3)
		check(w, subscriber.Subscribe())
		equal(w, *must(subscriber.Take(w.ctx)).Value(), 3)
	})
}

func TestSamplesReleasesEachAndEnds(t *testing.T) {
	ourDaemon(t, func(w *world) {
		publisher, subscriber := w.publisher(), w.subscriber()
		w.publish(publisher, 1)
		check(w, must(rmwshm.NewPublisher[int8](w.rt, topic)).Publish(new(int8)))
		w.publish(publisher, 2, 3, 4, 5)

		var seen []rmwshm.Sample[int64]
		var misfits int
		ctx, cancel := context.WithCancel(w.ctx)
		defer cancel()
		for stopAt, stop := range []func() (goOn bool){
			func() bool { return false },
			func() bool { cancel(); return true },
		} {
			for sample, err := range subscriber.Samples(ctx) {
				if errors.Is(err, rmwshm.ErrWrongSize) {
					misfits++
					continue
				}
				seen = append(seen, sample)
				equal(w, *sample.Value(), int64(len(seen)))
				if len(seen) == 2+stopAt && !stop() {
					break
				}
			}
		}
		equal(w, [2]int{len(seen), misfits}, [2]int{3, 1})
		for _, sample := range seen {
			fails(w, sample.Release(), rmwshm.ErrReleased)
		}
		for sample, err := range subscriber.Samples(w.ctx) {
			check(w, err)
			equal(w, *sample.Value(), 4)
			check(w, subscriber.Close())
		}
	})
}

func TestGoroutinesShareAPort(t *testing.T) {
	eachDaemon(t, func(w *world) {
		const goroutines, each = 4, 500
		publisher := w.publisher(rmwshm.Backpressure())
		subscriber := must(rmwshm.NewSubscriber[int64](w.connect(), topic, rmwshm.BlockingQueue(), rmwshm.QueueCapacity(8)))
		var taken [goroutines][]int64
		var all sync.WaitGroup
		for g := range int64(goroutines) {
			all.Go(func() {
				for i := range int64(each) {
					must(0, publisher.Publish(new(g*each+i)))
				}
			})
			all.Go(func() {
				for range each {
					sample := must(subscriber.Take(w.ctx))
					taken[g] = append(taken[g], *sample.Value())
					must(0, sample.Release())
				}
			})
		}
		all.Wait()
		for i, value := range slices.Sorted(slices.Values(slices.Concat(taken[:]...))) {
			equal(w, value, int64(i))
		}
	})
}

func TestASampleThatIsMisalignedForItsType(t *testing.T) {
	ourDaemon(t, func(w *world) {
		subscriber := w.subscriber()
		stock := testenv.Start(w, testenv.Peer(w, "puppet"), "stock")
		for _, alignment := range []int{4, 8} {
			stock.Say("publisher p topic=%s header=8 alignment=%d\nsend p value=%[2]d", topic, alignment)
		}
		equal(w, stock.Wait(), 0)
		fails(w, errorOf(subscriber.TryTake()), rmwshm.ErrWrongSize, "multiple of 8", "alignment")
		w.queued(subscriber, 8)
	})
}

func TestADamagedChunkIsDropped(t *testing.T) {
	eachDaemon(t, func(w *world) {
		publisher, subscriber := w.publisher(), w.subscriber()
		w.publish(publisher, 1)
		segment := must(os.OpenFile("/dev/shm/root", os.O_WRONLY, 0))
		defer segment.Close()
		must(segment.Write(bytes.Repeat([]byte{0xFF}, int(must(segment.Stat()).Size()))))
		w.publish(publisher, 2)
		fails(w, errorOf(subscriber.TryTake()), rmwshm.ErrCorrupt)
		w.queued(subscriber, 2)
	})
}
