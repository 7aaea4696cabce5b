package cyclone

import (
	"fmt"
	"strings"

	"github.com/shmctl/shmctl/config/cyclone/internal/dialect"
	"github.com/shmctl/shmctl/config/internal/source"
)

type repair struct {
	source.Edit
	description string
}

// Fix returns a file with the repairs that cannot change what its author meant, and a line about
// each. It drops a byte order mark, comments out the settings of the Galactic era, and respells values
// that can mean only one thing. Every other byte stays.
func Fix(raw []byte, options Options) (fixed []byte, repairs []string) {
	r := newReader(options)
	r.fileText("", raw)
	if r.text.Text != string(raw) {
		repairs = append(repairs, "removed the byte order mark")
	}
	var edits []source.Edit
	for _, repair := range r.repairs {
		edits, repairs = append(edits, repair.Edit), append(repairs, repair.description)
	}
	return []byte(source.Apply(r.text.Text, edits)), repairs
}

func (r *reader) commentOut(e *dialect.Element) {
	if e.End != 0 {
		text := "<!--" + commentText(" "+r.text.Text[e.Start:e.End]+" ") + "-->"
		r.repairs = append(r.repairs, repair{source.Edit{Start: e.Start, End: e.End, Text: text}, "commented out " + e.Name})
	}
}

// replace respells a value, unless comments or references are mixed into it.
func (r *reader) replace(setting *rule, written dialect.Value, text string) {
	if i := strings.Index(r.text.Text[written.Start:written.End], written.Text); i >= 0 && !strings.ContainsAny(r.text.Text[written.Start:written.End], "<&") {
		edit := source.Edit{Start: written.Start + i, End: written.Start + i + len(written.Text), Text: text}
		r.repairs = append(r.repairs, repair{edit, fmt.Sprintf("changed %s from %q to %q", setting.name, written.Text, text)})
	}
}

// commentText keeps any text inside an XML comment.
func commentText(text string) string {
	for strings.Contains(text, "--") {
		text = strings.ReplaceAll(text, "--", "- -")
	}
	return text
}
