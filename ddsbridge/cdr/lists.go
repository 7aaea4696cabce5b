package cdr

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/shmctl/shmctl/ddsbridge/internal/memory"
)

// Resize starts a sequence whose elements the caller then reads one by one. See [Decoder.Length].
func Resize[T any](d *Decoder, values *[]T, bound, least int) {
	switch length := d.Length(bound, least); {
	case d.borrow && length <= cap(*values):
		*values = (*values)[:length]
	case length == 0:
		*values = nil
	default:
		*values = make([]T, length)
	}
}

// DecodeNumbers reads a sequence.
func DecodeNumbers[T Number](d *Decoder, values *[]T, bound int) {
	width := memory.SizeOf[T]()
	length := d.Length(bound, width)
	if d.swap && width > 1 && length > 0 {
		*values = make([]T, length)
		FillNumbers(d, *values)
		return
	}
	*values = take[T](d, length, width)
}

// DecodePacked reads a sequence.
func DecodePacked[T any, P Packed[T]](d *Decoder, values *[]T, bound int) {
	length := d.Length(bound, memory.SizeOf[T]())
	if d.swap && length > 0 {
		*values = make([]T, length)
		FillPacked[T, P](d, *values)
		return
	}
	*values = take[T](d, length, P(nil).AlignCDR())
}

// take returns values that are in the data as they are in memory. It never reuses a slice, which may
// be a view of an earlier chunk.
func take[T any](d *Decoder, length, align int) []T {
	if length == 0 {
		return nil
	}
	data := d.next(align, length*memory.SizeOf[T]())
	if d.borrow {
		return memory.Values[T](data)
	}
	return slices.Clone(memory.Values[T](data))
}

// FillNumbers reads an array.
func FillNumbers[T Number](d *Decoder, values []T) {
	width, into := memory.SizeOf[T](), memory.Bytes(values)
	copy(into, d.next(width, len(into)))
	if d.swap {
		swapBytes(into, width)
	}
}

// FillPacked reads an array.
func FillPacked[T any, P Packed[T]](d *Decoder, values []T) {
	if d.swap {
		for i := range values {
			P(&values[i]).DecodeCDR(d)
		}
		return
	}
	into := memory.Bytes(values)
	copy(into, d.next(P(nil).AlignCDR(), len(into)))
}

// Bools reads the elements of an array or a sequence. They are never viewed in place, since a Go bool
// must be 0 or 1.
func (d *Decoder) Bools(values []bool) {
	for i, b := range d.next(1, len(values)) {
		values[i] = b != 0
	}
}

// Bytes reads count numbers of some width and returns them in this machine's byte order. The result
// may point into the data.
func (d *Decoder) Bytes(count, width int) []byte {
	if count == 0 {
		return nil
	}
	data := d.next(width, count*width)
	if d.swap && width > 1 {
		data = bytes.Clone(data)
		swapBytes(data, width)
	}
	return data
}

func swapBytes(data []byte, width int) {
	switch width {
	case 2:
		swapEach(data, bits.ReverseBytes16)
	case 4:
		swapEach(data, bits.ReverseBytes32)
	case 8:
		swapEach(data, bits.ReverseBytes64)
	}
}

func swapEach[T Number](data []byte, swap func(T) T) {
	values := memory.Values[T](data)
	for i, value := range values {
		values[i] = swap(value)
	}
}
