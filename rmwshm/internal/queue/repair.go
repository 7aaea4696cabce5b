package queue

import "sync/atomic"

// A Repair restores the slot that a process took with it by dying between the two rings. Without it,
// a stock publisher spins for ever once the queue is full.
//
// A missing slot may just as well be in a live thread's hands, and putting that one back would hand
// out a chunk twice. So Start only takes steps that are safe on a false alarm, and the slots that
// never show up are declared lost later. Only the daemon repairs, and so owns the spare slots.
type Repair struct {
	q                  *Queue
	capacity           uint64
	freeFrom, usedFrom uint64
	seen               []bool
	found              uint64
}

// StartRepair makes sure that pushes to q can end. The queue should have capacity slots.
func StartRepair(q *Queue, capacity uint64) *Repair {
	q.free.catchUp()
	q.used.catchUp()
	r := &Repair{
		q: q, capacity: capacity, seen: make([]bool, len(q.slots)),
		freeFrom: q.free.read.Load(), usedFrom: q.used.read.Load(),
	}
	r.Look() // a slot on the move can slip past one look
	for r.Look(); r.found < capacity && r.issue(); {
		r.Look()
	}
	q.capacity.Store(min(capacity, r.found))
	return r
}

// Look notes the slots that have been in a ring since the start, and reports whether that is all.
func (r *Repair) Look() bool {
	r.lookAt(&r.q.free, r.freeFrom)
	r.lookAt(&r.q.used, r.usedFrom)
	return r.found >= r.issued()
}

func (r *Repair) lookAt(ring *ring, from uint64) {
	n := uint64(len(ring.cells))
	for i := range n {
		cell := atomic.LoadUint64(&ring.cells[i])
		if slot := cell % n; cell-slot+i >= from && !r.seen[slot] {
			r.seen[slot] = true
			r.found++
		}
	}
}

// DeclareLost makes spares of the slots that no Look has seen.
func (r *Repair) DeclareLost() {
	*r.q.spareCount = 0
	for slot, seen := range r.seen {
		if !seen {
			r.retire(uint64(slot))
		}
	}
}

// Finish brings the number of slots back to the capacity, once every slot is accounted for. It reports
// false while a surplus slot is in use.
func (r *Repair) Finish() bool {
	for r.issued() < r.capacity {
		if !r.issue() {
			break
		}
	}
	r.q.capacity.Store(r.capacity)
	for r.issued() > r.capacity {
		slot, ok := r.q.Reserve()
		if !ok {
			return false
		}
		r.retire(slot)
	}
	return true
}

func (r *Repair) issued() uint64 {
	n := uint64(len(r.q.spares))
	return n - min(*r.q.spareCount, n)
}

func (r *Repair) issue() bool {
	count := min(*r.q.spareCount, uint64(len(r.q.spares)))
	if count == 0 {
		return false
	}
	*r.q.spareCount = count - 1
	return r.q.free.push(r.q.spares[count-1] % uint64(len(r.q.slots)))
}

func (r *Repair) retire(slot uint64) {
	if count := *r.q.spareCount; count < uint64(len(r.q.spares)) {
		r.q.spares[count] = slot
		*r.q.spareCount = count + 1
	}
}
