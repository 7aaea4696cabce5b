package bag

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
)

// readCompressedSQLite unpacks the database first, as rosbag2 does, since its pages are in no order.
func (r *reader) readCompressedSQLite(ctx context.Context, in *stream) error {
	// /tmp is often memory.
	file, err := os.CreateTemp(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), "shmctl-*.db3")
	if err == nil {
		defer os.Remove(file.Name())
		defer file.Close()
		err = unpackSparsely(file, in)
	}
	if _, isFileError := errors.AsType[*os.PathError](err); isFileError {
		return fmt.Errorf("unpacking: %w; set TMPDIR to a folder with room for the database", err)
	} else if err != nil {
		return fmt.Errorf("unpacking at byte %d: %w", in.offset(), err)
	}
	return r.readSQLite(ctx, &trackedFile{ctx: ctx, file: file, size: in.offset(), report: func(int64) {}})
}

// unpackSparsely leaves holes for the bodies of large messages, which are most of a robot's recording.
func unpackSparsely(file *os.File, in *stream) error {
	header, _ := in.Peek(databaseHeaderSize)
	l, err := parseLayout(header)
	for err == nil {
		var pages []byte
		pages, err = in.Peek(bufferSize)
		for start, end := 0, 0; start < len(pages); start = end + l.pageSize {
			for end = start; end < len(pages) && !l.isMessageBody(pages[end:]); {
				end = min(end+l.pageSize, len(pages))
			}
			if _, err := file.WriteAt(pages[start:end], in.offset()+int64(start)); err != nil {
				return err
			}
		}
		_, _ = in.Discard(len(pages)) // Buffered bytes are always there.
	}
	if !endedEarly(err) {
		return err
	}
	return file.Truncate(in.offset())
}

// isMessageBody recognizes the page at the front of data as a full overflow page that holds no text, and so
// is no part of a topic or a definition. Such a page starts with the number of the next, where a tree's
// page starts with its type, which is at least 2.
func (l layout) isMessageBody(data []byte) bool {
	if !l.utf8 || len(data) < l.pageSize || data[0] > 1 || binary.BigEndian.Uint32(data) == 0 {
		return false
	}
	return bytes.IndexByte(data[4:l.usable], 0) >= 0 || bytes.IndexByte(data[4:l.usable], 0xff) >= 0
}
