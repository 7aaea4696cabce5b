package console

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shmctl/shmctl/internal/terminal"
)

// longestLine bounds what is held for one process. A longer line is broken, not cut short.
const longestLine = 64 << 10

// A splitter cuts a stream into lines. A carriage return ends one too, so that a progress bar
// cannot overwrite its label.
type splitter struct {
	partial []byte
	// afterReturn is set when the last byte was a carriage return.
	afterReturn bool
	// flushed is set when an unfinished line was given out, so that its end adds no empty one.
	flushed bool
}

// feed calls emit with each line that data completes. The line is valid only during the call.
func (s *splitter) feed(data []byte, emit func([]byte)) {
	ends := "\n" // one byte is found many times faster than either of two
	if bytes.IndexByte(data, '\r') >= 0 {
		ends = "\r\n"
	}
	for len(data) > 0 {
		end := bytes.IndexAny(data, ends)
		if end < 0 {
			end = len(data)
		}
		if end > 0 {
			s.afterReturn, s.flushed = false, false
		}
		s.partial = append(s.partial, data[:end]...)
		for len(s.partial) > longestLine {
			cut := longestLine
			for cut > longestLine-utf8.UTFMax && !utf8.RuneStart(s.partial[cut]) {
				cut--
			}
			emit(s.partial[:cut])
			s.partial = append(s.partial[:0], s.partial[cut:]...)
		}
		if end == len(data) {
			return
		}
		isReturn := data[end] == '\r'
		if len(s.partial) > 0 || (!isReturn && !s.afterReturn && !s.flushed) {
			emit(s.partial)
			s.afterReturn = isReturn
		} else {
			s.afterReturn = isReturn && (s.afterReturn || s.flushed)
		}
		s.partial, s.flushed, data = s.partial[:0], false, data[end+1:]
	}
}

// flush gives out an unfinished line, such as a prompt.
func (s *splitter) flush(emit func([]byte)) {
	if len(s.partial) > 0 {
		emit(s.partial)
		s.partial, s.flushed = s.partial[:0], true
	}
}

// escapeCode matches ECMA-48's control sequences, control strings and short escapes.
var escapeCode = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\a\x1b]*(?:\a|\x1b\\)|[ -/]*[0-~])`)

// appendText appends line without its escape codes, or with only those that set a colour. Any other
// control character but the tab is spelled out.
func appendText(out, line []byte, colour bool) []byte {
	styled := false
	for {
		code := []int{len(line), len(line)}
		if bytes.IndexByte(line, '\x1b') >= 0 {
			if found := escapeCode.FindIndex(line); found != nil {
				code = found
			}
		}
		out = appendVisible(out, line[:code[0]])
		if sequence := line[code[0]:code[1]]; colour && setsColour(sequence) {
			out, styled = append(out, sequence...), true
		}
		if line = line[code[1]:]; len(line) == 0 {
			break
		}
	}
	if styled {
		out = append(out, "\x1b[0m"...)
	}
	return out
}

func setsColour(code []byte) bool {
	parameters, ok := bytes.CutPrefix(code, []byte("\x1b["))
	return ok && string(bytes.TrimLeft(parameters, "0123456789;:")) == "m"
}

func appendVisible(out, text []byte) []byte {
	if !slices.ContainsFunc(text, func(b byte) bool { return (b < ' ' && b != '\t') || b > '~' }) {
		return append(out, text...)
	}
	columns := strings.Split(string(text), "\t")
	for i, column := range columns {
		columns[i] = terminal.Text(column)
	}
	return append(out, strings.Join(columns, "\t")...)
}
