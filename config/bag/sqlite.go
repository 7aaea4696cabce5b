package bag

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/klauspost/compress/zstd"
	_ "github.com/mattn/go-sqlite3" // the driver
)

// batchRows is how many messages are fetched at a time. It bounds the memory that takes, and paces
// the progress reports.
const batchRows = 4096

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

func (r *reader) readSQLite(ctx context.Context, path string, report func(int64)) error {
	db, cutShort, err := openSQLite(ctx, path)
	if err != nil {
		return err
	}
	defer db.Close()
	s := &sqliteReader{reader: r, db: db, topics: map[int64]*Topic{}, lastID: math.MinInt64}
	if err := s.readTopics(ctx); err != nil {
		return fmt.Errorf("reading the topics: %w", err)
	}
	for rows := batchRows; rows > 0; report(s.stored) {
		more, err := s.readBatch(ctx, rows)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil && cutShort:
			rows /= 2 // Close in on the last message that is there.
		case err != nil:
			return fmt.Errorf("the database is damaged after %d messages: %w", s.count, err)
		case !more:
			rows = 0
		}
	}
	if cutShort {
		r.warn("the recording is cut short; using the first %d messages", s.count)
	}
	return nil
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

type sqliteReader struct {
	*reader
	db     *sql.DB
	topics map[int64]*Topic
	// The messages up to lastID are done. There are count of them, and they take stored bytes.
	lastID, stored int64
	count          uint64
	// compressed says that rosbag2 compressed each message, and is decided by the first.
	compressed bool
}

func (s *sqliteReader) readTopics(ctx context.Context) error {
	var tables, hasQoS int
	err := s.db.QueryRowContext(ctx, `SELECT
		(SELECT count(*) FROM bag.sqlite_schema WHERE type = 'table' AND name IN ('topics', 'messages')),
		(SELECT count(*) FROM pragma_table_info('topics') WHERE name = 'offered_qos_profiles')`).Scan(&tables, &hasQoS)
	if err != nil {
		return err
	}
	if tables != 2 {
		return errors.New("this database lacks rosbag2's tables")
	}
	profilesColumn := "''" // before Foxy
	if hasQoS > 0 {
		profilesColumn = "offered_qos_profiles"
	}
	var id int64
	var name, typeName, encoding, profiles string
	return s.eachRow(ctx, "SELECT id, name, type, serialization_format, "+profilesColumn+" FROM topics", nil,
		[]any{&id, &name, &typeName, &encoding, &profiles},
		func() error {
			s.topics[id] = s.declare(name, typeName, encoding, profiles)
			return nil
		})
}

func (s *sqliteReader) eachRow(ctx context.Context, query string, args, columns []any, visit func() error) error {
	// The driver starts a goroutine for every row if it can be cancelled, and batches are short.
	rows, err := s.db.QueryContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// readBatch adds up to rows more messages, and reports whether there were any.
func (s *sqliteReader) readBatch(ctx context.Context, rows int) (more bool, err error) {
	before := s.count
	if before == 0 {
		var head []byte
		err = s.eachRow(ctx, "SELECT substr(data, 1, 4) FROM messages ORDER BY id LIMIT 1", nil, []any{&head}, func() error {
			s.compressed = isCompressed(head)
			return nil
		})
	}
	if err == nil && s.compressed {
		err = s.readCompressed(ctx, rows)
	} else if err == nil {
		err = s.readPlain(ctx, rows)
	}
	return s.count > before, err
}

// readPlain never touches a message's bytes: SQLite keeps a blob's length in its row. The batch comes as
// one list of numbers, which costs less than either a call for each row or the sort behind GROUP BY.
func (s *sqliteReader) readPlain(ctx context.Context, rows int) error {
	var lastID int64
	var list sql.RawBytes
	return s.eachRow(ctx, `SELECT max(id), group_concat(entry) FROM (
			SELECT id, ifnull(topic_id << 32 | length(data), -1) AS entry FROM messages WHERE id > ? ORDER BY id LIMIT ?
		) HAVING count(*) > 0`, []any{s.lastID, rows}, []any{&lastID, &list},
		func() error {
			if bytes.ContainsRune(list, '-') {
				return errors.New("a message lacks its topic or its data")
			}
			for text := range bytes.SplitSeq(list, []byte(",")) {
				entry, err := strconv.ParseInt(string(text), 10, 64)
				if size := entry & math.MaxUint32; err == nil {
					err = s.add(entry>>32, lastID, size, uint64(size))
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
}

func (s *sqliteReader) readCompressed(ctx context.Context, rows int) error {
	var topic, id, stored int64
	var data sql.RawBytes
	// A frame states its size unless the top three bits of its fifth byte are clear.
	return s.eachRow(ctx, `SELECT topic_id, id, length(data), iif(substr(data, 5, 1) < x'20', data, substr(data, 1, ?))
		FROM messages WHERE id > ? ORDER BY id LIMIT ?`, []any{zstd.HeaderMaxSize, s.lastID, rows},
		[]any{&topic, &id, &stored, &data},
		func() (err error) {
			size := uint64(stored)
			if isCompressed(data) {
				size, err = s.decompressors.originalSize(data, func() (io.Reader, error) { return bytes.NewReader(data), nil })
			}
			if err != nil {
				return err
			}
			return s.add(topic, id, stored, size)
		})
}

func (s *sqliteReader) add(topicID, lastID, stored int64, size uint64) error {
	topic := s.topics[topicID]
	if topic == nil {
		return fmt.Errorf("a message is on topic %d, which was not declared", topicID)
	}
	topic.add(size)
	s.lastID, s.stored, s.count = lastID, s.stored+stored, s.count+1
	return nil
}
