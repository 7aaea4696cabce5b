// Package queue is iceoryx's lock-free queue of chunk references, for any number of processes.
//
// The values lie in slots. A push moves a slot from the free ring to the used ring and a pop moves it
// back; in between it belongs to the mover alone. The capacity is the number of slots in circulation.
package queue

import (
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A Queue is a view of a queue in shared memory. One goroutine at a time may change the queue through it.
type Queue struct {
	free, used     ring
	slots          []uint64
	size, capacity *atomic.Uint64
	spares         []uint64
	spareCount     *uint64

	lastSlot, nextFree uint64 // hints
}

// Open returns the queue at the start of r.
func Open(r shm.Region, l *layout.Queue) Queue {
	return Queue{
		free:       openRing(r, l.FreeRing, l.Length),
		used:       openRing(r, l.UsedRing, l.Length),
		slots:      shm.Slice[uint64](r, l.Slots, l.Length),
		size:       shm.At[atomic.Uint64](r, l.Size),
		capacity:   shm.At[atomic.Uint64](r, l.Capacity),
		spares:     shm.Slice[uint64](r, l.Spares.At, l.Length),
		spareCount: r.Word(l.Spares.Count),
	}
}

// Init makes zeroed memory an empty queue.
func (q *Queue) Init(capacity uint64) {
	n := uint64(len(q.slots))
	for slot := range n {
		q.spares[slot] = slot
	}
	q.free.fill()
	*q.spareCount = n - capacity
	q.free.read.Store(n - capacity)
	q.free.write.Store(n)
	q.used.read.Store(n)
	q.used.write.Store(n)
	q.capacity.Store(capacity)
}

// Reserve takes a free slot, which must go to Fill or Unreserve at once.
func (q *Queue) Reserve() (slot uint64, ok bool) { return q.free.pop() }

// Unreserve returns a slot unused.
func (q *Queue) Unreserve(slot uint64) { q.free.push(slot) }

// Evict takes the oldest value out of a queue that holds at least length, and reserves its slot. It
// pairs with IndexQueue::popIfSizeIsAtLeast.
func (q *Queue) Evict(length uint64) (slot, value uint64, ok bool) {
	write, read := q.used.write.Load(), q.used.read.Load()
	slot, ok = q.used.peek(read)
	if !ok || int64(write-read) < int64(length) || !q.used.read.CompareAndSwap(read, read+1) {
		return 0, 0, false
	}
	q.count(-1)
	return slot, atomic.LoadUint64(&q.slots[slot]), true
}

// Fill appends value in a reserved slot. It fails only on a queue that was scribbled on.
func (q *Queue) Fill(slot, value uint64) bool {
	q.slots[slot], q.lastSlot = value, slot
	q.count(+1)
	return q.used.push(slot)
}

// Pop takes the oldest value. It pairs with LockFreeQueue::pop.
func (q *Queue) Pop() (value uint64, ok bool) {
	slot, ok := q.used.pop()
	if !ok {
		return 0, false
	}
	q.count(-1)
	value, q.lastSlot = atomic.LoadUint64(&q.slots[slot]), slot
	q.free.pushLazily(slot, &q.nextFree)
	return value, true
}

// Empty reports whether there is nothing to pop. It writes nothing, so it suits a spin loop.
func (q *Queue) Empty() bool {
	for {
		read := q.used.read.Load()
		if _, filled := q.used.peek(read); filled || read == q.used.read.Load() {
			return !filled
		}
	}
}

// Len returns about how many values are queued.
func (q *Queue) Len() uint64 { return q.used.length() }

// Capacity returns the length at which a push evicts.
func (q *Queue) Capacity() uint64 { return q.capacity.Load() }

// Removed returns how many values have ever been popped or evicted.
func (q *Queue) Removed() uint64 { return q.used.read.Load() - uint64(len(q.slots)) }

// Values calls yield for the queued values, oldest first, without taking them.
func (q *Queue) Values(yield func(uint64) bool) {
	read := q.used.read.Load()
	for i := range uint64(len(q.slots)) {
		slot, filled := q.used.peek(read + i)
		if !filled || !yield(atomic.LoadUint64(&q.slots[slot])) {
			return
		}
	}
}

// count keeps the size. Nothing reads it, but it is all that orders a stock peer's access to a slot, so it
// matters where the processor does not keep stores in order.
func (q *Queue) count(change int64) {
	if !cpu.StoresInOrder {
		q.size.Add(uint64(change))
	}
}

// PushLines returns what the next push will write and read, except the cell that a reader polls.
func (q *Queue) PushLines() (slot, freeCell, usedEnd cpu.Line) {
	return q.slotLine(), q.free.line(q.free.read.Load()), cpu.LineOf(q.used.write)
}

// PollLine returns the cell that a reader polls for the next push. Fetch it only just before pushing, or
// the reader takes it back.
func (q *Queue) PollLine() cpu.Line { return q.used.line(q.used.write.Load()) }

// PopLines returns what the next pop will read and write.
func (q *Queue) PopLines() (slot, usedEnd, freeCell cpu.Line) {
	return q.slotLine(), cpu.LineOf(q.used.read), q.free.line(q.nextFree)
}

// slotLine guesses the line of the next slot. They circulate in order, the spares left out.
func (q *Queue) slotLine() cpu.Line {
	next := q.lastSlot + 1
	if n := uint64(len(q.slots)); next == n {
		next -= q.capacity.Load()
	}
	return cpu.LineOf(&q.slots[0]) + cpu.Line(8*next)
}
