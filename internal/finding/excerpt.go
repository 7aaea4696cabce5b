package finding

import (
	"bytes"
	"strings"
)

// longestExcerpt bounds what a finding keeps of a line, so that a file on one line is not repeated
// for each of its findings.
const longestExcerpt = 1024

// Quote fills in the excerpt of each finding in file that has none, from the file's text.
func Quote(findings []Finding, file string, text []byte) {
	var lines [][]byte
	for i := range findings {
		f := &findings[i]
		if f.File != file || f.Excerpt != "" || f.Line < 1 {
			continue
		}
		if lines == nil {
			lines = bytes.Split(text, []byte("\n"))
		}
		if f.Line <= len(lines) {
			f.Excerpt = Excerpt(lines[f.Line-1], f.Column)
		}
	}
}

// Excerpt returns what a finding at column keeps of line: nothing, if the column is too far in.
func Excerpt(line []byte, column int) string {
	if column > longestExcerpt {
		return ""
	}
	return strings.ToValidUTF8(string(bytes.TrimRight(line[:min(len(line), longestExcerpt)], "\r\n")), "\uFFFD")
}
