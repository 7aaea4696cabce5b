package ddsbridge

import (
	"fmt"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/cdr/dynamic"
	"github.com/shmctl/shmctl/ddsbridge/internal/memory"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// A codec is how endpoints handle a T, which is a generated type or a dynamic message.
type codec[T any] struct {
	cdr.Type
	message func(*T) cdr.Message
	fresh   func() *T
	// undecoded is set for a subscription that leaves messages as they are.
	undecoded func(value *T, p *parcel)
	// The rest is for POD types. inPlace is nil if a T is not laid out as its C struct.
	inPlace  func(raw []byte) (*T, error)
	readRaw  func(value *T, raw []byte) error
	writeRaw func(value *T, raw []byte) error
}

func generatedCodec[T any, P cdr.Pointer[T]]() *codec[T] {
	c := &codec[T]{Type: P(nil).CDRType(), message: func(value *T) cdr.Message { return P(value) }, fresh: cdr.New[T, P]}
	if c.POD() {
		c.inPlace = cdr.InPlace[T, P]
		c.readRaw = func(value *T, raw []byte) error {
			there, err := c.inPlace(raw)
			if err == nil {
				*value = *there
			}
			return err
		}
		c.writeRaw = func(value *T, raw []byte) error {
			copy(raw, memory.BytesOf(value))
			return nil
		}
	}
	return c
}

func dynamicCodec(definition *rosidl.Message) (*codec[dynamic.Message], error) {
	first, err := dynamic.New(definition)
	if err != nil {
		return nil, err
	}
	return &codec[dynamic.Message]{
		Type:    first.CDRType(),
		message: func(value *dynamic.Message) cdr.Message { return value },
		fresh: func() *dynamic.Message {
			value, _ := dynamic.New(definition) // it has worked once
			return value
		},
		readRaw: (*dynamic.Message).ReadRaw, writeRaw: (*dynamic.Message).WriteRaw,
	}, nil
}

// decode reads a parcel into value, with cdr.View or cdr.Unmarshal.
func (c *codec[T]) decode(p *parcel, value *T, read func([]byte, cdr.Message) error) error {
	switch {
	case c.undecoded != nil:
		c.undecoded(value, p)
		return nil
	case !p.raw:
		return read(p.data, c.message(value))
	case c.POD():
		return c.readRaw(value, p.data)
	}
	return fmt.Errorf("%w: a chunk holds a C struct, and %s has none", cdr.ErrMalformed, c.Name)
}
