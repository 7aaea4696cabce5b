package cdr

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"sync"
)

// headerSize is the length of the encapsulation header: two bytes that name the encoding and its
// byte order, and two of options. Alignment counts from its end.
const headerSize = 4

// nativeHeader has 1 in its second byte on a little-endian machine.
var nativeHeader = [headerSize]byte{1: binary.NativeEndian.AppendUint16(nil, 1)[0]}

// A coder passed to a Message escapes to the heap, so pools keep the calls free of allocation.
var (
	encoders = sync.Pool{New: func() any { return new(Encoder) }}
	decoders = sync.Pool{New: func() any { return new(Decoder) }}
)

// Size returns the exact length of m when serialized. Lists of numbers cost nothing to measure.
func Size(m Message) (int, error) { return encode(nil, m) }

// Encode serializes m into the start of buffer and returns its length. If buffer is too short, the
// error is [io.ErrShortBuffer] and the length is the one needed.
func Encode(buffer []byte, m Message) (int, error) {
	size, err := encode(buffer[copy(buffer, nativeHeader[:]):], m)
	if err == nil && size > len(buffer) {
		err = io.ErrShortBuffer
	}
	return size, err
}

// Marshal serializes m into a new buffer.
func Marshal(m Message) ([]byte, error) {
	size, err := Size(m)
	if err != nil {
		return nil, err
	}
	buffer := make([]byte, size)
	_, err = Encode(buffer, m)
	return buffer, err
}

func encode(body []byte, m Message) (int, error) {
	e := encoders.Get().(*Encoder)
	e.body = body
	m.EncodeCDR(e)
	size, err := headerSize+e.offset, e.err
	*e = Encoder{}
	encoders.Put(e)
	if err == nil && size > math.MaxUint32 {
		err = fmt.Errorf("%w: %d bytes, and a message must be under 4 GiB", ErrTooLong, size)
	}
	if err != nil {
		return 0, fmt.Errorf("encoding %s: %w", m.CDRType().Name, err)
	}
	return size, nil
}

// Unmarshal decodes data, in either byte order, into m. The result shares no memory with data or with
// what m held. As in ROS, bytes after the message are ignored. After an error, which wraps
// [ErrMalformed], m is partly filled.
func Unmarshal(data []byte, m Message) error { return decode(data, m, false) }

// View is [Unmarshal] without the copy: sequences of numbers, such as an image's pixels, and of
// points and the like point into data. They must not be written, and expire when data does. View also
// reuses m's other slices, so decoding into the same m again seldom allocates.
func View(data []byte, m Message) error { return decode(data, m, true) }

func decode(data []byte, m Message, borrow bool) error {
	var err error
	switch {
	case len(data) < headerSize:
		err = fmt.Errorf("%w: %d bytes are too few for a header", ErrMalformed, len(data))
	case data[0] != 0 || data[1] > 1:
		err = fmt.Errorf("%w: the encoding %x is not plain CDR", ErrMalformed, data[:2])
	default:
		d := decoders.Get().(*Decoder)
		d.body, d.swap, d.borrow = data[headerSize:], data[1] != nativeHeader[1], borrow
		m.DecodeCDR(d)
		err = d.err
		*d = Decoder{}
		decoders.Put(d)
	}
	if err != nil {
		return fmt.Errorf("decoding %s: %w", m.CDRType().Name, err)
	}
	return nil
}
