package cdr

import (
	"encoding/binary"
	"fmt"
	"math"
	"unicode/utf16"

	"github.com/shmctl/shmctl/ddsbridge/internal/memory"
)

// An Encoder writes values one after another. Past the end of its buffer it only counts, so one
// generated method both measures and writes a message.
type Encoder struct {
	body   []byte
	offset int
	err    error
}

// next returns room for size bytes at a multiple of align, or nil past the end of the buffer.
func (e *Encoder) next(align, size int) []byte {
	from := e.offset
	start := (from + align - 1) &^ (align - 1)
	e.offset = start + size
	if e.offset > len(e.body) {
		return nil
	}
	// Chunks are reused, and padding must not leak what was in them.
	for ; from != start; from++ {
		e.body[from] = 0
	}
	return e.body[start:e.offset]
}

// Bound fails the encoding if a string or a sequence is longer than its definition allows.
func (e *Encoder) Bound(field string, length, bound int) {
	if length > bound && e.err == nil {
		e.err = fmt.Errorf("%w: %s has length %d, and its bound is %d", ErrTooLong, field, length, bound)
	}
}

// Bool writes a bool.
func (e *Encoder) Bool(v bool) {
	var b uint8
	if v {
		b = 1
	}
	e.Uint8(b)
}

// Uint8 writes a uint8, a byte or a char.
func (e *Encoder) Uint8(v uint8) {
	if e.offset < len(e.body) {
		e.body[e.offset] = v
	}
	e.offset++
}

// Uint16 writes a uint16 or a wchar.
func (e *Encoder) Uint16(v uint16) {
	if b := e.next(2, 2); b != nil {
		binary.NativeEndian.PutUint16(b, v)
	}
}

// Uint32 writes a uint32.
func (e *Encoder) Uint32(v uint32) {
	if b := e.next(4, 4); b != nil {
		binary.NativeEndian.PutUint32(b, v)
	}
}

// Uint64 writes a uint64.
func (e *Encoder) Uint64(v uint64) {
	if b := e.next(8, 8); b != nil {
		binary.NativeEndian.PutUint64(b, v)
	}
}

// Int8 writes an int8.
func (e *Encoder) Int8(v int8) { e.Uint8(uint8(v)) }

// Int16 writes an int16.
func (e *Encoder) Int16(v int16) { e.Uint16(uint16(v)) }

// Int32 writes an int32.
func (e *Encoder) Int32(v int32) { e.Uint32(uint32(v)) }

// Int64 writes an int64.
func (e *Encoder) Int64(v int64) { e.Uint64(uint64(v)) }

// Float32 writes a float32.
func (e *Encoder) Float32(v float32) { e.Uint32(math.Float32bits(v)) }

// Float64 writes a float64.
func (e *Encoder) Float64(v float64) { e.Uint64(math.Float64bits(v)) }

// Length starts a sequence.
func (e *Encoder) Length(length int) { e.Uint32(uint32(length)) }

// String writes a string.
func (e *Encoder) String(v string) {
	if b := e.next(4, 4+len(v)+1); b != nil {
		binary.NativeEndian.PutUint32(b, uint32(len(v)+1))
		b[4+copy(b[4:], v)] = 0
	}
}

// WideLength returns the length of a wide string, which counts UTF-16 units.
func WideLength(v string) (units int) {
	for _, r := range v {
		units += utf16.RuneLen(r)
	}
	return units
}

// WString writes a wide string: four bytes for each UTF-16 unit, and no terminator.
func (e *Encoder) WString(v string) {
	e.Length(WideLength(v))
	for _, r := range v {
		if utf16.RuneLen(r) == 2 {
			var high rune
			high, r = utf16.EncodeRune(r)
			e.Int32(high)
		}
		e.Int32(r)
	}
}

// Bytes writes numbers of some width, given in this machine's byte order. An empty list is not even
// aligned.
func (e *Encoder) Bytes(data []byte, width int) {
	if len(data) > 0 {
		copy(e.next(width, len(data)), data)
	}
}

// EncodeNumbers writes the elements of an array or a sequence.
func EncodeNumbers[T Number | bool](e *Encoder, values []T) {
	e.Bytes(memory.Bytes(values), memory.SizeOf[T]())
}

// EncodePacked writes the elements of an array or a sequence.
func EncodePacked[T any, P Packed[T]](e *Encoder, values []T) {
	e.Bytes(memory.Bytes(values), P(nil).AlignCDR())
}
