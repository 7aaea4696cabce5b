package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/textfile"
)

// maxFindings bounds the findings of each severity. Whoever has more needs no more to read.
const maxFindings = 200

// A Report collects findings.
type Report struct {
	Findings []finding.Finding
	counts   map[finding.Severity]int
}

// A Note is another place that a finding involves.
type Note struct {
	At      Place
	Message string
}

// Error adds what the real program refuses or aborts on.
func (r *Report) Error(at Place, rule, message, fix string, notes ...Note) {
	r.Add(finding.Error, at, rule, message, fix, notes...)
}

// Warn adds what the real program takes, but not as its author meant it.
func (r *Report) Warn(at Place, rule, message, fix string, notes ...Note) {
	r.Add(finding.Warning, at, rule, message, fix, notes...)
}

// Info adds advice.
func (r *Report) Info(at Place, rule, message, fix string, notes ...Note) {
	r.Add(finding.Info, at, rule, message, fix, notes...)
}

// Add adds a finding of any severity.
func (r *Report) Add(severity finding.Severity, at Place, rule, message, fix string, notes ...Note) {
	if r.counts == nil {
		r.counts = map[finding.Severity]int{}
	}
	if r.counts[severity]++; r.counts[severity] > maxFindings {
		if r.counts[severity] == maxFindings+1 {
			r.Findings = append(r.Findings, at.finding(finding.Info, "too-many-findings", fmt.Sprintf("only the first %d findings of severity %s are listed", maxFindings, severity), "mend those and run again"))
		}
		return
	}
	found := at.finding(severity, rule, message, fix)
	for _, note := range notes {
		found.Related = append(found.Related, finding.Note{Message: note.Message, Position: note.At.position()})
	}
	r.Findings = append(r.Findings, found)
}

// Failed reports whether there is an error.
func (r *Report) Failed() bool { return r.counts[finding.Error] > 0 }

// Sort orders the findings by place, keeping files in the order in which they were met.
func (r *Report) Sort() {
	order := map[string]int{}
	for _, found := range r.Findings {
		order[found.File] = cmp.Or(order[found.File], len(order)+1)
	}
	slices.SortStableFunc(r.Findings, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(order[a.File], order[b.File]), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
}

// Open returns raw as text. A byte order mark, which program cannot read, is reported and left out,
// so that the rest of the file is judged too.
func (r *Report) Open(name string, raw []byte, program string) *File {
	text, err := textfile.Decode(raw)
	file := &File{Name: name, Text: string(text)}
	if err != nil || !bytes.Equal(text, raw) {
		r.Error(file.At(0), "byte-order-mark", fmt.Sprintf("the file starts with a byte order mark, which %s takes for a syntax error", program), "save it as plain UTF-8")
	}
	return file
}

// Refusal returns the errors among findings as one error, or nil.
func Refusal(findings []finding.Finding) error {
	var errs []error
	for _, found := range findings {
		if found.Severity == finding.Error {
			errs = append(errs, fmt.Errorf("%s:%d: %s (%s)", found.File, found.Line, found.Message, found.Fix))
		}
	}
	return errors.Join(errs...)
}
