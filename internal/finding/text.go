package finding

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/shmctl/shmctl/internal/terminal"
)

// excerptWidth is how many characters of a long line are shown around the caret.
const excerptWidth = 160

var severityStyles = map[Severity]terminal.Style{Error: terminal.Red, Warning: terminal.Yellow, Info: terminal.Cyan}

// WriteText prints findings for people, in the order given and in the form that editors parse.
func WriteText(w io.Writer, findings []Finding) error {
	colour := terminal.ColourFor(w)
	out := bufio.NewWriter(w)
	for _, f := range findings {
		if f.File != "" {
			fmt.Fprintf(out, "%s: ", colour.Paint(terminal.Bold, terminal.Text(f.Location())))
		}
		fmt.Fprintf(out, "%s: %s %s\n", colour.Paint(severityStyles[f.Severity], string(f.Severity)),
			terminal.Text(f.Message), colour.Paint(terminal.Dim, "["+terminal.Text(f.Rule)+"]"))
		if strings.TrimSpace(f.Excerpt) != "" {
			writeExcerpt(out, colour, f)
		}
		for _, note := range f.Related {
			fmt.Fprintf(out, "  %s %s\n", colour.Paint(terminal.Cyan, "see:"), terminal.Text(note.text()))
		}
		if f.Fix != "" {
			fmt.Fprintf(out, "  %s %s\n", colour.Paint(terminal.Green, "fix:"), strings.ReplaceAll(terminal.Lines(f.Fix), "\n", "\n       "))
		}
	}
	return out.Flush()
}

func (n Note) text() string {
	if n.File == "" {
		return n.Message
	}
	return n.Location() + ": " + n.Message
}

func writeExcerpt(out io.Writer, colour terminal.Colour, f Finding) {
	line := []rune(strings.ReplaceAll(strings.TrimRight(f.Excerpt, " \t\r\n"), "\t", " "))
	caret := min(max(f.Column-1, 0), len(line))
	start := max(0, min(caret-excerptWidth/2, len(line)-excerptWidth))
	end := min(len(line), start+excerptWidth)
	before, after := terminal.Text(string(line[start:caret])), terminal.Text(string(line[caret:end]))
	if start > 0 {
		before = "..." + before
	}
	if end < len(line) {
		after += "..."
	}
	number := ""
	if f.Line > 0 {
		number = strconv.Itoa(f.Line)
	}
	fmt.Fprintf(out, "  %s %s%s\n", colour.Paint(terminal.Dim, number+" |"), before, after)
	if f.Column > 0 {
		fmt.Fprintf(out, "  %s %s%s\n", colour.Paint(terminal.Dim, strings.Repeat(" ", len(number))+" |"),
			strings.Repeat(" ", uniseg.StringWidth(before)), colour.Paint(severityStyles[f.Severity], "^"))
	}
}

// Some lists names for a message: the first few, and how many more there are.
func Some(names []string, few int) string {
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
