package rosidl

import (
	"strings"
	"text/scanner"
)

// An idlLexer splits IDL into tokens. The first error sticks and turns the rest into the end of the
// file, so that the parser need not check after each step.
type idlLexer struct {
	scanner scanner.Scanner
	// kind is a class of text/scanner or a single character, and text its spelling.
	kind rune
	text string
	at   Position
	err  error
}

func (l *idlLexer) start(file, text string) {
	// Comments can be in any encoding, and the scanner takes only UTF-8.
	l.scanner.Init(strings.NewReader(strings.ToValidUTF8(text, "\uFFFD")))
	// Go's escapes are not IDL's, so next reads quoted text itself.
	l.scanner.Mode = scanner.ScanIdents | scanner.ScanFloats | scanner.ScanComments | scanner.SkipComments
	l.scanner.Error = func(s *scanner.Scanner, message string) {
		l.failAt(Position{file, max(s.Pos().Line, 1), s.Pos().Column}, "%s", message)
	}
	l.at.File = file
	l.next()
}

func (l *idlLexer) failAt(at Position, format string, args ...any) {
	if l.err == nil {
		l.err = at.errorf(format, args...)
	}
	l.kind, l.text = scanner.EOF, ""
}

func (l *idlLexer) unexpected(wanted string) {
	if l.kind == scanner.EOF {
		l.failAt(l.at, "expected %s, found the end of the file", wanted)
	} else {
		l.failAt(l.at, "expected %s, found %.40q", wanted, l.text)
	}
}

// next moves on and returns the token that was current.
func (l *idlLexer) next() string {
	previous := l.text
	l.kind = l.scanner.Scan()
	// Includes are skipped because types are found by name.
	for l.kind == '#' {
		for l.scanner.Peek() != '\n' && l.scanner.Next() != scanner.EOF {
			continue
		}
		l.kind = l.scanner.Scan()
	}
	l.text = l.scanner.TokenText()
	l.at.Line, l.at.Column = max(l.scanner.Line, 1), max(l.scanner.Column, 1)
	if l.text == "L" && (l.scanner.Peek() == '"' || l.scanner.Peek() == '\'') {
		l.kind = l.scanner.Next()
	}
	switch l.kind {
	case '"':
		l.kind, l.text = scanner.String, l.quoted('"')
	case '\'':
		l.kind, l.text = scanner.Char, l.quoted('\'')
	}
	if l.err != nil {
		l.kind, l.text = scanner.EOF, ""
	}
	return previous
}

// quoted reads up to a closing quote, and returns the text with its quotes and escapes.
func (l *idlLexer) quoted(quote rune) string {
	var text strings.Builder
	text.WriteRune(quote)
	for escaped := false; ; {
		r := l.scanner.Next()
		if r == scanner.EOF || r == '\n' {
			l.failAt(l.at, "the closing %c is missing", quote)
			return ""
		}
		text.WriteRune(r)
		if r == quote && !escaped {
			return text.String()
		}
		escaped = r == '\\' && !escaped
	}
}

func (l *idlLexer) accept(text string) bool {
	if l.text != text {
		return false
	}
	l.next()
	return true
}

func (l *idlLexer) expect(text string) {
	if !l.accept(text) {
		l.unexpected(text)
	}
}

// until reports whether a list goes on, and consumes its closing token if not.
func (l *idlLexer) until(closing string) bool {
	if l.kind == scanner.EOF {
		l.unexpected(closing)
		return false
	}
	return !l.accept(closing)
}

func (l *idlLexer) identifier() string {
	if l.kind != scanner.Ident || !idlName.MatchString(l.text) {
		l.unexpected("a name")
	}
	return l.next()
}
