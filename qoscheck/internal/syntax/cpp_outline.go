package syntax

import (
	"bytes"
	"slices"
	"strings"
)

type cppOutliner struct {
	*File
	depth int
}

func outlineCPP(f *File) { (&cppOutliner{File: f}).block(f.Root, 0, len(f.Code)) }

func (o *cppOutliner) block(parent *Statement, at, end int) {
	for at = skipBlanks(o.Code[:end], at); at < end; at = skipBlanks(o.Code[:end], at) {
		at = o.statement(parent, at, end)
	}
}

var cppKeywords = map[string]Kind{
	"if": If, "else": Else, "for": Loop, "while": Loop, "do": Loop, "switch": Switch, "try": Block, "catch": Catch,
	"case": Case, "default": Default, "return": Exit, "co_return": Exit, "throw": Exit, "break": Break, "continue": Break,
}

// statement reads the statement at an offset into parent and returns its end, which is past at.
func (o *cppOutliner) statement(parent *Statement, at, end int) int {
	if o.depth++; o.depth > deepest {
		o.depth--
		o.fault(at, "blocks are nested too deeply here")
		return end
	}
	defer func() { o.depth-- }()

	code := o.Code[:end]
	if next := o.pastNoise(code, at); next > at {
		return next
	}
	word := code[at:wordEnd(code, at)]
	s := parent.add(cppKeywords[string(word)], at)
	s.Guarded = o.branchAt(at) != o.branchAt(parent.HeadEnd)
	switch {
	case code[at] == '{':
		s.Kind = Block
		o.braces(s, at, end)
	case s.Kind == Case || s.Kind == Default:
		s.End = min(o.labelEnd(code, at), end)
		s.HeadEnd = s.End
	case s.Kind >= If:
		o.control(s, code, at+len(word))
	default:
		o.simple(s, code)
	}
	return s.End
}

// pastNoise skips what is no statement and needs no semicolon: an access specifier, or a macro.
func (o *cppOutliner) pastNoise(code []byte, at int) int {
	if code[at] == ';' {
		return at + 1
	}
	end := wordEnd(code, at)
	word := code[at:end]
	switch string(word) {
	case "public", "protected", "private", "signals", "Q_SIGNALS":
		if colon := skipBlanks(code, wordEnd(code, skipBlanks(code, end))); byteAt(code, colon) == ':' && byteAt(code, colon+1) != ':' {
			return colon + 1
		}
	}
	if len(word) < 4 || bytes.ContainsFunc(word, func(r rune) bool { return r >= 'a' }) {
		return at
	}
	exports := slices.ContainsFunc([]string{"_PUBLIC", "_EXPORT", "_API", "_LOCAL"}, func(suffix string) bool { return bytes.HasSuffix(word, []byte(suffix)) })
	if byteAt(code, end) == '(' {
		end = min(o.past(end), len(code))
	}
	next := skipBlanks(code, end)
	startsAnother := next == len(code) || wordBytes[code[next]] || code[next] == '~'
	if startsAnother && (exports || bytes.IndexByte(o.Text[end:next], '\n') >= 0) {
		return end
	}
	return at
}

func (o *cppOutliner) labelEnd(code []byte, at int) int {
	for ; at < len(code) && code[at] != ';' && code[at] != '{'; at++ {
		if code[at] == ':' {
			if byteAt(code, at+1) != ':' {
				return at + 1
			}
			at++
		}
	}
	return at
}

// control reads a statement with a keyword, perhaps a condition, and a body.
func (o *cppOutliner) control(s *Statement, code []byte, at int) {
	keyword := string(code[s.Start:at])
	next := skipBlanks(code, at)
	if word := FirstWord(code[next:]); keyword == "else" && word == "if" {
		s.Kind, keyword, next = ElseIf, word, skipBlanks(code, next+len(word))
	}
	if FirstWord(code[next:]) == "constexpr" && keyword == "if" {
		next = skipBlanks(code, next+len("constexpr"))
	}
	if byteAt(code, next) == '(' && keyword != "else" && keyword != "do" {
		next = skipBlanks(code, min(o.past(next), len(code)))
	}
	s.HeadEnd, s.End = next, next
	switch {
	case next == len(code):
	case code[next] == '{':
		o.braces(s, next, len(code))
	default:
		s.End = o.statement(s, next, len(code))
	}
}

// braces reads the body of s. Braces that are never closed run to end.
func (o *cppOutliner) braces(s *Statement, open, end int) {
	s.HeadEnd, s.End = open, end
	if closer := o.bracketAt(open).close; closer != 0 && closer < end {
		s.End, end = closer+1, closer
	}
	o.block(s, open+1, end)
}

var cppStatementStops = byteSet(";([{)]}=:")

// simple reads a statement that starts with no keyword of control. It turns out to be a definition
// if it runs into a body before its semicolon.
func (o *cppOutliner) simple(s *Statement, code []byte) {
	var head cppHead
	depth := 0
	for at := s.Start; at < len(code); at++ {
		if !cppStatementStops[code[at]] {
			continue
		}
		switch code[at] {
		case ';':
			if depth == 0 {
				s.HeadEnd, s.End = at+1, at+1
				return
			}
		case '=', ':':
			if depth == 0 {
				head.punctuation(code, s.Start, at)
			}
		case ')', ']', '}':
			depth = max(depth-1, 0)
		default:
			b := o.bracketAt(at)
			if code[at] == '{' && depth == 0 && s.Kind == Simple && head.define(s, code, at) {
				s.Body = slices.Clip(s.Body)
				o.braces(s, at, len(code))
				return
			}
			if code[at] == '(' && depth == 0 {
				head.parenthesis(code, s.Start, b)
			}
			if end := o.lambda(s, code, b); end > 0 {
				at = end - 1
			} else if b.close != 0 {
				depth++
			}
		}
	}
	s.HeadEnd, s.End = len(code), len(code)
}

// lambda reads the lambda, or the block given to a macro, that starts at b, and returns its end or 0.
func (o *cppOutliner) lambda(parent *Statement, code []byte, b bracket) int {
	open, parameters := b.open, Span{b.open, b.open}
	switch {
	case code[open] == '{' && b.statements:
	case code[open] == '[' && b.close != 0 && b.close < len(code):
		before := Before(code, open)
		if last := lastByte(before); strings.IndexByte(`)]>"[`, last) >= 0 || wordBytes[last] && LastWord(before) != "return" {
			return 0
		}
		open = skipBlanks(code, b.close+1)
		if byteAt(code, open) == '(' {
			parameters = Span{open + 1, max(o.past(open)-1, open+1)}
			open = min(o.past(open), len(code))
			const longestSpecifiers = 512
			open += max(bytes.IndexAny(code[open:min(open+longestSpecifiers, len(code))], "{;="), 0)
		}
		if byteAt(code, open) != '{' {
			return 0
		}
	default:
		return 0
	}
	s := parent.add(Lambda, b.open)
	s.Parameters = parameters
	o.braces(s, open, len(code))
	return s.End
}
