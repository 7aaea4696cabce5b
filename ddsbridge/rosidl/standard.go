package rosidl

import (
	_ "embed" // for the table
	"strings"
	"sync"
)

//go:embed standard.txt
var standardTable string

// standard gives the declarations of each built-in interface, separated by semicolons.
var standard = sync.OnceValue(func() map[string]string {
	table := map[string]string{}
	for line := range strings.Lines(standardTable) {
		if name, declarations, ok := strings.Cut(line, ":"); ok && line[0] != '#' {
			table[name] = declarations
		}
	}
	return table
})

func standardDefinition(name string) (text string, ok bool) {
	declarations, ok := standard()[name]
	return strings.ReplaceAll(declarations, ";", "\n"), ok
}
