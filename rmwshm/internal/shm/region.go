// Package shm maps shared files and gives checked, typed access to their bytes.
package shm

import (
	"sync/atomic"
	"unsafe"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
)

// A Region is mapped memory that starts at a multiple of 8.
type Region []byte

// Part returns size bytes at offset, or nil if they are outside r or start at no multiple of 8.
// Every offset that comes from another process goes through Part, At or Slice.
func (r Region) Part(offset, size uint64) Region {
	if offset%8 != 0 || offset > uint64(len(r)) || size > uint64(len(r))-offset {
		return nil
	}
	return r[offset : offset+size : offset+size]
}

// At returns the T at offset, or nil if it is outside r or misaligned. T must hold no pointer.
func At[T any](r Region, offset uint64) *T {
	var t T
	if offset%uint64(unsafe.Alignof(t)) != 0 || offset >= uint64(len(r)) || uint64(unsafe.Sizeof(t)) > uint64(len(r))-offset {
		return nil
	}
	return (*T)(unsafe.Pointer(&r[offset]))
}

// Slice is At for count values in a row.
func Slice[T any](r Region, offset, count uint64) []T {
	first := At[T](r, offset)
	if first == nil || count > (uint64(len(r))-offset)/uint64(unsafe.Sizeof(*first)) {
		return nil
	}
	return unsafe.Slice(first, count)
}

// Word returns the 64-bit word at an offset from the layout.
func (r Region) Word(offset uint64) *uint64 { return At[uint64](r, offset) }

// Text reads a string, cutting a length that exceeds its capacity.
func (r Region) Text(t layout.Text) string {
	return string(r[t.At : t.At+min(*r.Word(t.Length), t.Capacity)])
}

// SetText writes as much of s as fits.
func (r Region) SetText(t layout.Text, s string) {
	n := uint64(copy(r[t.At:t.At+t.Capacity], s))
	r[t.At+n] = 0
	*r.Word(t.Length) = n
}

// Len reads a vector's length, cutting one that exceeds its capacity.
func (r Region) Len(v layout.Vector) uint64 {
	return min(atomic.LoadUint64(r.Word(v.Count)), v.Capacity)
}

// Element returns the bytes of a vector's element i.
func (r Region) Element(v layout.Vector, i uint64) Region { return r[v.Element(i):v.Element(i+1)] }

// Append adds a zeroed element to a vector that no other process reads yet. It returns nil when the
// vector is full.
func (r Region) Append(v layout.Vector) Region {
	n := r.Len(v)
	if n == v.Capacity {
		return nil
	}
	*r.Word(v.Count) = n + 1
	element := r.Element(v, n)
	clear(element)
	return element
}

// A Flag is a C++ atomic<bool>. Go has no byte atomics, so it works on the word around the byte.
type Flag struct {
	word *atomic.Uint32
	bit  uint32
}

// Flag returns the flag at an offset from the layout.
func (r Region) Flag(offset uint64) Flag {
	return Flag{At[atomic.Uint32](r, offset&^3), 1 << (8 * (offset & 3))}
}

// Get reads the flag.
func (f Flag) Get() bool { return f.word.Load()&f.bit != 0 }

// Set writes the flag.
func (f Flag) Set(on bool) {
	if on {
		f.word.Or(f.bit)
	} else {
		f.word.And(^f.bit)
	}
}

// OffsetOf returns where a part of r starts.
func (r Region) OffsetOf(part []byte) uint64 {
	return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(part))) - uintptr(unsafe.Pointer(unsafe.SliceData(r))))
}
