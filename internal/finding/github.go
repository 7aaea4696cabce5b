package finding

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/shmctl/shmctl/internal/terminal"
)

var (
	githubCommands = map[Severity]string{Error: "error", Warning: "warning", Info: "notice"}
	githubData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// WriteGitHub prints findings as the workflow commands that GitHub Actions turns into annotations.
func WriteGitHub(w io.Writer, findings []Finding) error {
	out := bufio.NewWriter(w)
	for _, f := range findings {
		fmt.Fprintf(out, "::%s ", githubCommands[f.Severity])
		if f.File != "" {
			fmt.Fprintf(out, "file=%s,", githubProperty.Replace(terminal.Lines(filepath.ToSlash(f.File))))
			if f.Line > 0 {
				fmt.Fprintf(out, "line=%d,", f.Line)
			}
			if f.Line > 0 && f.Column > 0 {
				fmt.Fprintf(out, "col=%d,", f.Column)
			}
		}
		message := []string{f.Message}
		for _, note := range f.Related {
			message = append(message, "See: "+note.text())
		}
		if f.Fix != "" {
			message = append(message, "Fix: "+f.Fix)
		}
		fmt.Fprintf(out, "title=%s::%s\n", githubProperty.Replace(f.Rule), githubData.Replace(terminal.Lines(strings.Join(message, "\n"))))
	}
	return out.Flush()
}
