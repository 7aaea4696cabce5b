package syntax

import (
	"bytes"
	"strings"
)

var pythonMaskStops = byteSet("#\"'\\()[]{}")

func maskPython(f *File) {
	m := masker{File: f}
	text := f.Text
	for at := 0; at < len(text); {
		if !pythonMaskStops[text[at]] {
			at++
			continue
		}
		end := at + 1
		switch text[at] {
		case '#':
			end = lineEnd(text, at)
			m.blank(at, end)
		case '\\':
			if byteAt(text, end) == '\r' {
				end++
			}
			if byteAt(text, end) == '\n' {
				end++
			}
			m.blank(at, end)
		case '"', '\'':
			end = m.pythonString(at)
		case '(', '[', '{':
			m.opening(at)
		default:
			m.closing(at)
		}
		at = end
	}
	m.finish()
}

func (m *masker) pythonString(open int) int {
	start := wordStart(m.Code, open)
	if prefix := m.Text[start:open]; len(prefix) > 2 || len(bytes.Trim(prefix, "rRbBfFuU")) > 0 {
		start = open
	}
	triple := bytes.Repeat(m.Text[open:open+1], 3)
	if !bytes.HasPrefix(m.Text[open:], triple) {
		return m.quoted(start, open)
	}
	for at := open + 3; at < len(m.Text); at++ {
		if m.Text[at] == '\\' {
			at++
		} else if m.Text[at] == triple[0] && bytes.HasPrefix(m.Text[at:], triple) {
			m.literal(start, at+3)
			return at + 3
		}
	}
	m.fault(open, "this quote is never closed")
	m.blank(start, len(m.Text))
	return len(m.Text)
}

var pythonKeywords = map[string]Kind{
	"if": If, "elif": ElseIf, "else": Else, "for": Loop, "while": Loop, "try": Block, "with": Block, "finally": Block,
	"except": Catch, "def": Function, "class": Class, "return": Exit, "raise": Exit, "break": Break, "continue": Break,
}

func outlinePython(f *File) {
	type level struct {
		owner  *Statement
		indent int
	}
	levels := []level{{f.Root, -1}}
	for at := skipBlanks(f.Code, 0); at < len(f.Code); at = skipBlanks(f.Code, at) {
		indent := at - bytes.LastIndexByte(f.Code[:at], '\n') - 1
		for indent <= levels[len(levels)-1].indent {
			levels = levels[:len(levels)-1]
		}
		parent := levels[len(levels)-1].owner
		end := f.pythonFind(at, len(f.Code), '\n')
		if s := f.pythonCompound(parent, at, end); s != nil {
			if len(levels) > deepest {
				f.fault(at, "blocks are nested too deeply here")
				return
			}
			levels = append(levels, level{s, indent})
			parent, at = s, s.HeadEnd
		}
		for at = skipBlanks(f.Code[:end], at); at < end; at = skipBlanks(f.Code[:end], min(at+1, end)) {
			s := parent.add(Simple, at)
			if kind := pythonKeywords[FirstWord(f.Code[at:end])]; kind < If {
				s.Kind = kind
			}
			at = f.pythonFind(at, end, ';')
			s.HeadEnd, s.End = at, at
		}
		for _, open := range levels[1:] {
			open.owner.End = end
		}
	}
}

// pythonFind returns the offset of the first c outside brackets, or end.
func (f *File) pythonFind(at, end int, c byte) int {
	for at < end && (f.Code[at] != c || c == ':' && byteAt(f.Code, at+1) == '=') {
		if b := f.Code[at]; b == '(' || b == '[' || b == '{' {
			at = f.past(at)
		} else {
			at++
		}
	}
	return min(at, end)
}

// pythonCompound reads the head of the compound statement on a logical line, if it is one.
func (f *File) pythonCompound(parent *Statement, start, end int) *Statement {
	code, at := f.Code[:end], start
	if FirstWord(code[at:]) == "async" {
		at = skipBlanks(code, at+len("async"))
	}
	word := FirstWord(code[at:])
	kind := pythonKeywords[word]
	if word == "match" || word == "case" {
		// These are keywords only in front of a colon that ends the line, or inside a match.
		if word == "match" && lastByte(Before(code, end)) == ':' {
			kind = Block
		} else if word == "case" && FirstWord(parent.Head()) == "match" {
			kind = If
		}
	}
	if kind < If {
		return nil
	}
	colon := f.pythonFind(at, end, ':')
	if colon == end {
		f.fault(at, "this "+word+" has no colon")
	}
	s := parent.add(kind, start)
	s.HeadEnd, s.End = min(colon+1, end), end
	if kind != Function && kind != Class {
		return s
	}
	at = skipBlanks(code, at+len(word))
	s.Name = FirstWord(code[at:])
	if open := skipBlanks(code, at+len(s.Name)); byteAt(code, open) == '(' {
		s.Parameters = Span{open + 1, max(f.past(open)-1, open+1)}
	}
	if kind == Class {
		s.Bases = strings.FieldsFunc(string(f.Code[s.Parameters.Start:s.Parameters.End]), func(r rune) bool { return r == ',' || r <= ' ' })
	}
	return s
}
