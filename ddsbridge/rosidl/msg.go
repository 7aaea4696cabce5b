package rosidl

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/shmctl/shmctl/internal/suggest"
)

var (
	fieldName    = regexp.MustCompile(`^[a-z](_?[a-z0-9])*$`)
	constantName = regexp.MustCompile(`^[A-Z](_?[A-Z0-9])*$`)
	messageName  = regexp.MustCompile(`^([a-z][a-z0-9_]*/(msg/)?)?[A-Z][A-Za-z0-9]*$`)
)

var msgKinds = func() map[string]Kind {
	byName := map[string]Kind{}
	for kind := range Nested {
		if kind != WChar && kind != LongDouble {
			byName[kind.String()] = kind
		}
	}
	return byName
}()

// foreignTypes maps what people bring from ROS 1 and C to ROS 2's spelling.
var foreignTypes = map[string]string{
	"time": "builtin_interfaces/Time", "duration": "builtin_interfaces/Duration",
	"float": "float32", "double": "float64", "int": "int32", "boolean": "bool",
}

// parseMsg reads a .msg, .srv or .action file.
func parseMsg(name, file, text string) ([]*Message, error) {
	pkg, category, _ := SplitName(name)
	suffixes := parts[category]
	sections := []*msgSection{newSection(pkg, name+suffixes[0], Position{file, 1, 1})}
	wrongCount := func(at Position) error {
		return at.errorf("a .%s file has %s of ---", category, []string{"no line", "one line", "two lines"}[len(suffixes)-1])
	}
	at := Position{File: file}
	for line := range strings.Lines(text) {
		at.Line, at.Column = at.Line+1, 1
		code, comment, commented := strings.Cut(line, "#")
		if strings.TrimSpace(code) != "---" {
			if err := sections[len(sections)-1].add(at, code, comment, commented); err != nil {
				return nil, err
			}
			continue
		}
		if len(sections) == len(suffixes) {
			return nil, wrongCount(at)
		}
		sections = append(sections, newSection(pkg, name+suffixes[len(sections)], at))
	}
	if len(sections) < len(suffixes) {
		return nil, wrongCount(Position{file, max(at.Line, 1), 1})
	}
	messages := make([]*Message, len(sections))
	for i, section := range sections {
		section.flush()
		messages[i] = section.message
	}
	return messages, nil
}

// A msgSection builds one message from its lines.
type msgSection struct {
	pkg     string
	message *Message
	// Comment lines gather in lines until it is known that no more belong to owner. With no owner,
	// they wait for the next declaration.
	lines []string
	owner *string
}

func newSection(pkg, name string, at Position) *msgSection {
	message := &Message{Name: name, Position: at}
	return &msgSection{pkg: pkg, message: message, owner: &message.Comment}
}

// add takes one line. As in ROS, the comment that opens a section describes the message, an indented
// one continues the declaration above it, and any other describes the next.
func (s *msgSection) add(at Position, code, comment string, commented bool) error {
	blank := strings.TrimSpace(code) == ""
	opening := s.owner == &s.message.Comment
	if continues := blank && commented && (opening || code != ""); !continues {
		s.flush()
	}
	if commented {
		s.lines = append(s.lines, strings.TrimSpace(strings.TrimLeft(comment, "#")))
	}
	if blank {
		return nil
	}
	return s.declare(at, strings.TrimRightFunc(code, unicode.IsSpace))
}

func (s *msgSection) flush() {
	if s.owner != nil {
		*s.owner = strings.TrimSpace(strings.Join(s.lines, "\n"))
		s.owner, s.lines = nil, nil
	}
}

func (s *msgSection) declare(at Position, code string) error {
	// word splits off the text up to a space or an equals sign that is not part of "<=".
	word := func(text string) (string, Position, string) {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		end := len(text)
		for i, r := range text {
			if unicode.IsSpace(r) || r == '=' && !strings.HasSuffix(text[:i], "<") {
				end = i
				break
			}
		}
		return text[:end], Position{at.File, at.Line, len(code) - len(text) + 1}, strings.TrimSpace(text[end:])
	}
	typeText, typeAt, rest := word(code)
	name, nameAt, rest := word(rest)
	_, valueAt, _ := word(rest)
	fieldType, err := parseMsgType(s.pkg, typeText)
	if err != nil {
		return &Error{typeAt, err}
	}
	if name == "" {
		return nameAt.errorf("a name must follow the type %s", typeText)
	}

	if literal, isConstant := strings.CutPrefix(rest, "="); isConstant {
		if !constantName.MatchString(name) {
			return nameAt.errorf("%.60q is not a constant's name: use capitals, digits and single underscores, or drop the = to give a field a default", name)
		}
		if fieldType.Shape != Single || fieldType.Kind == Nested {
			return typeAt.errorf("a constant must be a single number, bool or string")
		}
		value, err := fieldType.parseLiteral(strings.TrimSpace(literal))
		if err != nil {
			return &Error{valueAt, err}
		}
		s.message.Constants = append(s.message.Constants, Constant{Name: name, Kind: fieldType.Kind, Value: value, Position: typeAt})
		s.owner = &s.message.Constants[len(s.message.Constants)-1].Comment
		return nil
	}

	if !fieldName.MatchString(name) {
		return nameAt.errorf("%.60q is not a field's name: use lower-case letters, digits and single underscores", name)
	}
	values, err := parseMsgDefault(fieldType, rest)
	if err != nil {
		return valueAt.errorf("default of %s: %w", name, err)
	}
	s.message.Fields = append(s.message.Fields, Field{Name: name, Type: fieldType, Default: values, Position: typeAt})
	s.owner = &s.message.Fields[len(s.message.Fields)-1].Comment
	return nil
}

func parseMsgDefault(t Type, text string) ([]Value, error) {
	switch {
	case text == "":
		return nil, nil
	case t.Shape == Single:
		value, err := t.parseLiteral(text)
		return []Value{value}, err
	case !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]"):
		return nil, errors.New("write the elements between [ and ]")
	}
	return t.parseElements(text[1 : len(text)-1])
}

func parseMsgType(pkg, text string) (t Type, err error) {
	base, brackets, isList := strings.Cut(text, "[")
	if isList {
		length, closed := strings.CutSuffix(brackets, "]")
		if !closed || strings.Contains(length, "[") {
			return t, fmt.Errorf("%.60q is not a type: end it with one of [], [N] and [<=N]", text)
		}
		length, bounded := strings.CutPrefix(length, "<=")
		t.Shape = Array
		if bounded || length == "" {
			t.Shape = Sequence
		}
		if bounded || length != "" {
			if t.Length, err = parseLength(length); err != nil {
				return t, err
			}
		}
	}
	if name, bound, bounded := strings.Cut(base, "<="); bounded && msgKinds[name].IsString() {
		base = name
		if t.StringBound, err = parseLength(bound); err != nil {
			return t, err
		}
	}
	if kind, ok := msgKinds[base]; ok {
		t.Kind = kind
		return t, nil
	}
	if proper, ok := foreignTypes[base]; ok {
		return t, fmt.Errorf("ROS 2 has no type %s: write %s", base, proper)
	}
	if !messageName.MatchString(base) {
		return t, fmt.Errorf("%.60q is not a type%s", base, suggest.Hint(base, slices.Collect(maps.Keys(msgKinds))))
	}
	if !strings.Contains(base, "/") {
		base = pkg + "/" + base
	}
	t.Kind = Nested
	t.Name, err = CanonicalName(base)
	return t, err
}
