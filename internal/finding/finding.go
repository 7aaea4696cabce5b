// Package finding is what check, validate and doctor report, and how it is printed.
package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Severity says how much a finding matters.
type Severity string

// The severities, worst first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// AtLeast reports whether s is as bad as other, or worse.
func (s Severity) AtLeast(other Severity) bool { return s.rank() <= other.rank() }

func (s Severity) rank() int { return slices.Index([]Severity{Error, Warning, Info}, s) }

// A Position is a place in a file. Lines and columns count from 1, columns in characters, and 0
// means unknown.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column,omitempty"`
}

// Location returns file:line:column, less what is unknown. It is not called String, since the types
// that embed a Position would inherit that.
func (p Position) Location() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return p.File + ":" + strconv.Itoa(p.Line)
	}
	return p.File + ":" + strconv.Itoa(p.Line) + ":" + strconv.Itoa(p.Column)
}

// Compare orders positions by file, line and column.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.File, other.File), cmp.Compare(p.Line, other.Line), cmp.Compare(p.Column, other.Column))
}

// A Finding is one problem, where it is, and what to do about it.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	Position
	// Excerpt is the line of text at Position.
	Excerpt string `json:"excerpt,omitempty"`
	Fix     string `json:"fix,omitempty"`
	// Related points at other places involved, such as the far end of a mismatch.
	Related []Note `json:"related,omitempty"`
}

// A Note is a secondary place of a finding.
type Note struct {
	Message string `json:"message"`
	Position
}

// Sort puts findings in an order that does not depend on the order they were found in: by position,
// then worst first.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			a.Compare(b.Position),
			cmp.Compare(a.Severity.rank(), b.Severity.rank()),
			cmp.Compare(a.Rule, b.Rule),
			cmp.Compare(a.Message, b.Message),
		)
	})
}

// Any reports whether some finding is at least as bad as severity.
func Any(findings []Finding, severity Severity) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity.AtLeast(severity) })
}

// Summary counts findings by severity, as in "1 error, 2 warnings".
func Summary(findings []Finding) string {
	counts := map[Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	var parts []string
	for _, kind := range []struct {
		severity Severity
		noun     string
	}{{Error, "error"}, {Warning, "warning"}, {Info, "note"}} {
		if n := counts[kind.severity]; n == 1 {
			parts = append(parts, "1 "+kind.noun)
		} else if n > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", n, kind.noun))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no findings")
}
