package syntax

import (
	"bytes"
	"strings"
)

// A cppHead is what the outliner has seen of a statement outside its brackets. That decides whether a
// brace starts a body or an initializer.
type cppHead struct {
	parameters   bracket
	assigns      bool
	initializers bool
}

func (h *cppHead) parenthesis(code []byte, start int, b bracket) {
	if h.parameters.close != 0 || b.close == 0 {
		return
	}
	before := Before(code, b.open)
	switch LastWord(before) {
	case "alignas", "decltype", "__attribute__":
		return
	}
	// In std::function<void(int)> f() the first parenthesis is part of a type.
	if byteAt(After(code, min(b.close+1, len(code))), 0) != '>' && len(before) > start {
		h.parameters = b
	}
}

func (h *cppHead) punctuation(code []byte, start, at int) {
	switch {
	case code[at] == ':':
		h.initializers = h.initializers || h.parameters.close != 0 && lastByte(code[:at]) != ':' && byteAt(code, at+1) != ':'
	case !h.assigns && at >= pastTemplate(code, start):
		h.assigns = LastWord(bytes.TrimRight(code[start:at], " =!<>+-*/|&^%")) != "operator"
	}
}

// define turns s into a definition if the brace at open starts its body.
func (h *cppHead) define(s *Statement, code []byte, open int) bool {
	if h.assigns {
		return false
	}
	head := code[min(pastTemplate(code, s.Start), open):open]
	if word := FirstWord(head); word == "inline" || word == "typedef" {
		head = After(head, len(word))
	}
	last := lastByte(Before(code, open))
	switch word := FirstWord(head); {
	case word == "namespace", word == "extern" && last == '"':
		s.Kind, s.Name = Namespace, qualifiedEnd(head[len(word):])
	case h.parameters.close == 0:
		if word != "class" && word != "struct" && word != "union" {
			return false
		}
		s.Kind = Class
		s.Name, s.Bases = classHead(head[len(word):])
	case h.initializers && last != ')' && last != '}' && last != '.':
		return false
	case s.Declarative():
		s.Kind, s.Name = Function, qualifiedEnd(withoutTemplateArguments(code[s.Start:h.parameters.open]))
		s.Parameters = Span{h.parameters.open + 1, h.parameters.close}
		if s.Name == "TEST_F" || s.Name == "TEST_P" { // GoogleTest makes it a method of the fixture.
			s.Name = FirstWord(After(code, s.Parameters.Start)) + "::TestBody"
			s.Parameters.Start = s.Parameters.End
		}
	case last == ')':
		s.Kind = Loop // A macro such as Q_FOREACH.
	default:
		return false
	}
	return true
}

// pastTemplate skips the template<...> that a declaration starts with.
func pastTemplate(code []byte, at int) int {
	const longestTemplate = 4096
	limit := min(at+longestTemplate, len(code))
	for bytes.HasPrefix(code[at:limit], []byte("template")) && wordEnd(code, at) == at+len("template") {
		at = skipBlanks(code[:limit], at+len("template"))
		for depth := 0; at < limit && (depth > 0 || code[at] == '<'); at++ {
			switch code[at] {
			case '<':
				depth++
			case '>':
				depth--
			}
		}
		at = skipBlanks(code[:limit], at)
	}
	return at
}

// TemplateParameters returns the names that the template<...> in front of s introduces.
func (s *Statement) TemplateParameters() []string {
	if s.File.Language != CPP || s.Kind != Function && s.Kind != Class {
		return nil
	}
	_, list, _ := bytes.Cut(s.File.Code[s.Start:pastTemplate(s.File.Code, s.Start)], []byte("<"))
	var names []string
	for parameter := range bytes.SplitSeq(withoutTemplateArguments(list), []byte(",")) {
		parameter, _, _ = bytes.Cut(parameter, []byte("="))
		if name := LastWord(bytes.TrimSpace(parameter)); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func classHead(head []byte) (name string, bases []string) {
	text := strings.ReplaceAll(string(withoutTemplateArguments(head)), "::", "\x00")
	name, list, derived := strings.Cut(text, ":")
	restore := func(part string) string {
		return qualifiedEnd([]byte(strings.ReplaceAll(strings.TrimSuffix(strings.TrimSpace(part), " final"), "\x00", "::")))
	}
	if derived {
		for base := range strings.SplitSeq(list, ",") {
			bases = append(bases, restore(base))
		}
	}
	return restore(name), bases
}

// qualifiedEnd returns the name, such as a::b::~c, that text ends with.
func qualifiedEnd(text []byte) string {
	text = Before(text, len(text))
	start := len(text)
	for start > 0 && (wordBytes[text[start-1]] || text[start-1] == ':' || text[start-1] == '~') {
		start--
	}
	return strings.TrimLeft(string(text[start:]), ":")
}

func withoutTemplateArguments(text []byte) []byte {
	if !bytes.ContainsAny(text, "<>") {
		return text
	}
	var kept []byte
	depth := 0
	for _, c := range text {
		switch {
		case c == '<':
			depth++
		case c == '>':
			depth = max(depth-1, 0)
		case depth == 0:
			kept = append(kept, c)
		}
	}
	return kept
}
