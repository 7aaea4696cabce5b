package bag

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	_ "github.com/mattn/go-sqlite3" // the driver

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

var errNotAMessage = errors.New("a row lacks its topic, its time or its data")

func (r *reader) readSQLite(ctx context.Context, file *trackedFile) error {
	header := make([]byte, databaseHeaderSize)
	n, _ := file.file.ReadAt(header, 0)
	l, err := parseLayout(header[:n])
	if err != nil {
		return err
	}
	// A recorder that was killed leaves its last messages in the write-ahead log.
	log, err := os.Stat(file.file.Name() + "-wal")
	logged := err == nil && log.Size() > 0
	db, err := openSQLite(ctx, file.file.Name(), logged)
	if err != nil {
		return err
	}
	defer db.Close()
	s := &sqliteReader{reader: r, db: db, topics: map[int64]*Topic{}}
	if err := s.readTopics(ctx); err != nil {
		return fmt.Errorf("reading the topics: %w", err)
	}
	root, err := s.messagesRoot(ctx)
	if err != nil {
		return err
	}
	visit := func(message row) error { return s.add(ctx, message) }
	if logged {
		err = s.queryMessages(ctx, file.report, visit)
	} else {
		err = (&tableWalk{layout: l, file: file, visit: visit, window: make([]byte, 0, bufferSize)}).walk(root, 0)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !logged && file.size != l.pages*int64(l.pageSize):
		r.warn("the recording is cut short; using the first %d messages", s.count)
	case err != nil:
		return fmt.Errorf("the database is damaged after %d messages: %w", s.count, err)
	}
	return nil
}

// openSQLite leaves no lock files behind, unless the write-ahead log has to be read.
func openSQLite(ctx context.Context, path string, logged bool) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	db, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	// Unless the pragma comes first, SQLite refuses all of a file that lacks its end. It stays read-only.
	location := url.URL{Scheme: "file", Path: path, RawQuery: fmt.Sprint("mode=ro&immutable=", !logged)}
	if _, err := db.ExecContext(ctx, "PRAGMA writable_schema = ON; ATTACH ? AS bag", location.String()); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

type sqliteReader struct {
	*reader
	db     *sql.DB
	topics map[int64]*Topic
	// first has the topics with low ids again, which spares most messages the map.
	first [1024]*Topic
	count uint64
}

func (s *sqliteReader) readTopics(ctx context.Context) error {
	var tables, hasDefinitions, hasQoS int
	err := s.db.QueryRowContext(ctx, `SELECT
		(SELECT count(*) FROM bag.sqlite_schema WHERE type = 'table' AND name IN ('topics', 'messages')),
		(SELECT count(*) FROM bag.sqlite_schema WHERE type = 'table' AND name = 'message_definitions'),
		(SELECT count(*) FROM pragma_table_info('topics') WHERE name = 'offered_qos_profiles')`).Scan(&tables, &hasDefinitions, &hasQoS)
	if err != nil {
		return err
	}
	if tables != 2 {
		return errors.New("this database lacks rosbag2's tables")
	}
	if hasDefinitions > 0 { // since Iron
		if err := s.readDefinitions(ctx); err != nil {
			return err
		}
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
			if s.topics[id] = s.declare(name, typeName, encoding, profiles); uint64(id) < uint64(len(s.first)) {
				s.first[id] = s.topics[id]
			}
			return nil
		})
}

func (s *sqliteReader) readDefinitions(ctx context.Context) error {
	var typeName, encoding, text string
	return s.eachRow(ctx, `SELECT topic_type, encoding, encoded_message_definition FROM message_definitions
		WHERE octet_length(encoded_message_definition) <= ?`, []any{rosidl.MaxFileSize}, []any{&typeName, &encoding, &text},
		func() error {
			s.define(typeName, encoding, text)
			return nil
		})
}

func (s *sqliteReader) eachRow(ctx context.Context, query string, args, columns []any, visit func() error) error {
	// The driver starts a goroutine for every row if it can be cancelled, so the caller looks at ctx itself.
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

// messagesRoot returns the first page of the table of messages, if that is laid out as tableWalk expects.
func (s *sqliteReader) messagesRoot(ctx context.Context) (root uint32, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT rootpage FROM bag.sqlite_schema WHERE name = 'messages'
		AND (SELECT group_concat(name || pk) FROM pragma_table_xinfo('messages') WHERE cid < 4) = 'id1,topic_id0,timestamp0,data0'
		AND NOT EXISTS (SELECT 1 FROM pragma_index_list('messages') WHERE origin = 'pk')`).Scan(&root)
	if errors.Is(err, sql.ErrNoRows) {
		err = errors.New("the table of messages lacks rosbag2's columns: id, topic_id, timestamp and data")
	}
	return root, err
}

// queryMessages is the slow way, which also sees the log. A zstd frame needs more than its head unless it
// states its size, which it does if one of the top three bits of its fifth byte is set.
func (s *sqliteReader) queryMessages(ctx context.Context, report func(int64), visit func(row) error) error {
	var message row
	var head sql.RawBytes
	var done int64
	return s.eachRow(ctx, `SELECT topic_id, length(data), iif(substr(data, 1, 4) = ? AND substr(data, 5, 1) < x'20', data, substr(data, 1, ?))
		FROM messages`, []any{[]byte(zstdMagic), zstd.HeaderMaxSize}, []any{&message.topic, &message.size, &head},
		func() error {
			message.head, done = head, done+int64(message.size)
			report(done)
			return errors.Join(ctx.Err(), visit(message))
		})
}

func (s *sqliteReader) add(ctx context.Context, message row) (err error) {
	var topic *Topic
	if uint64(message.topic) < uint64(len(s.first)) {
		topic = s.first[message.topic]
	} else {
		topic = s.topics[message.topic]
	}
	if topic == nil {
		return fmt.Errorf("a message is on topic %d, which was not declared", message.topic)
	}
	size, err := checkSize(message.size)
	if isCompressed(message.head) {
		size, err = s.originalSize(ctx, message)
	}
	if err == nil {
		topic.add(size)
		s.count++
	}
	return err
}

func (s *sqliteReader) originalSize(ctx context.Context, message row) (uint64, error) {
	return s.decompressors.originalSize(message.head, func() (_ io.Reader, err error) {
		data := message.head
		if uint64(len(data)) < message.size {
			err = s.db.QueryRowContext(ctx, "SELECT data FROM messages WHERE id = ?", message.id).Scan(&data)
		}
		return bytes.NewReader(data), err
	})
}
