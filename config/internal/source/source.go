// Package source ties findings and repairs to byte offsets in a configuration file.
package source

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shmctl/shmctl/internal/finding"
)

// MaxBytes bounds a configuration file. Real ones are a few kilobytes.
const MaxBytes = 1 << 20

// A File is a named text.
type File struct {
	Name, Text string
	lineStarts []int
}

// A Place is an offset in a file. The zero Place is nowhere.
type Place struct {
	File   *File
	Offset int
}

// At returns the place at offset.
func (f *File) At(offset int) Place { return Place{f, min(offset, len(f.Text))} }

// line returns the number of the line that holds offset, and the offset at which it starts.
func (f *File) line(offset int) (number, start int) {
	if f.lineStarts == nil {
		next := 0
		for line := range strings.SplitAfterSeq(f.Text, "\n") {
			f.lineStarts = append(f.lineStarts, next)
			next += len(line)
		}
	}
	number, _ = slices.BinarySearch(f.lineStarts, offset+1)
	return number, f.lineStarts[number-1]
}

// Line returns the file and the line, without the cost of counting to the column.
func (p Place) Line() finding.Position {
	if p.File == nil {
		return finding.Position{}
	}
	number, _ := p.File.line(p.Offset)
	return finding.Position{File: p.File.Name, Line: number}
}

func (p Place) position() finding.Position {
	if p.File == nil {
		return finding.Position{}
	}
	number, start := p.File.line(p.Offset)
	return finding.Position{File: p.File.Name, Line: number, Column: 1 + utf8.RuneCountInString(p.File.Text[start:p.Offset])}
}

// finding returns a finding at p that quotes its line.
func (p Place) finding(severity finding.Severity, rule, message, fix string) finding.Finding {
	found := finding.Finding{Rule: rule, Severity: severity, Message: message, Fix: fix, Position: p.position()}
	if p.File != nil {
		_, start := p.File.line(p.Offset)
		line, _, _ := strings.Cut(p.File.Text[start:], "\n")
		found.Excerpt = finding.Excerpt([]byte(line), found.Column)
		if severity == finding.Error && strings.Contains(found.Excerpt, "\u00a0") {
			found.Fix += "; note that this line has a non-breaking space, as text copied from a web page often does"
		}
	}
	return found
}

// Note returns p as a secondary place of a finding.
func (p Place) Note(message string) Note { return Note{p, message} }

// An Edit replaces the bytes from Start up to End.
type Edit struct {
	Start, End int
	Text       string
}

// Apply returns text with edits made. An edit that overlaps an earlier one is left out.
func Apply(text string, edits []Edit) string {
	var out strings.Builder
	done := 0
	for _, edit := range slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int { return cmp.Compare(a.Start, b.Start) }) {
		if edit.Start >= done {
			out.WriteString(text[done:edit.Start])
			out.WriteString(edit.Text)
			done = edit.End
		}
	}
	return out.String() + text[done:]
}
