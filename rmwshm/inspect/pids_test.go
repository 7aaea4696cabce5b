package inspect

import (
	"maps"
	"strings"
	"testing"
)

const lockTable = `1: FLOCK  ADVISORY  WRITE 1234 00:2d:77 0 EOF
1: -> FLOCK  ADVISORY  WRITE 99 00:2d:77 0 EOF
2: POSIX  ADVISORY  WRITE 55 00:2d:78 0 EOF
3: FLOCK  ADVISORY  WRITE 0 fd:01:9 0 EOF
`

func TestOnlyHoldersOfAFlockCount(t *testing.T) {
	if got, want := parseLocks(lockTable), (map[string]int{"00:2d:77": 1234, "fd:01:9": 0}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzParseLocks(f *testing.F) {
	f.Add(lockTable)
	f.Fuzz(func(t *testing.T, table string) {
		for file := range parseLocks(table) {
			if !strings.Contains(table, file) {
				t.Errorf("%q is not in the table", file)
			}
		}
	})
}
