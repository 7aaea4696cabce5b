package bag

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// SQLite spends several times as long on a small row as it takes to read its bytes, so the table of
// messages is walked here, after https://www.sqlite.org/fileformat.html. Everything else is SQLite's.

const (
	databaseHeaderSize = 100

	interiorPage = 0x05
	leafPage     = 0x0d
	// maxTreeDepth is SQLite's own limit.
	maxTreeDepth = 20
)

var (
	errDamagedPage = errors.New("it is not a page of messages")
	errMissingPage = errors.New("it lies past the end of the file")
)

// A layout is what a database's header says of its pages.
type layout struct {
	// usable is the part of a page that holds data.
	pageSize, usable int
	pages            int64
	utf8             bool
}

func parseLayout(header []byte) (layout, error) {
	if len(header) < databaseHeaderSize {
		return layout{}, errors.New("the database's header is cut short")
	}
	// 65536 is written as 1.
	size := int(header[16])<<8 | int(header[17])<<16
	if size < 512 || size > 1<<16 || size&(size-1) != 0 {
		return layout{}, fmt.Errorf("no database has pages of %d bytes", size)
	}
	return layout{size, size - int(header[20]), int64(binary.BigEndian.Uint32(header[28:])), header[59] == 1}, nil
}

// local returns how much of a row is in its leaf. The rest is in a chain of overflow pages.
func (l layout) local(rowSize uint64) uint64 {
	usable := uint64(l.usable)
	if rowSize <= usable-35 {
		return rowSize
	}
	least := (usable-12)*32/255 - 23
	if size := least + (rowSize-least)%(usable-4); size <= usable-35 {
		return size
	}
	return least
}

// A row is one message. head is as much of its data as is at hand.
type row struct {
	id, topic int64
	size      uint64
	head      []byte
}

// A tableWalk visits the rows of a table (id INTEGER PRIMARY KEY, topic_id, timestamp, data, ...) in order,
// and reads no overflow page.
type tableWalk struct {
	layout
	file  *trackedFile
	visit func(row) error
	// window holds the file's bytes from windowAt on.
	window   []byte
	windowAt int64
	visited  int64
}

func (w *tableWalk) page(number uint32) ([]byte, error) {
	at, size := (int64(number)-1)*int64(w.pageSize), int64(w.pageSize)
	if w.visited++; number < 2 || w.visited*size > w.file.size {
		return nil, errDamagedPage
	}
	if end := w.windowAt + int64(len(w.window)); at < w.windowAt || at+size > end {
		// Leaves of small messages follow one another. Those of large ones lie far apart.
		if w.window = w.window[:size]; at >= end && at < end+2*size {
			w.window = w.window[:cap(w.window)]
		}
		w.file.offset = at
		n, err := w.file.Read(w.window)
		if w.window, w.windowAt = w.window[:n], at; err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		} else if n < w.pageSize {
			return nil, errMissingPage
		}
	}
	return w.window[at-w.windowAt:][:w.usable], nil
}

func (w *tableWalk) walk(number uint32, depth int) error {
	var children []uint32
	page, err := w.page(number)
	switch {
	case err != nil:
	case page[0] == leafPage:
		err = w.leaf(page)
	case page[0] == interiorPage && depth < maxTreeDepth:
		children, err = childrenOf(page)
	default:
		err = errDamagedPage
	}
	if err != nil {
		return fmt.Errorf("page %d: %w", number, err)
	}
	for _, child := range children {
		if err := w.walk(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// cellOffsets returns the two-byte offsets that follow a page's header.
func cellOffsets(page []byte, headerSize int) ([]byte, error) {
	end := headerSize + 2*int(binary.BigEndian.Uint16(page[3:]))
	if end > len(page) {
		return nil, errDamagedPage
	}
	return page[headerSize:end], nil
}

func childrenOf(page []byte) (children []uint32, err error) {
	offsets, err := cellOffsets(page, 12)
	for ; len(offsets) > 0; offsets = offsets[2:] {
		at := int(binary.BigEndian.Uint16(offsets))
		if at+4 > len(page) {
			return nil, errDamagedPage
		}
		children = append(children, binary.BigEndian.Uint32(page[at:]))
	}
	return append(children, binary.BigEndian.Uint32(page[8:])), err
}

// integerSizes gives the length of each serial type that is an integer. Types 8 and 9 are 0 and 1.
var integerSizes = [...]int{-1, 1, 2, 3, 4, 6, 8, -1, 0, 0}

func (w *tableWalk) leaf(page []byte) error {
	offsets, err := cellOffsets(page, 8)
	for ; len(offsets) > 0 && err == nil; offsets = offsets[2:] {
		rowSize, at := varint(page, int(binary.BigEndian.Uint16(offsets)))
		id, at := varint(page, at)
		end := at + int(w.local(rowSize))
		if end > len(page) || rowSize < 5 {
			return errDamagedPage
		}
		// A record is its header's length, a serial type for each column, and then their values.
		record := page[at:end]
		topicType, timeType := record[2], record[3]
		dataType, at := varint(record, 4)
		if int(record[0]) < at || record[0] >= 0x80 || record[1] != 0 || max(topicType, timeType) > 9 || dataType < 12 {
			return errNotAMessage
		}
		topicSize, timeSize, size := integerSizes[topicType], integerSizes[timeType], (dataType-12)/2
		topicAt := int(record[0])
		dataAt := topicAt + topicSize + timeSize
		if min(topicSize, timeSize) < 0 || dataAt > len(record) || uint64(dataAt)+size > rowSize {
			return errNotAMessage
		}
		topic := int64(topicType / 9)
		for _, digit := range record[topicAt:][:topicSize] {
			topic = topic<<8 | int64(digit)
		}
		err = w.visit(row{int64(id), topic, size, record[dataAt:min(uint64(dataAt)+size, uint64(len(record)))]})
	}
	return err
}

// varint returns the number at an offset and the offset after it, which is past the end if the number is cut short.
func varint(data []byte, at int) (number uint64, next int) {
	for last := at + 8; at < len(data); at++ {
		if at == last {
			return number<<8 | uint64(data[at]), at + 1
		}
		if number = number<<7 | uint64(data[at]&0x7f); data[at] < 0x80 {
			return number, at + 1
		}
	}
	return 0, len(data) + 1
}
