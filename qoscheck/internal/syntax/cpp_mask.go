package syntax

import (
	"bytes"
	"iter"
	"sort"
)

// A guard is where the text enters or leaves a branch of the preprocessor.
type guard struct {
	offset int
	// branch identifies the branch that the text is in from offset on; 0 is none.
	branch int
}

type conditional struct {
	// depth is how many brackets were open at the #if.
	depth int
	// outer is the branch around the conditional.
	outer int
}

type cppMasker struct {
	masker
	conditionals []conditional
}

var cppMaskStops = byteSet("/\"'#()[]{};")

func maskCPP(f *File) {
	m := cppMasker{masker: masker{File: f}}
	text := f.Text
	for at := 0; at < len(text); {
		if !cppMaskStops[text[at]] {
			at++
			continue
		}
		switch text[at] {
		case '/':
			at = m.comment(at)
		case '"', '\'':
			at = m.quote(at)
		case '#':
			at = m.directive(at)
		case '(', '[', '{':
			m.opening(at)
			at++
		case ';':
			m.semicolon()
			at++
		default:
			m.closing(at)
			at++
		}
	}
	m.finish()
}

// comment masks the comment that starts at a slash, if one does, and returns its end.
func (m *cppMasker) comment(at int) int {
	end := at + 1
	switch byteAt(m.Text, at+1) {
	case '/':
		end = m.logicalLineEnd(at)
	case '*':
		if length := bytes.Index(m.Text[at+2:], []byte("*/")); length >= 0 {
			end = at + length + 4
		} else {
			m.fault(at, "this comment is never closed")
			end = len(m.Text)
		}
	default:
		return end
	}
	m.blank(at, end)
	return end
}

func (m *cppMasker) logicalLineEnd(at int) int {
	for {
		end := lineEnd(m.Text, at)
		if end == len(m.Text) || lastByte(bytes.TrimSuffix(m.Text[at:end], []byte("\r"))) != '\\' {
			return end
		}
		at = end + 1
	}
}

func (m *cppMasker) quote(at int) int {
	start := wordStart(m.Code, at)
	switch prefix := string(m.Text[start:at]); prefix {
	case "", "L", "u", "U", "u8":
		return m.quoted(start, at)
	case "R", "LR", "uR", "UR", "u8R":
		const longestDelimiter = 16
		delimiter, _, found := bytes.Cut(m.Text[at+1:min(at+longestDelimiter+2, len(m.Text))], []byte("("))
		if !found || m.Text[at] != '"' {
			return m.quoted(at, at)
		}
		closer := ")" + string(delimiter) + `"`
		length := bytes.Index(m.Text[at:], []byte(closer))
		if length < 0 {
			m.fault(at, "this quote is never closed")
			m.blank(start, len(m.Text))
			return len(m.Text)
		}
		m.literal(start, at+length+len(closer))
		return at + length + len(closer)
	default:
		if m.Text[at] == '\'' && prefix[0] <= '9' {
			m.Code[at] = '0' // A digit separator. Numbers are read from Text.
			return at + 1
		}
		return m.quoted(at, at)
	}
}

// directive masks a preprocessor line, and any branch that it rules out, and returns the end.
func (m *cppMasker) directive(at int) int {
	name, rest := directiveAt(m.Text, at)
	end := m.directiveEnd(rest)
	argument := bytes.TrimSpace(m.Code[rest:end])
	switch name {
	case "define":
		m.define(rest, end)
	case "if", "ifdef", "ifndef":
		m.conditionals = append(m.conditionals, conditional{depth: len(m.open), outer: m.branchAt(at)})
		m.guards = append(m.guards, guard{at, at + 1})
		if string(argument) == "0" {
			m.guards[len(m.guards)-1].branch = m.conditionals[len(m.conditionals)-1].outer
			m.conditionals[len(m.conditionals)-1].depth = -1
			end = m.branchEnd(end)
		}
	case "else", "elif", "elifdef", "elifndef":
		if len(m.conditionals) == 0 {
			break
		}
		current := &m.conditionals[len(m.conditionals)-1]
		switch {
		case current.depth < 0 && name == "else": // After #if 0 it is no condition at all.
		case current.depth >= 0 && current.depth != len(m.open):
			end = m.branchEnd(end) // Each branch opens the same bracket, so only one can be read.
		default:
			current.depth = len(m.open)
			m.guards = append(m.guards, guard{at, at + 1})
		}
	case "endif":
		if last := len(m.conditionals) - 1; last >= 0 {
			m.guards = append(m.guards, guard{at, m.conditionals[last].outer})
			m.conditionals = m.conditionals[:last]
		}
	}
	m.blank(at, end)
	return end
}

func directiveAt(text []byte, hash int) (name string, end int) {
	start := hash + 1
	for byteAt(text, start) == ' ' || byteAt(text, start) == '\t' {
		start++
	}
	end = wordEnd(text, start)
	return string(text[start:end]), end
}

// directiveEnd masks the comments of a directive, which may carry it past the end of its line.
func (m *cppMasker) directiveEnd(at int) int {
	end := m.logicalLineEnd(at)
	for inString := false; at < end; {
		switch c := m.Text[at]; {
		case c == '"':
			inString = !inString
			at++
		case c == '/' && !inString:
			if at = m.comment(at); at > end {
				end = m.logicalLineEnd(at)
			}
		default:
			at++
		}
	}
	return end
}

// branchEnd returns the start of the directive that ends the branch around an offset.
func (m *cppMasker) branchEnd(at int) int {
	for nested := 0; at < len(m.Text); at = lineEnd(m.Text, at) {
		if at = skipBlanks(m.Text, at); byteAt(m.Text, at) != '#' {
			continue
		}
		switch name, _ := directiveAt(m.Text, at); name {
		case "if", "ifdef", "ifndef":
			nested++
		case "endif":
			if nested--; nested < 0 {
				return at
			}
		case "else", "elif", "elifdef", "elifndef":
			if nested == 0 {
				return at
			}
		}
	}
	return len(m.Text)
}

func (m *cppMasker) define(at, end int) {
	start := skipBlanks(m.Code[:end], at)
	body := wordEnd(m.Code[:end], start)
	macro := &Statement{
		Span: Span{body, end}, HeadEnd: end, File: m.File, Parent: m.Root,
		macro: bytes.ReplaceAll(m.Code[body:end], []byte(`\`), []byte(" ")),
	}
	m.defines = append(m.defines, macro)
	if byteAt(m.Code, body) == '(' || skipBlanks(m.Code[:end], body) == end {
		return
	}
	if m.Macros == nil {
		m.Macros = map[string][]*Statement{}
	}
	name := string(m.Code[start:body])
	m.Macros[name] = append(m.Macros[name], macro)
}

// MacroCalls yields each macro's definition that calls a function, and the offset of the call's name.
func (f *File) MacroCalls(function string) iter.Seq2[*Statement, int] {
	return func(yield func(*Statement, int) bool) {
		for _, s := range f.defines {
			quotes, counted := 0, 0
			for _, at := range FindWord(s.macro, function) {
				quotes, counted = quotes+bytes.Count(s.macro[counted:at], []byte(`"`)), at
				next := byteAt(After(s.macro, at+len(function)), 0)
				if quotes%2 == 0 && (next == '(' || next == '<') && !yield(s, s.Start+at) {
					return
				}
			}
		}
	}
}

// guardsBefore counts the changes of branch before an offset.
func (f *File) guardsBefore(offset int) int {
	return sort.Search(len(f.guards), func(i int) bool { return f.guards[i].offset >= offset })
}

func (f *File) branchAt(offset int) int {
	if n := f.guardsBefore(offset); n > 0 {
		return f.guards[n-1].branch
	}
	return 0
}
