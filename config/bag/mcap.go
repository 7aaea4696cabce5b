package bag

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/klauspost/compress/zstd"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// The records of https://mcap.dev/spec that matter here. Each is an opcode, a 64-bit length and a body.
const (
	opFooter  = 0x02
	opSchema  = 0x03
	opChannel = 0x04
	opMessage = 0x05
	opChunk   = 0x06

	recordHeadSize = 9
	// messageHeadSize covers a channel id, a sequence number and two times.
	messageHeadSize = 22
	// maxRecordSize keeps offsets from overflowing.
	maxRecordSize = 1 << 48
)

// mcapReader walks a file from front to back. It uses no index, so a file that was cut short reads
// like any other.
type mcapReader struct {
	*reader
	schemas  map[uint16]string
	channels []*Topic // by id
	chunk    *stream
}

// readMCAP reads a file. If it is finished, a record that does not fit is damage rather than the place
// where recording stopped.
func (r *reader) readMCAP(ctx context.Context, in *stream, finished bool) error {
	m := &mcapReader{reader: r, schemas: map[uint16]string{}, chunk: newStream(nil)}
	if err := in.skipTo(int64(len(mcapMagic))); err != nil {
		return err
	}
	for {
		m.bufferedMessages(in, math.MaxInt64)
		start := in.offset()
		op, end, err := m.record(in, math.MaxInt64)
		switch {
		case err == nil && op == opFooter:
			return nil
		case err == nil:
			continue
		case ctx.Err() != nil:
			return ctx.Err()
		case !finished && (endedEarly(in.skipTo(max(end, in.offset()))) || in.onlyZerosLeft()):
			r.warn("the recording is cut short at byte %d; using the messages before that", start)
			return nil
		case endedEarly(err):
			err = errors.New("it is longer than the data that is there")
		}
		return fmt.Errorf("the record at byte %d is damaged: %w", start, err)
	}
}

// record reads one record that must end by limit, and returns where it claims to end. Only a record
// with no limit can be a chunk.
func (m *mcapReader) record(in *stream, limit int64) (op byte, end int64, err error) {
	start := in.offset()
	head, err := in.Peek(recordHeadSize)
	if err != nil {
		return 0, start + recordHeadSize, err
	}
	op, length := head[0], binary.LittleEndian.Uint64(head[1:])
	end = start + recordHeadSize + int64(length)
	if op == 0 || length > maxRecordSize || end > limit {
		return op, start, fmt.Errorf("no record can have opcode %d and length %d here", op, length)
	}
	if op == opMessage {
		return op, end, m.message(in, int(length), end)
	}
	body := fields{in: in, end: end}
	switch {
	case op == opSchema:
		m.schema(&body)
	case op == opChannel:
		m.channel(&body)
	case op == opChunk && limit == math.MaxInt64:
		body.fail(m.readChunk(&body))
	}
	if body.err != nil {
		return op, end, body.err
	}
	return op, end, in.skipTo(end)
}

// bufferedMessages is a shortcut for runs of small messages. It stops at anything else, and leaves that
// to record.
func (m *mcapReader) bufferedMessages(in *stream, limit int64) {
	const headSize = recordHeadSize + messageHeadSize
	buffered, _ := in.Peek(int(min(int64(in.Buffered()), limit-in.offset())))
	// Each record is found from the one before, and an index makes that chain shorter than slicing does.
	at := 0
	for at+headSize+len(zstdMagic) <= len(buffered) {
		head := (*[headSize + len(zstdMagic)]byte)(buffered[at:])
		length := binary.LittleEndian.Uint64(head[1:])
		size, topic := length-messageHeadSize, m.topicOf(binary.LittleEndian.Uint16(head[recordHeadSize:]))
		if head[0] != opMessage || topic == nil || size > uint64(len(buffered)-at-headSize) || isCompressed(head[headSize:]) {
			break
		}
		topic.add(size)
		at += recordHeadSize + int(length)
	}
	_, _ = in.Discard(at) // Buffered bytes are always there.
}

func (m *mcapReader) topicOf(channel uint16) *Topic {
	if int(channel) < len(m.channels) {
		return m.channels[channel]
	}
	return nil
}

func (m *mcapReader) message(in *stream, length int, end int64) error {
	if length < messageHeadSize {
		return errShortRecord
	}
	head, err := in.Peek(recordHeadSize + min(length, messageHeadSize+zstd.HeaderMaxSize))
	if err != nil {
		return err
	}
	id, data := binary.LittleEndian.Uint16(head[recordHeadSize:]), head[recordHeadSize+messageHeadSize:]
	if m.topicOf(id) == nil {
		return fmt.Errorf("a message is on channel %d, which was not declared", id)
	}
	stored := int64(length - messageHeadSize)
	size, err := checkSize(uint64(stored))
	if isCompressed(data) {
		size, err = m.decompressors.originalSize(data, func() (io.Reader, error) {
			return io.LimitReader(in, stored), in.skipTo(end - stored)
		})
	}
	if err == nil {
		err = in.skipTo(end)
	}
	if err == nil {
		m.channels[id].add(size)
	}
	return err
}

func (m *mcapReader) schema(body *fields) {
	body.skip(recordHeadSize)
	id, name, encoding := body.uint16(), body.string(), body.string()
	m.schemas[id] = name
	if body.end-body.in.offset() > rosidl.MaxFileSize {
		return
	}
	if text := body.string(); body.err == nil {
		m.define(name, encoding, text)
	}
}

func (m *mcapReader) channel(body *fields) {
	body.skip(recordHeadSize)
	id := body.uint16()
	if m.topicOf(id) != nil {
		return
	}
	schema, name, encoding := body.uint16(), body.string(), body.string()
	var profiles string
	metadataSize := int64(body.uint32())
	for end := body.in.offset() + metadataSize; body.err == nil && body.in.offset() < end; {
		if key, value := body.string(), body.string(); key == "offered_qos_profiles" {
			profiles = value
		}
	}
	if body.err == nil {
		m.channels = append(m.channels, make([]*Topic, max(int(id)+1-len(m.channels), 0))...)
		m.channels[id] = m.declare(name, m.schemas[schema], encoding, profiles)
	}
}

func (m *mcapReader) readChunk(body *fields) error {
	body.skip(recordHeadSize + 16) // and the times of its first and last message
	size, checksum, compression, stored := body.uint64(), body.uint32(), body.string(), body.uint64()
	if body.err != nil {
		return body.err
	}
	if stored > uint64(body.end-body.in.offset()) || size > maxRecordSize {
		return errShortRecord
	}
	in, end := body.in, body.in.offset()+int64(stored)
	if compression != "" {
		contents, err := m.decompressors.openChunk(compression, io.LimitReader(in, int64(stored)))
		if err != nil {
			return err
		}
		in, end = m.chunk, int64(size)
		in.restart(io.LimitReader(contents, end))
	}
	// With no checksum, which is rosbag2's default, the messages' bytes need not be read at all.
	if checksum != 0 {
		in.sumUpTo(end)
	}
	if err := m.records(in, end); err != nil {
		return err
	}
	if checksum != 0 && in.source.sum != checksum {
		return errors.New("its checksum is wrong")
	}
	return nil
}

func (m *mcapReader) records(in *stream, end int64) error {
	for m.bufferedMessages(in, end); in.offset() < end; m.bufferedMessages(in, end) {
		if _, _, err := m.record(in, end); err != nil {
			return err
		}
	}
	return nil
}
