package bag

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
)

func execute(t testing.TB, path, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite3", path+"?_sync=OFF&_journal=MEMORY")
	must(t, err)
	defer db.Close()
	_, err = db.Exec(statements)
	must(t, err)
}

// sqliteSummary is SQLite's own answer, in the form that summary has.
func sqliteSummary(t *testing.T, path string) (text string) {
	db, err := sql.Open("sqlite3", path)
	must(t, err)
	defer db.Close()
	must(t, db.QueryRow(`SELECT group_concat(line, '') FROM (
		SELECT printf('%s %s %d x %d..%d' || char(10), name, type, count(*), min(length(data)), max(length(data))) AS line
		FROM messages JOIN topics ON topics.id = topic_id GROUP BY name ORDER BY name)`).Scan(&text))
	return text
}

func TestTheWalkAgreesWithSQLite(t *testing.T) {
	for _, pageSize := range []int{512, 4096, 65536} {
		for name, change := range map[string]string{
			"as recorded": "",
			"with freed pages and large ids": `DELETE FROM messages WHERE id % 7 < 3 OR length(data) > 100000;
				UPDATE messages SET id = id << 50, timestamp = id % 3, topic_id = iif(topic_id = 2, 70000, topic_id); UPDATE topics SET id = 70000 WHERE id = 2`,
			"with pointer maps":   "PRAGMA auto_vacuum = FULL; VACUUM",
			"with another column": "ALTER TABLE messages ADD COLUMN note DEFAULT 1; UPDATE messages SET note = 2 WHERE id > 9",
		} {
			t.Run(fmt.Sprint(pageSize, " ", name), func(t *testing.T) {
				s, random := mixed(0), rand.New(rand.NewPCG(5, uint64(pageSize)))
				s.channels[0].offers += "\n#" + strings.Repeat("é", 100_000) + "\n- {history: 1, depth: 9}"
				s.messages = func(yield func(int, []byte) bool) {
					// Sizes around a page decide whether a row overflows, and by how much.
					for size := pageSize - 70; size < pageSize && yield(0, make([]byte, size)); size++ {
						yield(1, make([]byte, random.IntN(200)))
						yield(2, make([]byte, random.IntN(3*pageSize)))
					}
				}
				path := t.TempDir() + "/a.db3"
				execute(t, s.writeSQLite(t, path), fmt.Sprintf("PRAGMA page_size = %d; VACUUM; %s", pageSize, change))
				want, plain := sqliteSummary(t, path), read(t, path)
				for _, recording := range []*Recording{plain, read(t, compressFile(t, path))} {
					if got, _ := summary(recording); got != want || len(recording.Warnings) > 0 || len(recording.Topics[0].Offers) != 2 {
						t.Errorf("got\n%s%q\nwant\n%s", got, recording.Warnings, want)
					}
				}
			})
		}
	}
}

func TestUnpackingLeavesOutTheBodiesOfMessages(t *testing.T) {
	whole, err := os.ReadFile(mixed(2000).writeSQLite(t, t.TempDir()+"/a.db3"))
	must(t, err)
	file, err := os.Create(t.TempDir() + "/unpacked")
	must(t, err)
	defer file.Close()
	must(t, unpackSparsely(file, newStream(bytes.NewReader(whole))))
	var stat syscall.Stat_t
	must(t, syscall.Stat(file.Name(), &stat))
	if stat.Size != int64(len(whole)) || stat.Blocks*512 > stat.Size/2 {
		t.Errorf("%d bytes became %d, of which %d are stored", len(whole), stat.Size, stat.Blocks*512)
	}
}

func FuzzLeaf(f *testing.F) {
	file, err := os.ReadFile(mixed(4).writeSQLite(f, f.TempDir()+"/a.db3"))
	must(f, err)
	f.Add(file[2*4096 : 3*4096])
	f.Fuzz(func(t *testing.T, data []byte) {
		page := make([]byte, max(len(data), 512))
		copy(page, data)
		w := tableWalk{layout: layout{usable: len(page)}, visit: func(message row) error {
			if uint64(len(message.head)) > message.size {
				t.Errorf("%d bytes of a message of %d", len(message.head), message.size)
			}
			return nil
		}}
		_ = w.leaf(page)
		_, _ = childrenOf(page)
	})
}
