package bag

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	_ "github.com/mattn/go-sqlite3" // the driver
)

// readCompressedSQLite unpacks the database first, as rosbag2 does, since SQLite needs to seek.
func (r *reader) readCompressedSQLite(ctx context.Context, in *stream) error {
	// /tmp is often memory.
	file, err := os.CreateTemp(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), "shmctl-*.db3")
	if err == nil {
		defer os.Remove(file.Name())
		_, err = io.Copy(file, in.Reader)
		if endedEarly(err) {
			err = nil
		}
		err = errors.Join(err, file.Close())
	}
	if _, isFileError := errors.AsType[*os.PathError](err); isFileError {
		return fmt.Errorf("unpacking: %w; set TMPDIR to a folder with room for the database", err)
	} else if err != nil {
		return fmt.Errorf("unpacking at byte %d: %w", in.offset(), err)
	}
	return r.readSQLite(ctx, file.Name(), func(int64) {})
}

// openSQLite also reports whether the file has another length than its header states.
func openSQLite(ctx context.Context, path string) (db *sql.DB, cutShort bool, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return nil, false, err
	}
	options := "mode=ro"
	// Unless a killed recorder left messages in the write-ahead log, leave no lock files behind.
	if log, err := os.Stat(path + "-wal"); err != nil || log.Size() == 0 {
		options += "&immutable=1"
		if cutShort, err = lengthDiffers(path); err != nil {
			return nil, false, err
		}
	}
	if db, err = sql.Open("sqlite3", ":memory:"); err != nil {
		return nil, false, err
	}
	db.SetMaxOpenConns(1)
	// Unless the pragma comes first, SQLite refuses all of a file that lacks its end. It stays read-only.
	location := url.URL{Scheme: "file", Path: path, RawQuery: options}
	if _, err := db.ExecContext(ctx, "PRAGMA writable_schema = ON; ATTACH ? AS bag", location.String()); err != nil {
		return nil, false, errors.Join(err, db.Close())
	}
	return db, cutShort, nil
}

func lengthDiffers(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	var header [32]byte
	if _, err := io.ReadFull(file, header[:]); err != nil {
		return false, fmt.Errorf("reading the database's header: %w", err)
	}
	pageSize, pages := int64(binary.BigEndian.Uint16(header[16:])), int64(binary.BigEndian.Uint32(header[28:]))
	if pageSize == 1 {
		pageSize = 1 << 16
	}
	size, err := file.Seek(0, io.SeekEnd)
	return size != pageSize*pages, err
}
