package bag

import (
	"bytes"
	"database/sql"
	"os"
	"reflect"
	"testing"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/msgs/rcl_interfaces"
	"github.com/shmctl/shmctl/ddsbridge/msgs/std_msgs"
	"github.com/shmctl/shmctl/internal/testenv"
)

// The test of the codec against recorded messages is here because ddsbridge builds without SQLite.
func TestRecordedMessagesSurviveDecodingAndEncoding(t *testing.T) {
	db, err := openSQLite(t.Context(), testenv.Cases(t, "bags", "talker-sqlite3", "talker.db3"), false)
	must(t, err)
	defer db.Close()
	inMCAP := firstChunk(t, testenv.Cases(t, "bags", "talker-mcap", "talker.mcap"))
	var name string
	var data sql.RawBytes
	count := 0
	must(t, (&sqliteReader{db: db}).eachRow(t.Context(), "SELECT name, data FROM messages JOIN topics ON topics.id = topic_id", nil, []any{&name, &data}, func() error {
		var first, second cdr.Message = &std_msgs.String{}, &std_msgs.String{}
		if name == "/rosout" {
			first, second = &rcl_interfaces.Log{}, &rcl_interfaces.Log{}
		}
		must(t, cdr.Unmarshal(data, first))
		again, err := cdr.Marshal(first)
		must(t, err)
		must(t, cdr.Unmarshal(again, second))
		if !reflect.DeepEqual(first, second) || !sameButForPadding(again, data) || !bytes.Contains(inMCAP, data) {
			t.Errorf("%+v\nrecorded as %x\nencodes as  %x", first, []byte(data), again)
		}
		count++
		return nil
	}))
	if count != 20 {
		t.Errorf("%d messages", count)
	}
}

// sameButForPadding allows for the recorder's middleware, which pads to four bytes and leaves padding unset.
func sameButForPadding(ours, recorded []byte) bool {
	if (len(ours)+3)&^3 != len(recorded) {
		return false
	}
	for i, b := range ours {
		if b != 0 && b != recorded[i] {
			return false
		}
	}
	return true
}

func firstChunk(t *testing.T, path string) []byte {
	file, err := os.ReadFile(path)
	must(t, err)
	_, frame, _ := bytes.Cut(file, []byte(zstdMagic))
	decoder, err := newZstdReader(bytes.NewReader(append([]byte(zstdMagic), frame...)), 1)
	must(t, err)
	defer decoder.Close()
	var chunk bytes.Buffer
	_, _ = chunk.ReadFrom(decoder) // It fails at the record that follows the frame.
	return chunk.Bytes()
}
