package queue

import (
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A ring is a concurrent::IndexQueue: a lock-free queue of slot numbers that cannot overflow.
//
// With n cells, a position is cycle*n + cell and a cell holds cycle*n + slot. A cell is filled for a
// position when their cycles agree.
type ring struct {
	cells []uint64 // accessed atomically
	// Two pointers, because the nil check of one to both would touch the other core's cache line.
	read, write *atomic.Uint64
}

func openRing(r shm.Region, at, length uint64) ring {
	ends := shm.At[layout.Positions](r, at+8*length)
	return ring{shm.Slice[uint64](r, at, length), &ends.Read, &ends.Write}
}

// fill puts every slot in the ring's first cycle. Nobody else may be using it.
func (r *ring) fill() {
	for slot := range r.cells {
		r.cells[slot] = uint64(slot)
	}
}

// locate returns the cell of a position and the first position of its cycle.
func (r *ring) locate(position uint64) (cell *uint64, cycle uint64) {
	n := uint64(len(r.cells))
	i := position & (n - 1)
	if n&(n-1) != 0 {
		i = position % n
	}
	return &r.cells[i], position - i
}

// peek returns the slot at a position, if its cell is filled.
func (r *ring) peek(position uint64) (slot uint64, filled bool) {
	cell, cycle := r.locate(position)
	slot = atomic.LoadUint64(cell) - cycle
	return slot, slot < uint64(len(r.cells))
}

// pop pairs with IndexQueue::pop.
func (r *ring) pop() (slot uint64, ok bool) {
	for read := r.read.Load(); ; {
		slot, ok = r.peek(read)
		if ok && r.read.CompareAndSwap(read, read+1) {
			return slot, true
		}
		now := r.read.Load()
		if now == read { // empty, or scribbled on
			return 0, false
		}
		read = now
	}
}

// push pairs with IndexQueue::push. It fails only on a ring that was scribbled on.
func (r *ring) push(slot uint64) bool {
	n := uint64(len(r.cells))
	for {
		write := r.write.Load()
		cell, cycle := r.locate(write)
		switch old := atomic.LoadUint64(cell); {
		case old-(cycle-n) < n:
			if atomic.CompareAndSwapUint64(cell, old, cycle+slot) {
				r.write.CompareAndSwap(write, write+1)
				return true
			}
		case old-cycle < n: // filled by a pusher that has not moved the position yet
			r.write.CompareAndSwap(write, write+1)
		case r.write.Load() == write:
			return false
		}
	}
}

// pushLazily is push for a ring that others seldom push to and whose length nobody asks. It works from a
// private position and moves the shared one only twice a cycle; other pushers catch up cell by cell.
func (r *ring) pushLazily(slot uint64, next *uint64) {
	n := uint64(len(r.cells))
	cell, cycle := r.locate(*next)
	if old := atomic.LoadUint64(cell); old-(cycle-n) >= n || !atomic.CompareAndSwapUint64(cell, old, cycle+slot) {
		r.push(slot)
		*next = r.write.Load()
		return
	}
	if *next++; *next-cycle == n || *next-cycle == n/2 {
		for write := r.write.Load(); write < *next && !r.write.CompareAndSwap(write, *next); {
			write = r.write.Load()
		}
	}
}

// line returns the cache line of a position's cell.
func (r *ring) line(position uint64) cpu.Line {
	cell, _ := r.locate(position)
	return cpu.LineOf(cell)
}

// catchUp moves the write position past a cell whose pusher stopped before doing so.
func (r *ring) catchUp() {
	write := r.write.Load()
	if _, filled := r.peek(write); filled {
		r.write.CompareAndSwap(write, write+1)
	}
}

// length may be too small, but never too large.
func (r *ring) length() uint64 {
	write := r.write.Load()
	return min(uint64(max(0, int64(write-r.read.Load()))), uint64(len(r.cells)))
}
