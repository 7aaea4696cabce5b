// Package cdr serializes ROS 2 messages byte for byte as rmw_cyclonedds does.
//
// Programs use [Size], [Encode], [Marshal], [Unmarshal] and [View] on the types that "shmctl gen"
// writes. [Encoder], [Decoder] and the functions that take them are for that generated code.
package cdr

import (
	"errors"
	"fmt"

	"github.com/shmctl/shmctl/ddsbridge/internal/memory"
)

// A Message is a pointer to a generated type.
type Message interface {
	// CDRType describes the type. On a generated type it works with a nil pointer.
	CDRType() Type
	// SetDefaults gives every field the default of its definition, or zero.
	SetDefaults()
	EncodeCDR(*Encoder)
	DecodeCDR(*Decoder)
}

// Pointer constrains a type parameter to *T for a generated T, so that callers need name only T.
type Pointer[T any] interface {
	*T
	Message
}

// A Type describes a message type.
type Type struct {
	// Name is the full name, such as "sensor_msgs/msg/Image".
	Name string
	// CSize is the size of a POD type, whose Go struct is laid out as its C struct. It is 0 for others.
	CSize int
}

// POD reports whether messages of the type can be loaned and read in place.
func (t Type) POD() bool { return t.CSize > 0 }

// New returns a message with its definition's defaults, which a zero value lacks.
func New[T any, P Pointer[T]]() *T {
	m := new(T)
	P(m).SetDefaults()
	return m
}

// InPlace returns the POD message whose C struct is raw, without copying it.
func InPlace[T any, P Pointer[T]](raw []byte) (*T, error) {
	switch t := P(nil).CDRType(); {
	case t.CSize != memory.SizeOf[T]() || !t.POD():
		return nil, fmt.Errorf("%s is not plain data, so it cannot be read in place", t.Name)
	case len(raw) != t.CSize:
		return nil, fmt.Errorf("%w: %s takes %d bytes, not %d", ErrMalformed, t.Name, t.CSize, len(raw))
	case !memory.Aligned[T](raw):
		return nil, fmt.Errorf("%w: the memory is not aligned for %s", ErrMalformed, t.Name)
	}
	return &memory.Values[T](raw)[0], nil
}

var (
	// ErrMalformed marks bytes that are not a message of the expected type.
	ErrMalformed = errors.New("malformed message")
	// ErrTooLong marks a string or sequence that exceeds its bound, or a message of 4 GiB or more.
	ErrTooLong = errors.New("too long")
)

// Unbounded is the bound of a sequence that has none.
const Unbounded = 0

// A Number is an element that is copied in bulk.
type Number interface {
	int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// Packed is a pointer to a generated type that is the same in memory and in CDR, so that a list of
// them is copied in bulk. It has no pointer, bool or padding.
type Packed[T any] interface {
	Pointer[T]
	// AlignCDR returns the size of the first number in the type, which is also the widest.
	AlignCDR() int
}
