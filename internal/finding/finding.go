// Package finding is what check, validate and doctor report, and how it is printed.
package finding

// Severity says how much a finding matters.
type Severity string

// The severities, worst first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// A Position is a place in a file. Lines and columns count from 1, and 0 means unknown.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column,omitempty"`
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
