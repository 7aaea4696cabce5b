package learn

import (
	"bufio"
	"fmt"
	"io"

	"github.com/shmctl/shmctl/internal/terminal"
)

// A Summary is a Result for scripts.
type Summary struct {
	Manifest  string `json:"manifest"`
	Written   bool   `json:"written"`
	Topics    int    `json:"topics"`
	Processes int    `json:"processes"`
	*Result
	// Text is the manifest, if it was not written.
	Text string `json:"text,omitempty"`
}

// Summary describes a result that was written to path, or in a dry run was not.
func (r *Result) Summary(path string, dryRun bool) Summary {
	s := Summary{Manifest: path, Written: r.Changed && !dryRun, Topics: len(r.System.Topics), Processes: len(r.System.Processes), Result: r}
	if dryRun {
		s.Text = string(r.Text)
	}
	return s
}

// WriteText tells the user what has become of the manifest at path.
func (r *Result) WriteText(w io.Writer, path string, existed, dryRun bool) error {
	out := bufio.NewWriter(w)
	line := func(format string, args ...any) { fmt.Fprintln(out, terminal.Text(fmt.Sprintf(format, args...))) }
	verb := map[[2]bool]string{{false, false}: "Wrote", {true, false}: "Updated", {false, true}: "Would write", {true, true}: "Would update"}[[2]bool{existed, dryRun}]
	if r.Changed {
		line("%s %s (processes: %d, topics: %d).", verb, path, len(r.System.Processes), len(r.System.Topics))
	} else {
		line("%s already covers all that was seen.", path)
	}
	for _, change := range r.Changes {
		line("  %s", change)
	}
	if len(r.Gaps) > 0 {
		line("Not observed, and marked so:")
	}
	for _, gap := range r.Gaps {
		line("  %s: %s", gap.Subject, gap.What)
	}
	if r.Changed && !dryRun && len(r.Findings) == 0 {
		line("'shmctl plan' shows the pools for it, and 'shmctl up' runs it.")
	}
	return out.Flush()
}
