package qoscheck

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/shmctl/shmctl/internal/finding"
)

// MaxFileSize is the largest file that is checked. Generated sources stay well below it.
const MaxFileSize = 16 << 20

const ignoreMark = "shmctl:"

var ignoreComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?://|#|/\*|<!--)\s*` + ignoreMark + `\s*ignore(-file)?(?:\s+|\s*[=\[(]\s*)([a-z][a-z_-]*(?:\s*,\s*[a-z][a-z_-]*)*)`)
})

// Annotate reads the files that findings point into. It gives each finding its excerpt, drops those that
// a comment ignores, and sorts the rest. A comment on any line of a statement covers all of it.
func Annotate(findings []finding.Finding, statements map[finding.Position]Lines) []finding.Finding {
	finding.Sort(findings)
	kept := []finding.Finding{}
	for len(findings) > 0 {
		file := findings[0].File
		end := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.File != file })
		if end < 0 {
			end = len(findings)
		}
		var ignored ignores
		// A finding without a line may be about the very file that cannot be read.
		if findings[end-1].Line > 0 {
			if text, err := ReadText(file); err == nil {
				finding.Quote(findings[:end], file, text)
				ignored = readIgnores(file, text)
			}
		}
		for _, f := range findings[:end] {
			lines, known := statements[f.Position]
			if !known {
				lines = Lines{f.Line, f.Line}
			}
			if !ignored.covers(f.Rule, lines) {
				kept = append(kept, f)
			}
		}
		kept, findings = append(kept, ignored.mistakes...), findings[end:]
	}
	finding.Sort(kept)
	return slices.CompactFunc(kept, func(a, b finding.Finding) bool {
		return a.Position == b.Position && a.Rule == b.Rule && a.Message == b.Message && a.Severity.AtLeast(b.Severity)
	})
}

// ignores holds the ignore comments of a file.
type ignores struct {
	// lines holds, for each rule, the lines on which it is ignored, in order. Line 0 is the whole file.
	lines    map[string][]int
	mistakes []finding.Finding
}

func readIgnores(file string, text []byte) ignores {
	ignored := ignores{lines: map[string][]int{}}
	if !bytes.Contains(text, []byte(ignoreMark)) {
		return ignored
	}
	var waiting []string // From comments on lines of their own, for the next line of code.
	number := 0
	for line := range bytes.Lines(text) {
		number++
		code := bytes.TrimSpace(line)
		onlyComment := len(code) == 0 || code[0] == '#' || slices.ContainsFunc([]string{"//", "/*", "<!--"}, func(mark string) bool { return bytes.HasPrefix(code, []byte(mark)) })
		if match := ignoreComment().FindSubmatchIndex(line); match != nil {
			for name := range strings.SplitSeq(string(line[match[4]:match[5]]), ",") {
				name = strings.ReplaceAll(strings.TrimRight(strings.TrimSpace(name), "-"), "_", "-")
				at := finding.Position{File: file, Line: number, Column: utf8.RuneCount(line[:match[4]]) + 1}
				if f, unknown := misnamed(name, at); unknown {
					f.Excerpt = finding.Excerpt(line, at.Column)
					ignored.mistakes = append(ignored.mistakes, f)
				}
				if match[2] >= 0 {
					ignored.lines[name] = slices.Insert(ignored.lines[name], 0, 0)
				} else {
					waiting = append(waiting, name)
				}
			}
		}
		for _, name := range waiting {
			ignored.lines[name] = append(ignored.lines[name], number)
		}
		if !onlyComment {
			waiting = nil
		}
		slices.Sort(waiting)
		waiting = slices.Compact(waiting)
	}
	return ignored
}

func (i ignores) covers(rule string, lines Lines) bool {
	ignored := i.lines[rule]
	next, _ := slices.BinarySearch(ignored, lines.First)
	return len(ignored) > 0 && ignored[0] == 0 || next < len(ignored) && ignored[next] <= lines.Last
}
