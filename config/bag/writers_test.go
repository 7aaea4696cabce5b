package bag

import (
	"bufio"
	"bytes"
	"database/sql"
	"encoding/binary"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type channel struct{ name, typeName, offers string }

// A script is what to record. Messages are given with the index of their channel.
type script struct {
	channels []channel
	messages iter.Seq2[int, []byte]
}

var encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithSingleSegment(true))

func compress(t testing.TB, compression string, data []byte) []byte {
	var packed bytes.Buffer
	var writer io.WriteCloser
	switch compression {
	case "":
		return data
	case "zstd":
		return encoder.EncodeAll(data, nil)
	case "zstd-stream":
		// A flush makes the encoder write its header before it knows the size.
		stream, err := zstd.NewWriter(&packed, zstd.WithWindowSize(1<<16), zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
		must(t, err)
		_, err = stream.Write(data[:1])
		must(t, err)
		must(t, stream.Flush())
		writer, data = stream, data[1:]
	case "lz4":
		stream := lz4.NewWriter(&packed)
		must(t, stream.Apply(lz4.BlockSizeOption(lz4.Block64Kb)))
		writer = stream
	}
	_, err := writer.Write(data)
	must(t, err)
	must(t, writer.Close())
	return packed.Bytes()
}

// compressed returns the script with each message compressed.
func (s script) compressed(t testing.TB, compression string) script {
	return script{s.channels, func(yield func(int, []byte) bool) {
		for channel, data := range s.messages {
			if !yield(channel, compress(t, compression, data)) {
				return
			}
		}
	}}
}

func compressFile(t testing.TB, path string) string {
	plain, err := os.Open(path)
	must(t, err)
	defer plain.Close()
	packed, err := os.Create(path + ".zstd")
	must(t, err)
	writer, err := zstd.NewWriter(packed, zstd.WithEncoderLevel(zstd.SpeedFastest))
	must(t, err)
	_, err = io.Copy(writer, plain)
	must(t, err)
	must(t, writer.Close())
	must(t, packed.Close())
	must(t, os.Remove(path))
	return packed.Name()
}

type mcapOptions struct {
	// chunkSize is 0 for a file without chunks.
	chunkSize   int
	compression string
	checksum    bool
}

// record appends an MCAP record. Strings get their length, and []byte does not.
func record(out []byte, op byte, fields ...any) []byte {
	start := len(out)
	out = append(out, op, 0, 0, 0, 0, 0, 0, 0, 0)
	for _, field := range fields {
		switch field := field.(type) {
		case string:
			out = append(binary.LittleEndian.AppendUint32(out, uint32(len(field))), field...)
		case []byte:
			out = append(out, field...)
		default:
			out, _ = binary.Append(out, binary.LittleEndian, field)
		}
	}
	binary.LittleEndian.PutUint64(out[start+1:], uint64(len(out)-start-recordHeadSize))
	return out
}

func (s script) mcap(t testing.TB, file io.Writer, options mcapOptions) {
	out := bufio.NewWriter(file)
	write := func(data []byte) { _, _ = out.Write(data) } // Flush reports the error.
	write(record(bytes.Clone(mcapMagic), 0x01, "ros2", "test"))
	var pending []byte
	for i, c := range s.channels {
		id := uint16(i + 1)
		metadata := record(nil, 0, "offered_qos_profiles", c.offers)[recordHeadSize:]
		pending = record(pending, opSchema, id, c.typeName, "ros2msg", "# text")
		pending = record(pending, opChannel, id, id, c.name, "cdr", string(metadata))
	}
	flush := func() {
		if options.chunkSize > 0 {
			var checksum uint32
			if options.checksum {
				checksum = crc32.ChecksumIEEE(pending)
			}
			packed := compress(t, options.compression, pending)
			write(record(nil, opChunk, [2]uint64{}, uint64(len(pending)), checksum, options.compression, uint64(len(packed)), packed))
		} else {
			write(pending)
		}
		pending = pending[:0]
	}
	times := make([]byte, messageHeadSize-2)
	for channel, data := range s.messages {
		if pending = record(pending, opMessage, uint16(channel+1), times, data); len(pending) >= options.chunkSize {
			flush()
		}
	}
	flush()
	write(append(record(record(nil, 0x0f, uint32(0)), opFooter, [20]byte{}), mcapMagic...))
	must(t, out.Flush())
}

func (s script) writeMCAP(t testing.TB, path string, options mcapOptions) string {
	file, err := os.Create(path)
	must(t, err)
	s.mcap(t, file, options)
	must(t, file.Close())
	return path
}

func (s script) writeSQLite(t testing.TB, path string) string {
	db, err := sql.Open("sqlite3", path+"?_sync=OFF&_journal=MEMORY")
	must(t, err)
	s.insert(t, db)
	must(t, db.Close())
	return path
}

func (s script) insert(t testing.TB, db *sql.DB) {
	_, err := db.Exec(`
		CREATE TABLE topics(id INTEGER PRIMARY KEY, name TEXT, type TEXT, serialization_format TEXT, offered_qos_profiles TEXT);
		CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);
		CREATE INDEX timestamp_idx ON messages (timestamp)`)
	must(t, err)
	tx, err := db.Begin()
	must(t, err)
	for i, c := range s.channels {
		_, err := tx.Exec("INSERT INTO topics VALUES (?, ?, ?, 'cdr', ?)", i+1, c.name, c.typeName, c.offers)
		must(t, err)
	}
	insert, err := tx.Prepare("INSERT INTO messages VALUES (NULL, ?, ?, ?)")
	must(t, err)
	now := int64(1e18)
	for channel, data := range s.messages {
		now += 1e6
		_, err := insert.Exec(channel+1, now, data)
		must(t, err)
	}
	must(t, tx.Commit())
}
