package cyclone_test

import (
	"os"
	"path/filepath"
	"slices"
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

func TestRecordedFilesAsBase(t *testing.T) {
	paths, _ := filepath.Glob(testenv.Cases(t, "cyclone", "*.xml"))
	warnings := func(config *cyclone.Config) int {
		return len(slices.DeleteFunc(config.Findings, func(f finding.Finding) bool { return f.Severity != finding.Warning }))
	}
	for _, path := range paths {
		base := cyclone.CheckURI(path, cyclone.Options{})
		if !base.Accepted() {
			continue
		}
		allowed := warnings(base)
		for _, on := range []bool{true, false} {
			generated := generate(t, cyclone.FileOptions{SharedMemory: on, Base: path, Interface: "eth0"})
			config := cyclone.CheckText("f", generated.Text, cyclone.Options{})
			if config.SharedMemory() != on || !config.Cured() || warnings(config) > allowed && generated.Uncured == "" {
				t.Errorf("%s: %v in\n%s", path, config.Findings, generated.Text)
			}
			requireKept(t, base, config)
			if comments := strings.Count(readFile(t, path), "<!--"); strings.Count(string(generated.Text), "<!--") < comments {
				t.Errorf("%s: some of %d comments are lost from\n%s", path, comments, generated.Text)
			}
		}
	}
}
