package validate_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/config/validate"
	"github.com/shmctl/shmctl/internal/testenv"
)

func TestRecognise(t *testing.T) {
	for _, file := range []struct {
		path, head string
		want       bool
	}{
		{"dds.xml", "\ufeff<?xml version='1.0'?>\r\n<!-- a\n<b> -->\n<cyclonedds xmlns=", true},
		{"DDS.XML", "<CycloneDDS>", true},
		{"package.xml", "<package><!-- see <CycloneDDS> --></package>", false},
		{"notes.md", "<CycloneDDS>", false},
		{"pools.toml", "[general]\n[[segment]]\n  [[ segment.mempools ]]", true},
		{"pools.toml", "[[segment]]\nmempool = [", true},
		{"shm.toml", "version = 1\n[[segment]]\n# no mempool = [] here", false},
	} {
		if got := validate.Recognise(file.path, []byte(file.head)); got != file.want {
			t.Errorf("%s with %q: got %v", file.path, file.head, got)
		}
	}
}

// The readers name their rules where they report them, so the list is held to their source.
func TestRulesAreListedAndDocumented(t *testing.T) {
	reported := regexp.MustCompile(`(?:\.(?:Error|Warn|Info|finding)\(.*?, |Rule: )"([a-z0-9-]+)"`)
	found := map[string]bool{}
	for _, folder := range []string{"cyclone", "rouditoml", "internal/source", "validate"} {
		paths, _ := filepath.Glob(testenv.Path(t, "config", folder, "*.go"))
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			for _, match := range reported.FindAllStringSubmatch(read(t, path), -1) {
				found[match[1]] = true
			}
		}
	}
	delete(found, "no-pool") // one of check's
	if got, want := slices.Sorted(maps.Keys(validate.Rules())), slices.Sorted(maps.Keys(found)); !slices.Equal(got, want) {
		t.Errorf("listed %v\nreported %v", got, want)
	}
	manual := read(t, testenv.Path(t, "docs", "configuration.md"))
	for name, summary := range validate.Rules() {
		if row := fmt.Sprintf("| `%s` | %s |", name, summary); !strings.Contains(manual, row) {
			t.Errorf("the manual lacks %s", row)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
