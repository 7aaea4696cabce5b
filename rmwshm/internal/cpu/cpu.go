// Package cpu gives the processor the hints that Go has no words for. None changes a result.
package cpu

import "unsafe"

// A Line is an address to prefetch. It is never dereferenced, so it may be stale or zero.
type Line uintptr

// LineOf returns the line that holds the start of *p.
func LineOf[T any](p *T) Line { return Line(unsafe.Pointer(p)) }

// Pause eases a spin loop.
func Pause()

// Own starts to fetch lines for writing. Atomic operations wait for one miss after another; this
// lets the misses overlap.
func Own(a, b, c, d Line)

// Read starts to fetch lines for reading.
func Read(a, b, c, d Line)
