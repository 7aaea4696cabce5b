// Package pool is iceoryx's memory: segments, their pools, and counted references to chunks.
package pool

import (
	"sync/atomic"
	"unsafe"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A Pool is a lock-free stack of equal blocks: chunks, or the records that count their owners.
type Pool struct {
	// At is the pool's offset in the management segment.
	At uint64
	// Memory is where the blocks start.
	Memory layout.Pointer
	// BlockSize counts a chunk's header too.
	BlockSize, Count uint32

	shared *layout.Pool
	links  []uint32
}

const oneTurn = 1 << 32 // of the counter that guards the head against ABA

// Init lays out a pool of free blocks at offset at, with its free list at linksAt.
func Init(management shm.Region, at, linksAt uint64, memory layout.Pointer, blockSize, count uint32) {
	p := shm.At[layout.Pool](management, at)
	p.Memory, p.ChunkSize, p.Count = memory, blockSize, count
	p.ListSize, p.Taken = count, count+1
	p.Links = layout.Pointer{Segment: layout.ManagementID, Offset: linksAt}
	p.LeastFree.Store(count)
	links := shm.Slice[uint32](management, linksAt, uint64(count)+1)
	for i := range links {
		links[i] = uint32(i) + 1
	}
}

// open returns the pool at offset at, or nil if there is none.
func open(management shm.Region, at uint64) *Pool {
	shared := shm.At[layout.Pool](management, at)
	if shared == nil {
		return nil
	}
	p := &Pool{At: at, Memory: shared.Memory, BlockSize: shared.ChunkSize, Count: shared.Count, shared: shared}
	p.links = shm.Slice[uint32](management, shared.Links.Offset, uint64(p.Count))
	if len(p.links) == 0 || p.BlockSize == 0 || p.BlockSize%8 != 0 || shared.Taken != p.Count+1 {
		return nil
	}
	return p
}

// Offset returns where a block lies in its segment.
func (p *Pool) Offset(index uint32) uint64 {
	return p.Memory.Offset + uint64(index)*uint64(p.BlockSize)
}

// Index returns the block that starts at pointer.
func (p *Pool) Index(pointer layout.Pointer) (index uint32, ok bool) {
	distance := pointer.Offset - p.Memory.Offset
	quotient := distance / uint64(p.BlockSize)
	return uint32(quotient), pointer.Segment == p.Memory.Segment && quotient < uint64(p.Count) && quotient*uint64(p.BlockSize) == distance
}

// Get takes a block. It pairs with LoFFLi::pop and MemPool::getChunk.
func (p *Pool) Get() (index uint32, ok bool) {
	for {
		head := p.shared.Head.Load()
		if index = uint32(head); index >= p.Count {
			return 0, false
		}
		next := atomic.LoadUint32(&p.links[index])
		if p.shared.Head.CompareAndSwap(head, (head+oneTurn)&^(oneTurn-1)|uint64(next)) {
			break
		}
	}
	p.links[index] = p.Count + 1
	if free := p.Count - p.shared.Used.Add(1); free < p.shared.LeastFree.Load() {
		p.shared.LeastFree.Store(free)
	}
	return index, true
}

// Put returns a block, unless it is not out. It pairs with LoFFLi::push and MemPool::freeChunk.
func (p *Pool) Put(index uint32) bool {
	if atomic.LoadUint32(&p.links[index]) != p.Count+1 {
		return false
	}
	for {
		head := p.shared.Head.Load()
		p.links[index] = uint32(head)
		if p.shared.Head.CompareAndSwap(head, (head+oneTurn)&^(oneTurn-1)|uint64(index)) {
			break
		}
	}
	p.shared.Used.Add(^uint32(0))
	return true
}

// Line returns the cache line that every Get and Put writes.
func (p *Pool) Line() cpu.Line {
	return cpu.LineOf(p.shared) + cpu.Line(unsafe.Offsetof(p.shared.Head))
}

// top returns the block that Get is likely to take.
func (p *Pool) top() uint32 { return min(uint32(p.shared.Head.Load()), p.Count-1) }

// Usage returns how many blocks are out, and the fewest that were ever free.
func (p *Pool) Usage() (used, leastFree uint32) {
	// The count trails the list, so it may stand a little outside the range.
	used = uint32(max(0, int32(p.shared.Used.Load())))
	return min(used, p.Count), min(p.shared.LeastFree.Load(), p.Count)
}
