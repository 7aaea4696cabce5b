package dynamic

import (
	"fmt"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// A Format holds the options of "ros2 topic echo". The zero value prints everything.
type Format struct {
	// Field is the dotted path of the only field to print.
	Field string
	// Truncate is the most elements or characters to print of each list and string. ROS uses 128.
	Truncate int
	// NoArrays and NoStrings print only the length of each.
	NoArrays, NoStrings bool
}

// AppendYAML appends the message as "ros2 topic echo" prints it, without the closing "---". The text
// is safe to show on a terminal. The only error is a Field that the type lacks.
func (m *Message) AppendYAML(out []byte, format Format) ([]byte, error) {
	t, values, err := m.find(format.Field)
	if err != nil {
		return out, err
	}
	p := printer{Format: format, values: values, out: out}
	p.field(t, 0, "")
	return p.out, nil
}

// find returns the type of the field at a dotted path, and the tape from that field on.
func (m *Message) find(path string) (rosidl.Type, tape, error) {
	t, values := rosidl.Type{Kind: rosidl.Nested, Message: m.definition}, m.values
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		if t.Kind != rosidl.Nested || t.Shape != rosidl.Single {
			return t, nil, fmt.Errorf("cannot select %.60q: %s has no fields", path, t)
		}
		if t.Message.Field(name) == nil {
			return t, nil, unknownField(t.Message, name)
		}
		for _, field := range t.Message.Fields {
			if t = field.Type; field.Name == name {
				break
			}
			values.skip(t, values.count(t))
		}
	}
	return t, values, nil
}

type printer struct {
	Format
	values tape
	out    []byte
}

func (p *printer) newLine(depth int) {
	p.out = append(p.out, '\n')
	p.indent(depth)
}

func (p *printer) indent(depth int) {
	for range depth {
		p.out = append(p.out, "  "...)
	}
}

// field prints a value and ends its last line. key is its name, or empty at the top.
func (p *printer) field(t rosidl.Type, depth int, key string) {
	count := p.values.count(t)
	isList := t.Shape != rosidl.Single
	isBlock := isList && count > 0 && !p.NoArrays || !isList && t.Kind == rosidl.Nested && len(t.Message.Fields) > 0
	if key != "" {
		p.out = append(appendString(p.out, key), ':')
		// PyYAML indents a mapping under its key, but not a list.
		if !isList {
			depth++
		}
		if isBlock {
			p.newLine(depth)
		} else {
			p.out = append(p.out, ' ')
		}
	}
	switch {
	case !isList:
		p.element(t, depth)
	case p.NoArrays:
		p.values.skip(t, count)
		p.out = append(appendString(p.out, describeList(t, count)), '\n')
	case count == 0:
		p.out = append(p.out, "[]\n"...)
	default:
		p.list(t, count, depth)
	}
}

func (p *printer) list(t rosidl.Type, count, depth int) {
	for i := range count {
		if i > 0 {
			p.indent(depth)
		}
		if p.Truncate > 0 && i == p.Truncate {
			p.values.skip(t, count-i)
			p.out = append(p.out, "- '...'\n"...)
			return
		}
		p.out = append(p.out, "- "...)
		p.element(t, depth+1)
	}
}

func (p *printer) element(t rosidl.Type, depth int) {
	if t.Kind != rosidl.Nested {
		p.out = append(appendScalar(p.out, t.Kind, p.shorten(t.Kind, p.values.value(t.Kind))), '\n')
		return
	}
	if len(t.Message.Fields) == 0 {
		p.out = append(p.out, "{}\n"...)
	}
	for i := range t.Message.Fields {
		if i > 0 {
			p.indent(depth)
		}
		p.field(t.Message.Fields[i].Type, depth, t.Message.Fields[i].Name)
	}
}

func (p *printer) shorten(kind rosidl.Kind, value rosidl.Value) rosidl.Value {
	if !kind.IsString() {
		return value
	}
	characters := 0
	for offset := range value.Text {
		if characters == p.Truncate && p.Truncate > 0 && !p.NoStrings {
			return rosidl.Value{Text: value.Text[:offset] + "..."}
		}
		characters++
	}
	if p.NoStrings {
		value.Text = fmt.Sprintf("<string length: <%d>>", characters)
	}
	return value
}

var idlNames = map[rosidl.Kind]string{rosidl.Bool: "boolean", rosidl.Byte: "octet", rosidl.Char: "uint8", rosidl.Float32: "float", rosidl.Float64: "double"}

func describeList(t rosidl.Type, count int) string {
	name, ok := idlNames[t.Kind]
	if !ok {
		name = rosidl.Type{Kind: t.Kind, Name: t.Name}.String()
	}
	switch {
	case t.Shape == rosidl.Array:
		return fmt.Sprintf("<array type: %s[%d]>", name, t.Length)
	case t.Length > 0:
		return fmt.Sprintf("<sequence type: %s[%d], length: %d>", name, t.Length, count)
	}
	return fmt.Sprintf("<sequence type: %s, length: %d>", name, count)
}
