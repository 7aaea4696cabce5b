package rosidl

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
)

func TestLayoutsAgreeWithTheCompiler(t *testing.T) {
	registry := open(t, testenv.Cases(t, "interfaces"))
	table, err := os.ReadFile(testenv.Cases(t, "interfaces", "layouts.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	if len(rows) < 100 {
		t.Fatalf("only %d rows", len(rows))
	}
	for _, row := range rows {
		name, _, _ := strings.Cut(row, "\t")
		got := name + "\tno\t-"
		if m := message(t, registry, name); m.POD() {
			got = fmt.Sprintf("%s\tyes\t%d", name, m.CSize())
		}
		if got != row {
			t.Errorf("got %q, want %q", got, row)
		}
	}
}

func TestBuiltInTableMatchesTheStandardPackages(t *testing.T) {
	files, builtIn := open(t, testenv.Cases(t, "interfaces")), open(t)
	names := slices.DeleteFunc(files.LocalNames(), func(name string) bool { return strings.HasPrefix(name, "test_msgs/") })
	if !slices.Equal(names, builtIn.Names()) {
		t.Fatalf("the table has %v, want %v", builtIn.Names(), names)
	}
	for _, name := range names {
		if got, want := describe(t, builtIn, name), describe(t, files, name); got != want {
			t.Errorf("the table has\n%s\nwant\n%s", got, want)
		}
	}
}
