package queue

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/plain"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// newQueue returns a function that opens views of one queue with length slots.
func newQueue(t rapid.TB, length int, capacity uint64) (open func() *Queue, free func()) {
	build := limits.Default()
	build.QueueCapacity = length
	l, err := layout.New(build, runtime.GOARCH)
	if err != nil {
		t.Fatal(err)
	}
	memory, err := unix.Mmap(-1, 0, int(l.Subscriber.Size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	open = func() *Queue { return new(Open(memory, &l.Subscriber.Receiver.Queue)) }
	open().Init(capacity)
	return open, func() { _ = unix.Munmap(memory) }
}

// push is stock's, except that it gives up where stock would spin.
func push(q *Queue, value uint64) (evicted []uint64, ok bool) {
	slot, ok := q.Reserve()
	if !ok {
		var oldest uint64
		if slot, oldest, ok = q.Evict(q.Capacity()); !ok {
			return nil, false
		}
		evicted = []uint64{oldest}
	}
	return evicted, q.Fill(slot, value)
}

func TestQueueBehavesLikeASlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(1, 12).Draw(t, "length")
		capacity := rapid.IntRange(1, length).Draw(t, "capacity")
		open, free := newQueue(t, length, uint64(capacity))
		defer free()
		views := rapid.SampledFrom([]*Queue{open(), open()})
		var model []uint64
		var pushed uint64
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				pushed++
				model = append(model, pushed)
				want := model[:len(model)-min(len(model), capacity)]
				model = model[len(want):]
				if evicted, ok := push(views.Draw(t, "view"), pushed); !ok || !slices.Equal(evicted, want) {
					t.Fatalf("push evicted %v (%v), want %v", evicted, ok, want)
				}
			},
			"pop": func(t *rapid.T) {
				value, ok := views.Draw(t, "view").Pop()
				if ok != (len(model) > 0) || ok && value != model[0] {
					t.Fatalf("pop gave %d (%v) from %v", value, ok, model)
				}
				model = model[min(1, len(model)):]
			},
			"change of mind": func(t *rapid.T) {
				q := views.Draw(t, "view")
				if slot, ok := q.Reserve(); ok {
					q.Unreserve(slot)
				}
			},
			"crash and repair": func(t *rapid.T) {
				q := open()
				slot, taken := q.Reserve()
				repair := StartRepair(q, uint64(capacity))
				if taken && rapid.Bool().Draw(t, "false alarm") {
					q.Unreserve(slot)
				}
				if !repair.Look() {
					repair.DeclareLost()
				}
				if !repair.Finish() {
					t.Fatal("the repair did not finish")
				}
			},
			"": func(t *rapid.T) {
				q := open()
				if got := slices.Collect(q.Values); !slices.Equal(got, model) || q.Len() != uint64(len(model)) ||
					q.Empty() != (len(model) == 0) || q.Removed() != pushed-uint64(len(model)) {
					t.Fatalf("the queue shows %v, length %d, %d removed; want %v of %d", got, q.Len(), q.Removed(), model, pushed)
				}
			},
		})
	})
}

func TestEveryValueComesOutOnceUnderContention(t *testing.T) {
	const producers, each = 3, 50000
	for _, capacity := range []uint64{1, 5, 16} {
		open, free := newQueue(t, 16, capacity)
		var out [producers * each]atomic.Int32
		var producing sync.WaitGroup
		var done atomic.Int32
		for p := range uint64(producers) {
			producing.Go(func() {
				defer done.Add(1)
				for q, value := open(), p*each; value < (p+1)*each; {
					evicted, ok := push(q, value)
					if !ok {
						runtime.Gosched()
						continue
					}
					for _, value := range evicted {
						out[value].Add(1)
					}
					value++
				}
			})
		}
		var next [producers]uint64
		for q := open(); done.Load() < producers || !q.Empty(); {
			value, ok := q.Pop()
			if !ok {
				runtime.Gosched()
				continue
			}
			if out[value].Add(1); value < next[value/each] {
				t.Fatalf("capacity %d: %d came after %d", capacity, value, next[value/each]-1)
			}
			next[value/each] = value + 1
		}
		producing.Wait()
		for value := range out {
			if n := out[value].Load(); n != 1 {
				t.Fatalf("capacity %d: %d came out %d times", capacity, value, n)
			}
		}
		free()
	}
}

func TestOperationsEndOnAnyContents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		open, free := newQueue(t, 4, 2)
		defer free()
		q := open()
		words := []*atomic.Uint64{q.free.read, q.free.write, q.used.read, q.used.write, q.capacity}
		for i := range q.slots {
			words = append(words, shm.At[atomic.Uint64](plain.Bytes(&q.free.cells[i]), 0), shm.At[atomic.Uint64](plain.Bytes(&q.used.cells[i]), 0))
		}
		for range rapid.IntRange(1, 13).Draw(t, "scribbles") {
			rapid.SampledFrom(words).Draw(t, "word").Store(rapid.Uint64().Draw(t, "value"))
		}
		push(q, 1)
		q.Pop()
		StartRepair(q, 2).Finish()
		if n := len(slices.Collect(q.Values)); n > 4 || q.Len() > 4 {
			t.Fatalf("a queue of 4 shows %d values and a length of %d", n, q.Len())
		}
	})
}
