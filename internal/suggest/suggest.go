// Package suggest finds the name that a mistyped one was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate closest to name, ignoring letter case, if any is close enough to be
// a slip of the hand. Among equals it picks the first in alphabetical order, so the answer does not
// depend on the order of candidates.
func Nearest(name string, candidates []string) (nearest string, ok bool) {
	name = strings.ToLower(name)
	least := min(1+len(name)/4, 4)
	for _, candidate := range candidates {
		if max(len(candidate)-len(name), len(name)-len(candidate)) > least {
			continue
		}
		distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate))
		if distance < least || distance == least && (!ok || candidate < nearest) {
			nearest, least, ok = candidate, distance, true
		}
	}
	return nearest, ok
}

// Hint returns `; did you mean "nearest"?` to end an error message with, or nothing.
func Hint(name string, candidates []string) string {
	if nearest, ok := Nearest(name, candidates); ok {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}
