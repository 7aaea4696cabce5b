// Package textfile reads the text files that users write, and writes ours so that a crash loses
// nothing.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/google/renameio/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge marks a file that is longer than the reader's limit.
var ErrTooLarge = errors.New("file is too large")

// Read returns a file of at most limit bytes as UTF-8 without a byte order mark.
func Read(path string, limit int64) ([]byte, error) {
	raw, err := ReadRaw(path, limit)
	if err != nil {
		return nil, err
	}
	text, err := Decode(raw)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return text, nil
}

// ReadRaw returns the bytes of a file of at most limit bytes, as another program would see them.
func ReadRaw(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// With room for all of it a file takes one read, which counts in a tree of thousands.
	var buffer bytes.Buffer
	if info, err := file.Stat(); err == nil {
		buffer.Grow(int(min(info.Size(), limit)) + bytes.MinRead)
	}
	if _, err := buffer.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return nil, err
	}
	raw := buffer.Bytes()
	if int64(len(raw)) > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("%w: the limit is %s", ErrTooLarge, humanize.IBytes(uint64(limit)))}
	}
	return raw, nil
}

// Decode removes a byte order mark and converts the UTF-16 that one announces. Text without a mark
// is returned as it is.
func Decode(raw []byte) ([]byte, error) {
	if len(raw) > 0 && raw[0] < utf8.RuneSelf {
		return raw, nil // No mark starts so, and the copy is spared.
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return text, err
}

// Write replaces the file at path in one step: a reader sees the old contents or the new. A file
// that exists keeps its permissions, and a symbolic link keeps pointing at it.
func Write(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return &fs.PathError{Op: "write", Path: path, Err: errors.New("not a regular file")}
	}
	if err := renameio.WriteFile(path, data, 0o666, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		// The cause names the temporary file, which means nothing to the user.
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return &fs.PathError{Op: "write", Path: path, Err: err}
	}
	return nil
}
