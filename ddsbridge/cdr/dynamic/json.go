package dynamic

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// MarshalJSON returns the whole message on one line, with its fields in order. JSON has no number for
// NaN and the infinities, so they become the strings "NaN", "+Inf" and "-Inf".
func (m *Message) MarshalJSON() ([]byte, error) {
	values := m.values
	return values.appendObject(nil, m.definition), nil
}

func (t *tape) appendObject(out []byte, m *rosidl.Message) []byte {
	out = append(out, '{')
	for i := range m.Fields {
		if i > 0 {
			out = append(out, ',')
		}
		field := m.Fields[i].Type
		out = append(strconv.AppendQuote(out, m.Fields[i].Name), ':')
		if field.Shape == rosidl.Single {
			out = t.appendElement(out, field)
			continue
		}
		out = append(out, '[')
		for element := range t.count(field) {
			if element > 0 {
				out = append(out, ',')
			}
			out = t.appendElement(out, field)
		}
		out = append(out, ']')
	}
	return append(out, '}')
}

func (t *tape) appendElement(out []byte, field rosidl.Type) []byte {
	kind := field.Kind
	if kind == rosidl.Nested {
		return t.appendObject(out, field.Message)
	}
	value := t.value(kind)
	if number := kind.Float(value); kind.IsString() || kind.IsFloat() && (math.IsNaN(number) || math.IsInf(number, 0)) {
		quoted, _ := json.Marshal(kind.Format(value)) // A string cannot fail.
		return append(out, quoted...)
	}
	return append(out, kind.Format(value)...)
}
