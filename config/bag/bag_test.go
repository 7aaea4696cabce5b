package bag

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
)

// mixed has messages of many sizes on two topics, and none on a third.
func mixed(count int) script {
	return script{
		[]channel{
			{"/camera", "sensor_msgs/msg/Image", "- {history: 1, depth: 2, reliability: 2, durability: 2}"},
			{"/chatter", "std_msgs/msg/String", ""},
			{"/silent", "std_msgs/msg/String", ""},
		},
		func(yield func(int, []byte) bool) {
			random := rand.New(rand.NewPCG(1, 2))
			for i := range count {
				channel, size := 1, 9+random.IntN(200)
				if i%500 == 3 {
					channel, size = 0, 100_000+random.IntN(200_000)
				}
				data := make([]byte, size)
				for j := 4; j < size; j += 7 {
					data[j] = byte(random.Uint32())
				}
				if !yield(channel, data) {
					return
				}
			}
		},
	}
}

// expected sums up the first count messages of a script in the form that summary has.
func (s script) expected(count uint64) string {
	sizes := make([][]int, len(s.channels))
	for channel, data := range s.messages {
		if count == 0 {
			break
		}
		sizes[channel], count = append(sizes[channel], len(data)), count-1
	}
	var text strings.Builder
	for i, c := range s.channels {
		if len(sizes[i]) > 0 {
			fmt.Fprintf(&text, "%s %s %d x %d..%d\n", c.name, c.typeName, len(sizes[i]), slices.Min(sizes[i]), slices.Max(sizes[i]))
		}
	}
	return text.String()
}

func summary(r *Recording) (text string, count uint64) {
	for _, topic := range r.Topics {
		if count += topic.Count; topic.Count > 0 {
			text += fmt.Sprintf("%s %s %d x %d..%d\n", topic.Name, topic.Type, topic.Count, topic.Min, topic.Max)
		}
	}
	return text, count
}

func read(t testing.TB, paths ...string) *Recording {
	t.Helper()
	recording, err := Read(t.Context(), nil, paths...)
	must(t, err)
	return recording
}

// forms writes a script into a folder in each way that rosbag2 can.
var forms = map[string]func(t testing.TB, s script, base string) string{
	"mcap-unchunked": mcapForm(mcapOptions{}),
	"mcap":           mcapForm(mcapOptions{chunkSize: 768 << 10}),
	"mcap-crc":       mcapForm(mcapOptions{chunkSize: 768 << 10, checksum: true}),
	"mcap-zstd":      mcapForm(mcapOptions{chunkSize: 768 << 10, compression: "zstd", checksum: true}),
	"mcap-lz4":       mcapForm(mcapOptions{chunkSize: 768 << 10, compression: "lz4"}),
	"mcap-zstd-file": func(t testing.TB, s script, base string) string {
		return compressFile(t, s.writeMCAP(t, base+".mcap", mcapOptions{chunkSize: 768 << 10}))
	},
	"mcap-zstd-messages": func(t testing.TB, s script, base string) string {
		return s.compressed(t, "zstd").writeMCAP(t, base+".mcap", mcapOptions{chunkSize: 768 << 10})
	},
	"sqlite": func(t testing.TB, s script, base string) string { return s.writeSQLite(t, base+".db3") },
	"sqlite-zstd-file": func(t testing.TB, s script, base string) string {
		return compressFile(t, s.writeSQLite(t, base+".db3"))
	},
	"sqlite-zstd-messages": func(t testing.TB, s script, base string) string {
		return s.compressed(t, "zstd").writeSQLite(t, base+".db3")
	},
}

func mcapForm(options mcapOptions) func(testing.TB, script, string) string {
	return func(t testing.TB, s script, base string) string { return s.writeMCAP(t, base+".mcap", options) }
}

func TestEveryFormWholeAndCutShort(t *testing.T) {
	const count = 5000
	s := mixed(count)
	for name, write := range forms {
		t.Run(name, func(t *testing.T) {
			folder, scratch := t.TempDir(), t.TempDir()
			t.Setenv("TMPDIR", scratch)
			path := write(t, s, filepath.Join(folder, "a b#c%20"))
			var reports []int64
			recording, err := Read(t.Context(), func(done, total int64) { reports = append(reports, done-total) }, folder)
			must(t, err)
			if got, _ := summary(recording); got != s.expected(count) || len(recording.Warnings) > 0 {
				t.Errorf("got\n%s%q\nwant\n%s", got, recording.Warnings, s.expected(count))
			}
			if len(recording.Topics) != 3 || recording.Topics[0].Offers[0].Depth != 2 {
				t.Errorf("topics: %+v", recording.Topics)
			}
			if reports[0] >= 0 || !slices.IsSorted(reports) || reports[len(reports)-1] != 0 {
				t.Errorf("progress, less the total: %v", reports)
			}

			info, err := os.Stat(path)
			must(t, err)
			for _, percent := range []int64{95, 73, 51} {
				must(t, os.Truncate(path, info.Size()*percent/100))
				recording := read(t, path)
				got, found := summary(recording)
				if got != s.expected(found) || int64(found) < count*(percent-20)/100 {
					t.Errorf("%d%% of the file gives\n%swant\n%s", percent, got, s.expected(found))
				}
				if len(recording.Warnings) != 1 || !strings.Contains(recording.Warnings[0], "cut short") {
					t.Errorf("%d%% of the file: warnings %q", percent, recording.Warnings)
				}
			}
			left, _ := filepath.Glob(filepath.Join(filepath.Dir(folder), "*", "*"))
			if !slices.Equal(left, []string{path}) {
				t.Errorf("files afterwards: %q", left)
			}
		})
	}
}

func TestRecordedCases(t *testing.T) {
	const want = "/rosout rcl_interfaces/msg/Log 10 x 176..176\n/topic std_msgs/msg/String 10 x 24..24\n"
	for _, path := range []string{"talker-mcap", "talker-mcap/talker.mcap", "talker-sqlite3/metadata.yaml", "talker-sqlite3/talker.db3"} {
		recording := read(t, testenv.Cases(t, "bags", path))
		if got, _ := summary(recording); got != want || len(recording.Warnings) > 0 {
			t.Errorf("%s: got\n%s%q", path, got, recording.Warnings)
		}
		rosout := recording.Topics[slices.IndexFunc(recording.Topics, func(t *Topic) bool { return t.Name == "/rosout" })]
		if len(rosout.Offers) != 1 || rosout.Offers[0].Latched() == 0 || rosout.Offers[0].HistoryKnown {
			t.Errorf("%s: /rosout offers %+v", path, rosout.Offers)
		}
	}
}

func TestCompressedMessagesThatDoNotStateTheirSize(t *testing.T) {
	s, folder := mixed(20), t.TempDir()
	packed := s.compressed(t, "zstd-stream")
	for _, path := range []string{packed.writeSQLite(t, folder+"/a.db3"), packed.writeMCAP(t, folder+"/a.mcap", mcapOptions{})} {
		if got, _ := summary(read(t, path)); got != s.expected(20) {
			t.Errorf("%s: got\n%swant\n%s", path, got, s.expected(20))
		}
	}
}

func TestSplitRecording(t *testing.T) {
	s, folder := mixed(10), t.TempDir()
	compressFile(t, s.writeMCAP(t, folder+"/run_0.mcap", mcapOptions{}))
	compressFile(t, s.writeMCAP(t, folder+"/run_1.mcap", mcapOptions{}))
	s.writeMCAP(t, folder+"/run_1.mcap", mcapOptions{}) // left by playing the bag
	must(t, os.WriteFile(folder+"/run_2.mcap", nil, 0o644))
	must(t, os.WriteFile(folder+"/metadata.yaml", []byte(`rosbag2_bagfile_information:
  relative_file_paths: [run/run_0.mcap.zstd, run/run_1.mcap.zstd]
  topics_with_message_count:
    - topic_metadata:
        name: /chatter
        type: std_msgs/msg/String
        offered_qos_profiles:
          - {history: keep_last, depth: 7}
`), 0o644))
	recording := read(t, folder)
	if _, count := summary(recording); count != 20 || len(recording.Warnings) != 1 {
		t.Errorf("%d messages and warnings %q, want 20 and one about the empty file", count, recording.Warnings)
	}
	if camera, chatter := recording.Topics[0].Offers, recording.Topics[1].Offers; len(camera) != 1 || len(chatter) != 1 || chatter[0].Depth != 7 {
		t.Errorf("offers: %+v and %+v", camera, chatter)
	}

	must(t, os.Remove(folder+"/run_0.mcap.zstd"))
	if _, err := Read(t.Context(), nil, folder); err == nil || !strings.Contains(err.Error(), "run_0.mcap.zstd") {
		t.Errorf("with a part missing: %v", err)
	}
}

func TestMessagesStillInTheWriteAheadLog(t *testing.T) {
	for _, compression := range []string{"", "zstd", "zstd-stream"} {
		s, path := mixed(50), t.TempDir()+"/a.db3"
		db, err := sql.Open("sqlite3", path+"?_journal=WAL")
		must(t, err)
		s.compressed(t, compression).insert(t, db)
		if got, _ := summary(read(t, path)); got != s.expected(50) {
			t.Errorf("compression %q: got\n%swant\n%s", compression, got, s.expected(50))
		}
		must(t, db.Close())
	}
}

func TestZerosAfterAPowerCut(t *testing.T) {
	s := mixed(3000)
	for _, compression := range []string{"", "zstd", "lz4"} {
		var file bytes.Buffer
		s.mcap(t, &file, mcapOptions{chunkSize: 64 << 10, compression: compression})
		clear(file.Bytes()[file.Len()*3/4:])
		path := t.TempDir() + "/a.mcap"
		must(t, os.WriteFile(path, file.Bytes(), 0o644))
		recording := read(t, path)
		if got, count := summary(recording); got != s.expected(count) || count < 1500 || len(recording.Warnings) != 1 {
			t.Errorf("compression %q: got\n%s%q", compression, got, recording.Warnings)
		}
	}
}

func TestDamageIsAnErrorThatNamesThePlace(t *testing.T) {
	s, folder := mixed(2000), t.TempDir()
	contents := func(path string, damage func(data []byte)) []byte {
		data, err := os.ReadFile(path)
		must(t, err)
		damage(data)
		return data
	}
	overwrite := func(data []byte) { copy(data[len(data)/2:], bytes.Repeat([]byte{0xfe}, 9)) }
	finished := func(records []byte) []byte { return slices.Concat(mcapMagic, records, mcapMagic) }
	execute(t, folder+"/other.db3", "CREATE TABLE topics(id); CREATE VIEW messages AS SELECT 1")
	renamed := mixed(1).writeSQLite(t, folder+"/renamed.db3")
	execute(t, renamed, "ALTER TABLE messages RENAME data TO text")

	for _, test := range []struct {
		want string
		data []byte
	}{
		{"at byte 33 is damaged", contents(s.writeMCAP(t, folder+"/z", mcapOptions{chunkSize: 8 << 20, compression: "zstd"}), overwrite)},
		{"checksum is wrong", contents(s.writeMCAP(t, folder+"/c", mcapOptions{chunkSize: 8 << 20, checksum: true}), func(data []byte) { data[len(data)-51]++ })},
		{"at byte 8 is damaged: it is longer", finished([]byte{9, 0, 0, 0, 0, 1, 0, 0, 0})},
		{"channel 7, which was not declared", finished(record(nil, opMessage, uint16(7), [24]byte{}))},
		{"too short", finished(record(nil, opChannel, uint16(1), uint16(1), uint32(500)))},
		{`compression "brotli" is unknown`, finished(record(nil, opChunk, [28]byte{}, "brotli", uint64(0)))},
		{"damaged after 0 messages", contents(s.writeSQLite(t, folder+"/d"), func(data []byte) { clear(data[2*4096 : 3*4096]) })},
		{"lacks rosbag2's tables", contents(folder+"/other.db3", func([]byte) {})},
		{"lacks rosbag2's columns", contents(renamed, func([]byte) {})},
		{"ROS 1 bag", []byte("#ROSBAG V2.0\n")},
		{"neither an MCAP file nor", []byte("hello")},
	} {
		path := folder + "/damaged"
		must(t, os.WriteFile(path, test.data, 0o644))
		if _, err := Read(t.Context(), nil, path); err == nil || !strings.Contains(err.Error(), test.want) || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestCancellingLeavesNoFile(t *testing.T) {
	for _, form := range []string{"mcap-zstd", "sqlite", "sqlite-zstd-file"} {
		path, scratch := forms[form](t, mixed(2000), t.TempDir()+"/a"), t.TempDir()
		t.Setenv("TMPDIR", scratch)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := Read(ctx, func(int64, int64) { cancel() }, path)
		if left, _ := os.ReadDir(scratch); !errors.Is(err, context.Canceled) || len(left) > 0 {
			t.Errorf("%s: error %v, and left %v", form, err, left)
		}
	}
}

func FuzzMCAP(f *testing.F) {
	for _, compression := range []string{"", "zstd", "lz4"} {
		var file bytes.Buffer
		mixed(3).compressed(f, strings.TrimSuffix(compression, "lz4")).mcap(f, &file, mcapOptions{chunkSize: 100, compression: compression})
		f.Add(file.Bytes()[len(mcapMagic):], true)
	}
	f.Fuzz(func(t *testing.T, records []byte, finished bool) {
		r := newReader(nil)
		defer r.decompressors.close()
		if r.readMCAP(t.Context(), newStream(bytes.NewReader(slices.Concat(mcapMagic, records))), finished) != nil {
			return
		}
		for _, topic := range r.topics {
			if topic.Min > topic.Max || topic.Max >= 1<<32 {
				t.Errorf("%+v", topic)
			}
		}
	})
}
