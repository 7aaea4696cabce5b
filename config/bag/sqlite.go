package bag

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/klauspost/compress/zstd"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// batchRows is how many messages are fetched at a time. It bounds the memory that takes, and paces
// the progress reports.
const batchRows = 4096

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
			s.topics[id] = s.declare(name, typeName, encoding, profiles)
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
