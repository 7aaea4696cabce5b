package dynamic

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/internal/suggest"
)

const (
	timeType   = "builtin_interfaces/msg/Time"
	headerType = "std_msgs/msg/Header"
	// maxAliased is how many values YAML aliases can add to those written out.
	maxAliased = 1 << 20
)

// SetYAML sets the message from YAML, or JSON, as "ros2 topic pub" takes it and "ros2 topic echo"
// prints it. Fields left out get their defaults. A time can be "now" and a header "auto": see
// [Message.Stamp]. After an error the message is unchanged.
func (m *Message) SetYAML(text []byte) error {
	root, err := oneDocument(text)
	if err != nil {
		return fmt.Errorf("reading a %s: %w", m.definition.Name, err)
	}
	p := &parser{budget: len(text) + maxAliased}
	if err := p.message(m.definition, root); err != nil {
		return fmt.Errorf("reading a %s: %s%w", m.definition.Name, p.place(), err)
	}
	m.values, m.stamps = p.values, p.stamps
	m.Stamp(time.Now())
	return nil
}

// oneDocument allows the "---" that echo prints after a message, but not a second message.
func oneDocument(text []byte) (*yaml.Node, error) {
	root, found := &yaml.Node{Kind: yaml.MappingNode}, false
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case isNull(document.Content[0]):
		case found:
			return nil, errors.New("the text holds more than one message")
		default:
			root, found = document.Content[0], true
		}
	}
}

// Stamp sets the times that were given as "now" or "auto". Call it before each publication.
func (m *Message) Stamp(now time.Time) {
	for _, offset := range m.stamps {
		binary.LittleEndian.PutUint32(m.values[offset:], uint32(now.Unix()))
		binary.LittleEndian.PutUint32(m.values[offset+4:], uint32(now.Nanosecond()))
	}
}

type parser struct {
	values tape
	stamps []int
	budget int
	// path leads to the value being read, and stays there after an error.
	path []string
}

func (p *parser) place() string {
	if len(p.path) == 0 {
		return ""
	}
	return strings.TrimPrefix(strings.Join(p.path, ""), ".") + ": "
}

func follow(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node == nil || node.ShortTag() == "!!null" }

func (p *parser) message(m *rosidl.Message, node *yaml.Node) error {
	if m.Name == timeType && node.Value == "now" && m.CSize() == 8 {
		p.stamps = append(p.stamps, len(p.values))
		p.values.addDefaults(m)
		return nil
	}
	given := map[string]*yaml.Node{}
	switch {
	case m.Name == headerType && node.Value == "auto":
		given["stamp"] = &yaml.Node{Kind: yaml.ScalarNode, Value: "now"}
	case node.Kind != yaml.MappingNode && !isNull(node):
		return fmt.Errorf("expected {FIELD: VALUE}, with a space after the colon; the fields of %s are [%s]", m.Name, strings.Join(m.FieldNames(), ", "))
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		switch name := node.Content[i].Value; {
		case m.Field(name) == nil && strings.Contains(name, ":"):
			return fmt.Errorf("%.60q needs a space after the colon", name)
		case m.Field(name) == nil:
			return unknownField(m, name)
		case given[name] != nil:
			return fmt.Errorf("%s is given twice", name)
		default:
			given[name] = follow(node.Content[i+1])
		}
	}
	for i := range m.Fields {
		field := &m.Fields[i]
		if isNull(given[field.Name]) {
			p.values.addDefault(field)
			continue
		}
		p.path = append(p.path, "."+field.Name)
		if err := p.field(field.Type, given[field.Name]); err != nil {
			return err
		}
		p.path = p.path[:len(p.path)-1]
	}
	return nil
}

func unknownField(m *rosidl.Message, name string) error {
	hint := suggest.Hint(name, m.FieldNames())
	if hint == "" {
		hint = "; its fields are [" + strings.Join(m.FieldNames(), ", ") + "]"
	}
	return fmt.Errorf("%s has no field %.60q%s", m.Name, name, hint)
}

func (p *parser) field(t rosidl.Type, node *yaml.Node) error {
	if t.Shape == rosidl.Single {
		return p.element(t, node)
	}
	if node.Kind != yaml.SequenceNode {
		return fmt.Errorf("%s takes a list between [ and ]", t)
	}
	if err := t.CheckCount(uint64(len(node.Content))); err != nil {
		return err
	}
	if t.Shape == rosidl.Sequence {
		p.values.addLength(len(node.Content))
	}
	for i, element := range node.Content {
		p.path = append(p.path, "["+strconv.Itoa(i)+"]")
		if err := p.element(t, follow(element)); err != nil {
			return err
		}
		p.path = p.path[:len(p.path)-1]
	}
	return nil
}

func (p *parser) element(t rosidl.Type, node *yaml.Node) error {
	if p.budget -= max(len(node.Value), 1); p.budget < 0 {
		return errors.New("aliases repeat too many values")
	}
	if t.Kind == rosidl.Nested {
		return p.message(t.Message, node)
	}
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("expected one %s; quote a string that holds a colon or brackets", t.Kind)
	}
	value, err := t.Parse(literal(t.Kind, node))
	p.values.add(t.Kind, value)
	return err
}

// yamlWords gives what YAML 1.1, which ROS uses, spells differently from a definition.
var yamlWords = map[string]string{
	"yes": "true", "on": "true", "no": "false", "off": "false",
	".inf": "inf", "+.inf": "inf", "-.inf": "-inf", ".nan": "nan",
}

// literal respells a scalar for [rosidl.Type.Parse].
func literal(kind rosidl.Kind, node *yaml.Node) string {
	text := node.Value
	if kind.IsString() {
		return text
	}
	// ROS prints a byte as a character.
	if r, size := utf8.DecodeRuneInString(text); isCharacter(kind) && size == len(text) && size > 0 && node.ShortTag() == "!!str" {
		return strconv.Itoa(int(r))
	}
	if word, ok := yamlWords[strings.ToLower(text)]; ok {
		return word
	}
	if kind.IsFloat() || kind == rosidl.Bool {
		return text
	}
	return strings.TrimSuffix(text, ".0")
}

func isCharacter(kind rosidl.Kind) bool { return kind == rosidl.Byte || kind == rosidl.WChar }
