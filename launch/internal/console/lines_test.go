package console

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func split(pieces ...string) []string {
	var s splitter
	var lines []string
	emit := func(line []byte) { lines = append(lines, string(line)) }
	for _, piece := range pieces {
		if s.feed([]byte(piece), emit); piece == "" {
			s.flush(emit)
		}
	}
	s.flush(emit)
	return lines
}

func TestLineEnds(t *testing.T) {
	for _, c := range []struct{ pieces, want []string }{
		{[]string{"a\n\nb"}, []string{"a", "", "b"}},
		{[]string{"a\r", "\n\r\nb\r\r\n"}, []string{"a", "", "b"}},
		{[]string{"\r10%\r20%\n"}, []string{"10%", "20%"}},
		{[]string{"prompt> ", "", "\r\n", "\n"}, []string{"prompt> ", ""}},
	} {
		if got := split(c.pieces...); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.pieces, got, c.want)
		}
	}
}

func TestLongLinesBreakBetweenCharacters(t *testing.T) {
	text := strings.Repeat("€", longestLine)
	lines := split(text)
	if strings.Join(lines, "") != text || slices.ContainsFunc(lines, func(l string) bool { return len(l) > longestLine || !utf8.ValidString(l) }) {
		t.Errorf("%d lines, of which one is lost, too long or broken", len(lines))
	}
}

func TestLinesDoNotDependOnHowReadsFall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.StringOfN(rapid.RuneFrom([]rune("aé\r\n")), 1, 5, -1)).Draw(t, "pieces")
		if apart, whole := split(pieces...), split(strings.Join(pieces, "")); !slices.Equal(apart, whole) {
			t.Fatalf("in pieces %q, whole %q", apart, whole)
		}
	})
}

func TestOnlyColourCodesPass(t *testing.T) {
	for _, c := range []struct{ line, plain, coloured string }{
		{"a\tb é", "a\tb é", "a\tb é"},
		{"\x1b[1;31mred", "red", "\x1b[1;31mred\x1b[0m"},
		{"\x1b[2J\x1b]0;title\a\x1b(Bx\x1b[?25l", "x", "x"},
		{"bell\a \xff\x1b", `bell\a \xff\x1b`, `bell\a \xff\x1b`},
	} {
		for colour, want := range map[bool]string{false: c.plain, true: c.coloured} {
			if got := string(appendText(nil, []byte(c.line), colour)); got != want {
				t.Errorf("%q with colour %v: got %q, want %q", c.line, colour, got, want)
			}
		}
	}
}

func FuzzPlainTextHasNoControls(f *testing.F) {
	f.Add([]byte("\x1b[31ma\x1b\x1b[0m[2J\x9b\u202e"))
	f.Fuzz(func(t *testing.T, line []byte) {
		plain := appendText(nil, line, false)
		if !utf8.Valid(plain) || bytes.ContainsFunc(plain, func(r rune) bool { return r != '\t' && !unicode.IsGraphic(r) }) {
			t.Errorf("%q became %q", line, plain)
		}
	})
}
