package config

import (
	"bytes"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config/internal/source"
	"github.com/shmctl/shmctl/config/internal/tomltree"
)

// isWritten tells a value that follows a key's = from one that headers or dotted keys build up.
func (e *Editor) isWritten(v *value) bool { return e.spans[v.Place].End > 0 }

func (e *Editor) insert(at int, text string) {
	e.edits = append(e.edits, source.Edit{Start: at, End: at, Text: text})
}

func (e *Editor) lineStart(at int) int { return bytes.LastIndexByte(e.system.text[:at], '\n') + 1 }

// lineEnd returns the offset of the line break, or of the end.
func (e *Editor) lineEnd(at int) int {
	if n := bytes.IndexAny(e.system.text[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(e.system.text)
}

func (e *Editor) indentAt(at int) string {
	line := string(e.system.text[e.lineStart(at):at])
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// replace keeps the old value in a comment, where a line of its own leaves room for one.
func (e *Editor) replace(v *value, text string) {
	span := e.spans[v.Place]
	if end := e.lineEnd(span.End); !span.Inline && span.End <= e.lineEnd(span.Value) && v.Kind != tomltree.Table && !strings.HasPrefix(text, "{") {
		if len(bytes.TrimSpace(e.system.text[span.End:end])) == 0 {
			text += " # was " + string(e.system.text[span.Value:span.End])
		}
	}
	e.edits = append(e.edits, source.Edit{Start: span.Value, End: span.End, Text: text})
}

// set gives a key of a table a value.
func (e *Editor) set(table *value, key, text string) {
	if v := table.Get(key); v != nil {
		e.replace(v, text)
	} else {
		e.addKey(table, key+" = "+text)
	}
}

// addKey puts a setting after the last one that the table has of its own.
func (e *Editor) addKey(table *value, setting string) {
	var last tomltree.Span
	for _, member := range table.Items {
		if span := e.spans[member.Place]; span.End > last.End {
			last = span
		}
	}
	own := e.spans[table.Place]
	switch {
	case last.End == 0 && own.End > 0: // {}
		e.insert(own.Value+1, " "+setting+",")
	case last.End == 0: // only a header
		e.insert(e.lineEnd(own.Key), "\n"+setting)
	case last.Inline:
		e.insert(last.End, ", "+last.Path+setting)
	default:
		e.insert(e.lineEnd(last.End), "\n"+e.indentAt(last.Key)+last.Path+setting)
	}
}

// setWithin sets keys of the table under key, making it if it is missing or only a QoS preset's name.
func (e *Editor) setWithin(table *value, key string, settings [][2]string) {
	inner := table.Get(key)
	if inner != nil && inner.Kind == tomltree.Table {
		for _, setting := range settings {
			e.set(inner, setting[0], setting[1])
		}
		return
	}
	var keys []string
	for _, setting := range settings {
		keys = append(keys, setting[0]+" = "+setting[1])
	}
	if inner != nil {
		keys = slices.Insert(keys, 0, "preset = "+quote(inner.Text))
	}
	e.set(table, key, inline(keys))
}

// addItems adds to an array in brackets: at its end if it has one line, else at its start.
func (e *Editor) addItems(list *value, items []string) {
	span := e.spans[list.Place]
	opening, closing := span.Value, span.End-1
	inside := string(e.system.text[opening+1 : closing])
	firstLine, _, several := strings.Cut(inside, "\n")
	switch trimmed := strings.TrimRight(inside, " \t"); {
	case len(list.Items) == 0 && !several:
		e.insert(closing, strings.Join(items, ", "))
	case !several:
		e.insert(opening+1+len(trimmed), strings.Repeat(",", countIf(!strings.HasSuffix(trimmed, ","), 1))+" "+strings.Join(items, ", "))
	case strings.TrimSpace(firstLine) == "" || strings.HasPrefix(strings.TrimSpace(firstLine), "#"):
		// At the start no comma has to be found among comments.
		at := e.lineEnd(opening)
		indent := e.indentAt(span.Key) + "  "
		e.insert(at, "\n"+indent+strings.Join(items, ",\n"+indent)+",")
	default:
		e.insert(opening+1, strings.Join(items, ", ")+", ")
	}
}
