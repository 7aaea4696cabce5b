package cyclone_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/testenv"
)

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestRecordedVerdicts(t *testing.T) {
	dir := testenv.Cases(t, "cyclone")
	rows := strings.Split(strings.TrimSpace(readFile(t, filepath.Join(dir, "verdicts.tsv"))), "\n")[1:]
	for _, row := range rows {
		fields := strings.Split(row, "\t")
		name, accepted, enabled, note := fields[0], fields[1] == "yes", fields[2] == "yes", fields[3]
		uri := name
		if filepath.Ext(name) == ".uri" {
			uri = readFile(t, filepath.Join(dir, name))
		}
		config := cyclone.CheckURI(uri, cyclone.Options{Dir: dir})
		if config.Accepted() != accepted || config.SharedMemory() != enabled {
			t.Errorf("%s (%s): accepted %v, shared memory %v: %v", name, note, config.Accepted(), config.SharedMemory(), config.Findings)
		}
		misread := strings.Contains(note, "MISREAD") || strings.Contains(note, "IGNORED") || strings.Contains(note, "thread names")
		if warned := finding.Any(config.Findings, finding.Warning); accepted && warned != misread {
			t.Errorf("%s (%s): %v", name, note, config.Findings)
		}
	}
}
