package futex

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestMutexExcludesAndWakes(t *testing.T) {
	const workers, each = 6, 20000
	var m Mutex
	var count int // the race detector watches it
	var working sync.WaitGroup
	for w := range uint64(workers) {
		working.Go(func() {
			// Half of them give up at once, and must not swallow a wake-up that the others need.
			for patience, done := time.Duration(w%2)*time.Hour, 0; done < each; {
				if m.Lock(TagOf(w), patience) {
					count++
					done++
					m.Unlock()
				}
			}
		})
	}
	working.Wait()
	if count != workers*each {
		t.Errorf("counted %d, want %d", count, workers*each)
	}
}

func TestBreakFreesADeadHoldersMutex(t *testing.T) {
	var m Mutex
	m.Lock(TagOf(5), 0)
	if holder, held := m.Holder(); !held || holder != (Holder{Tag: TagOf(5)}) || m.Lock(DaemonTag, time.Millisecond) {
		t.Fatalf("the holder is %v (%v), or the mutex was taken twice", holder, held)
	}
	got := make(chan bool)
	go func() { got <- m.Lock(TagOf(6), time.Minute) }()
	m.Break()
	if !<-got {
		t.Error("the waiter did not get the mutex")
	}
}

func TestSemaphoreLosesNoWakeUp(t *testing.T) {
	for _, stay := range []Stay{Brief, Long} {
		var bells [2]Semaphore
		var ball atomic.Int32
		var playing sync.WaitGroup
		for side := range int32(2) {
			playing.Go(func() {
				for turn := side; turn < 4000; turn += 2 {
					for bells[side].Drain(); ball.Load() != turn; bells[side].Drain() {
						bells[side].Wait(Forever, stay)
					}
					ball.Add(1)
					bells[1-side].Post()
				}
			})
		}
		playing.Wait()
		if waiters := (bells[0].State.Load() | bells[1].State.Load()) / oneWaiter; waiters != 0 {
			t.Errorf("%d waiters are still counted", waiters)
		}
	}
}

func TestRelieveKeepsOnePost(t *testing.T) {
	var s Semaphore
	s.State.Store(2*oneWaiter + 1<<30)
	if s.Relieve(); s.State.Load() != 2*oneWaiter+1 {
		t.Errorf("the state is %#x", s.State.Load())
	}
}
