package config

import (
	"fmt"
	"strings"

	"github.com/shmctl/shmctl/config/internal/tomltree"
	"github.com/shmctl/shmctl/internal/finding"
)

// A Source is where something was declared. It is zero for what was not read from a manifest.
type Source struct {
	finding.Position
	value *tomltree.Value
}

// Where returns the position of a key below the declaration, such as Where("qos", "depth"), and
// whether the key was written. If not, the position is the declaration's.
func (s Source) Where(keys ...string) (finding.Position, bool) {
	value := s.value
	for _, key := range keys {
		if value == nil || value.Kind != tomltree.Table {
			return s.Position, false
		}
		value = value.Get(key)
	}
	if value == nil {
		return s.Position, false
	}
	return position(s.File, value.Place), true
}

// At is Where without the second result.
func (s Source) At(keys ...string) finding.Position {
	at, _ := s.Where(keys...)
	return at
}

func position(file string, place tomltree.Place) finding.Position {
	return finding.Position{File: file, Line: place.Line, Column: place.Column}
}

// RuleManifest is the rule of every finding about a manifest that cannot be loaded.
const RuleManifest = "manifest"

// An Error holds the findings that make a manifest unusable. There is at least one.
type Error struct{ Findings []finding.Finding }

func (e *Error) Error() string {
	lines := make([]string, len(e.Findings))
	for i, f := range e.Findings {
		lines[i] = f.Message
		if f.File != "" {
			lines[i] = fmt.Sprintf("%s: %s", f.Location(), f.Message)
		}
		if f.Fix != "" {
			lines[i] += "\n  " + strings.ReplaceAll(f.Fix, "\n", "\n  ")
		}
	}
	return strings.Join(lines, "\n")
}
