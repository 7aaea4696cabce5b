package bag

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// maxStringSize is far above any name or list of QoS profiles.
const maxStringSize = 1 << 20

var errShortRecord = errors.New("it is too short for what it should hold")

// fields reads the fields of one MCAP record. After the first error every field is zero.
type fields struct {
	in  *stream
	end int64
	err error
}

func (f *fields) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

func (f *fields) bytes(size int) []byte {
	data := make([]byte, size)
	if f.in.offset()+int64(size) > f.end {
		f.fail(errShortRecord)
	}
	if f.err == nil {
		_, f.err = io.ReadFull(f.in, data)
	}
	return data
}

func (f *fields) skip(size int)  { f.bytes(size) }
func (f *fields) uint16() uint16 { return binary.LittleEndian.Uint16(f.bytes(2)) }
func (f *fields) uint32() uint32 { return binary.LittleEndian.Uint32(f.bytes(4)) }
func (f *fields) uint64() uint64 { return binary.LittleEndian.Uint64(f.bytes(8)) }

func (f *fields) string() string {
	size := f.uint32()
	if size > maxStringSize {
		f.fail(fmt.Errorf("a string has %d bytes, and the limit is %d", size, maxStringSize))
		return ""
	}
	return string(f.bytes(int(size)))
}
