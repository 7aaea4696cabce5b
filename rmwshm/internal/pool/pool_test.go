package pool

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

func mapped(t *testing.T, size int) shm.Region {
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	return memory
}

func newPool(memory shm.Region, count uint32) *Pool {
	clear(memory)
	Init(memory, 0, layout.PoolSize, layout.Pointer{Segment: 2, Offset: 64}, 48, count)
	return open(memory, 0)
}

func TestPoolBehavesLikeASet(t *testing.T) {
	memory := mapped(t, 4096)
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.Uint32Range(1, 10).Draw(t, "count")
		p, out, peak := newPool(memory, count), map[uint32]bool{}, 0
		t.Repeat(map[string]func(*rapid.T){
			"get": func(t *rapid.T) {
				index, ok := p.Get()
				if ok != (len(out) < int(count)) || ok && out[index] {
					t.Fatalf("got %d (%v) with %v out", index, ok, slices.Sorted(maps.Keys(out)))
				}
				if ok {
					out[index] = true
					peak = max(peak, len(out))
				}
			},
			"put": func(t *rapid.T) {
				index := rapid.Uint32Range(0, count-1).Draw(t, "index")
				if p.Put(index) != out[index] {
					t.Fatalf("putting %d back, which is out: %v", index, out[index])
				}
				delete(out, index)
			},
			"": func(t *rapid.T) {
				census, ok := p.Census()
				for index, free := range census.Free {
					ok = ok && free != out[uint32(index)]
				}
				if used, leastFree := p.Usage(); !ok || census.Drift != 0 || int(used) != len(out) || int(leastFree) != int(count)-peak {
					t.Fatalf("census %+v, %d used, %d least free; want %v out and a peak of %d", census, used, leastFree, out, peak)
				}
			},
		})
	})
}

// The audit's safety rests on the second check: a block that is free throughout is never taken for lost.
func TestNoBlockHasTwoOwnersAndTheCensusMissesNone(t *testing.T) {
	const workers, count = 4, 64
	p := newPool(mapped(t, 4096), count)
	var owners [count]atomic.Int32
	var working sync.WaitGroup
	var done atomic.Int32
	for range workers {
		working.Go(func() {
			defer done.Add(1)
			for range 200000 {
				index, ok := p.Get()
				if !ok || owners[index].Add(1) != 1 || owners[index].Add(-1) != 0 || !p.Put(index) {
					t.Errorf("block %d (%v) had another owner", index, ok)
					return
				}
			}
		})
	}
	for done.Load() < workers && !t.Failed() {
		// The list is a stack, so the workers never get below its top.
		if census, ok := p.Census(); ok && slices.Contains(census.Free[workers:], false) {
			t.Errorf("the census missed a free block: %v", census.Free)
		}
	}
	working.Wait()
}

func TestEveryShapeFitsItsOverhead(t *testing.T) {
	memory := mapped(t, 1<<16)
	rapid.Check(t, func(t *rapid.T) {
		shape := Shape{Alignment: 1 << rapid.IntRange(0, 12).Draw(t, "alignment"), UserHeaderSize: rapid.Uint32Range(0, 100).Draw(t, "header")}
		at, size := 8*rapid.Uint64Range(0, 1000).Draw(t, "place"), rapid.Uint32Range(1, 1000).Draw(t, "size")
		chunk := Format(shm.At[layout.ChunkHeader](memory, at), uint32(shape.Overhead())+size, shape, size, 7)
		start := memory.OffsetOf(chunk.Payload())
		if start%uint64(shape.Alignment) != 0 || start-at > shape.Overhead() || len(chunk.Payload()) != int(size) ||
			len(chunk.UserHeader()) != int(shape.UserHeaderSize) || start < at+limits.ChunkHeaderSize+uint64(shape.UserHeaderSize) {
			t.Fatalf("the payload is at %d of a chunk at %d with an overhead of %d", start, at, shape.Overhead())
		}
		if back := *shm.At[uint32](memory, start-backOffsetSize); uint64(back) != start-at {
			t.Fatalf("the back offset is %d, want %d", back, start-at)
		}
	})
}
