// Package cpu is what latency asks of the processor and the scheduler: hints, spins and sleeps.
package cpu

import "unsafe"

// A Line is an address to prefetch. It is never dereferenced, so it may be stale or zero.
type Line uintptr

// LineOf returns the line that holds the start of *p.
func LineOf[T any](p *T) Line { return Line(unsafe.Pointer(p)) }

// Pause eases a spin loop.
func Pause()

// Lines are what an operation is about to touch. Each atomic operation waits for its own cache miss, and
// one costs as much as all the instructions of a publish; fetching the lines first lets the misses overlap.
//
// Fill every field, if need be with the same line: an unmapped one costs a walk of the page tables.
type Lines struct {
	Write [4]Line
	Read  [3]Line
}

// Fetch starts to fetch lines. Another goroutine may be changing them.
//
//go:noescape
func Fetch(lines *Lines)

// Own starts to fetch one line for writing.
func Own(line Line)

// OwnAll is Own for four lines.
func OwnAll(a, b, c, d Line) { Fetch(&Lines{Write: [...]Line{a, b, c, d}, Read: [...]Line{a, a, a}}) }

// Goroutine returns a number that no other running goroutine has.
func Goroutine() uintptr
