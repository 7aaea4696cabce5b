package cdr

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"unicode/utf16"
)

// A Decoder reads values one after another. After the first error every read gives zero and every
// sequence is empty.
type Decoder struct {
	body         []byte
	offset       int
	swap, borrow bool
	err          error
}

// Err returns the first error.
func (d *Decoder) Err() error { return d.err }

func (d *Decoder) fail(format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("%w: at byte %d, %s", ErrMalformed, headerSize+d.offset, fmt.Sprintf(format, args...))
	}
	d.body, d.offset = nil, 0
}

func (d *Decoder) truncated(size int) {
	if d.err == nil {
		d.fail("%d bytes are needed and %d are left", size, len(d.body)-d.offset)
	}
}

// next returns size bytes at a multiple of align, or nil if the data ends sooner.
func (d *Decoder) next(align, size int) []byte {
	start := (d.offset + align - 1) &^ (align - 1)
	if start+size > len(d.body) {
		d.truncated(start + size - d.offset)
		return nil
	}
	d.offset = start + size
	return d.body[start:d.offset]
}

func (d *Decoder) uint8() uint8 {
	if b := d.next(1, 1); b != nil {
		return b[0]
	}
	return 0
}

func (d *Decoder) uint16() (v uint16) {
	if b := d.next(2, 2); b != nil {
		v = binary.NativeEndian.Uint16(b)
	}
	if d.swap {
		return bits.ReverseBytes16(v)
	}
	return v
}

func (d *Decoder) uint32() (v uint32) {
	if b := d.next(4, 4); b != nil {
		v = binary.NativeEndian.Uint32(b)
	}
	if d.swap {
		return bits.ReverseBytes32(v)
	}
	return v
}

func (d *Decoder) uint64() (v uint64) {
	if b := d.next(8, 8); b != nil {
		v = binary.NativeEndian.Uint64(b)
	}
	if d.swap {
		return bits.ReverseBytes64(v)
	}
	return v
}

// Bool reads a bool. As in ROS, anything but zero is true.
func (d *Decoder) Bool(v *bool) { *v = d.uint8() != 0 }

// Uint8 reads a uint8, a byte or a char.
func (d *Decoder) Uint8(v *uint8) { *v = d.uint8() }

// Uint16 reads a uint16 or a wchar.
func (d *Decoder) Uint16(v *uint16) { *v = d.uint16() }

// Uint32 reads a uint32.
func (d *Decoder) Uint32(v *uint32) { *v = d.uint32() }

// Uint64 reads a uint64.
func (d *Decoder) Uint64(v *uint64) { *v = d.uint64() }

// Int8 reads an int8.
func (d *Decoder) Int8(v *int8) { *v = int8(d.uint8()) }

// Int16 reads an int16.
func (d *Decoder) Int16(v *int16) { *v = int16(d.uint16()) }

// Int32 reads an int32.
func (d *Decoder) Int32(v *int32) { *v = int32(d.uint32()) }

// Int64 reads an int64.
func (d *Decoder) Int64(v *int64) { *v = int64(d.uint64()) }

// Float32 reads a float32.
func (d *Decoder) Float32(v *float32) { *v = math.Float32frombits(d.uint32()) }

// Float64 reads a float64.
func (d *Decoder) Float64(v *float64) { *v = math.Float64frombits(d.uint64()) }

// Empty reads the one byte of a message with no fields.
func (d *Decoder) Empty() { d.uint8() }

// Length starts a sequence whose elements take at least least bytes each. It refuses a length that
// the remaining data cannot hold, which is what keeps allocation in proportion to the input.
func (d *Decoder) Length(bound, least int) int {
	length, left := int(d.uint32()), len(d.body)-d.offset
	switch {
	case bound != Unbounded && length > bound:
		d.fail("a length of %d exceeds the bound of %d", length, bound)
	case uint64(length)*uint64(least) > uint64(left):
		d.fail("a length of %d does not fit in the %d bytes left", length, left)
	default:
		return length
	}
	return 0
}

// String reads a string. Its bound is not enforced, because rclcpp lets publishers exceed it.
func (d *Decoder) String(v *string) {
	text := d.next(1, d.Length(Unbounded, 1))
	if len(text) > 0 {
		if text[len(text)-1] != 0 {
			d.fail("a string does not end with a zero byte")
		}
		text = text[:len(text)-1]
	}
	// Names and frames seldom change from one message to the next.
	if *v != string(text) {
		*v = string(text)
	}
}

// WString reads a wide string.
func (d *Decoder) WString(v *string) {
	units := make([]uint16, d.Length(Unbounded, 4))
	for i := range units {
		units[i] = uint16(d.uint32())
	}
	*v = string(utf16.Decode(units))
}
