package bag

import (
	"bufio"
	"bytes"
	"context"
	"hash/crc32"
	"io"
	"os"
)

// bufferSize stays within a core's cache, and keeps small the part of a large message that is read
// only to be skipped.
const bufferSize = 128 << 10

// A trackedFile reports how far it has been read, and stops when its context ends.
type trackedFile struct {
	ctx          context.Context
	file         *os.File
	offset, size int64
	report       func(offset int64)
}

func (f *trackedFile) Read(buffer []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := f.file.ReadAt(buffer, f.offset)
	f.offset += int64(n)
	f.report(f.offset)
	if n > 0 {
		return n, nil
	}
	return 0, err
}

func (f *trackedFile) endsWith(suffix []byte) bool {
	tail := make([]byte, len(suffix))
	_, err := f.file.ReadAt(tail, f.size-int64(len(tail)))
	return err == nil && bytes.Equal(tail, suffix)
}

// A stream is a buffered reader that knows its offset, and skips without reading where it can.
type stream struct {
	*bufio.Reader
	source counter
}

type counter struct {
	io.Reader
	count int64
	// sum is the CRC-32 of what has been read since sumUpTo, as far as sumEnd.
	sum    uint32
	sumEnd int64
}

func (c *counter) Read(buffer []byte) (int, error) {
	n, err := c.Reader.Read(buffer)
	if c.count < c.sumEnd {
		c.sum = crc32.Update(c.sum, crc32.IEEETable, buffer[:min(int64(n), c.sumEnd-c.count)])
	}
	c.count += int64(n)
	return n, err
}

func newStream(source io.Reader) *stream {
	s := &stream{source: counter{Reader: source}}
	s.Reader = bufio.NewReaderSize(&s.source, bufferSize)
	return s
}

func (s *stream) restart(source io.Reader) {
	s.source = counter{Reader: source}
	s.Reset(&s.source)
}

func (s *stream) offset() int64 { return s.source.count - int64(s.Buffered()) }

// sumUpTo starts a checksum of the bytes from here to an offset. It is complete once they are consumed.
func (s *stream) sumUpTo(end int64) {
	buffered, _ := s.Peek(int(min(int64(s.Buffered()), end-s.offset())))
	s.source.sum, s.source.sumEnd = crc32.ChecksumIEEE(buffered), end
}

// skipTo moves forward to an offset, or to the end with an error.
func (s *stream) skipTo(offset int64) error {
	file, seekable := s.source.Reader.(*trackedFile)
	if !seekable || offset <= s.source.count || s.source.count < s.source.sumEnd {
		_, err := s.Discard(int(offset - s.offset()))
		return err
	}
	file.offset = min(offset, file.size)
	s.source.count = file.offset
	s.Reset(&s.source)
	if offset > file.size {
		return io.ErrUnexpectedEOF
	}
	return nil
}

// onlyZerosLeft consumes the stream. A power cut can leave zeros where data was still to be written.
func (s *stream) onlyZerosLeft() bool {
	for {
		data, err := s.Peek(bufferSize)
		if bytes.Count(data, []byte{0}) < len(data) {
			return false
		}
		if _, _ = s.Discard(len(data)); err != nil {
			return endedEarly(err)
		}
	}
}
