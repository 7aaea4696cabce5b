package gen

import (
	"fmt"
	"strconv"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

func (s *source) coders(m *rosidl.Message, name string, fields []string) {
	s.line("\n// EncodeCDR implements [cdr.Message].\nfunc (m *%s) EncodeCDR(e *cdr.Encoder) {", name)
	if len(m.Fields) == 0 {
		s.line("e.Uint8(0)")
	}
	for i, field := range m.Fields {
		s.checkBounds(field, "m."+fields[i])
		s.encode(field.Type, "m."+fields[i])
	}
	s.line("}\n\n// DecodeCDR implements [cdr.Message].\nfunc (m *%s) DecodeCDR(d *cdr.Decoder) {", name)
	if len(m.Fields) == 0 {
		s.line("d.Empty()")
	}
	for i, field := range m.Fields {
		s.decode(field.Type, "m."+fields[i])
	}
	s.line("}")
}

func (s *source) checkBounds(field rosidl.Field, target string) {
	t, length := field.Type, "len"
	if t.Shape == rosidl.Sequence && t.Length > 0 {
		s.line("e.Bound(%q, len(%s), %d)", field.Name, target, t.Length)
	}
	if t.Kind == rosidl.WString {
		length = "cdr.WideLength"
	}
	if t.StringBound > 0 {
		s.eachElement(t, target, func(element string) string {
			return fmt.Sprintf("e.Bound(%q, %s(%s), %d)", field.Name, length, element, t.StringBound)
		})
	}
}

func (s *source) encode(t rosidl.Type, field string) {
	if t.Shape == rosidl.Sequence {
		s.line("e.Length(len(%s))", field)
	}
	if bulk := s.bulk(t); bulk != "" {
		s.line("cdr.Encode%s(e, %s)", bulk, slice(t, field))
		return
	}
	s.eachElement(t, field, func(element string) string {
		if t.Kind == rosidl.Nested {
			return element + ".EncodeCDR(e)"
		}
		return fmt.Sprintf("e.%s(%s)", method(t.Kind), element)
	})
}

func (s *source) decode(t rosidl.Type, field string) {
	if bulk := s.bulk(t); bulk != "" && t.Kind != rosidl.Bool {
		if t.Shape == rosidl.Array {
			s.line("cdr.Fill%s(d, %s[:])", bulk, field)
		} else {
			s.line("cdr.Decode%s(d, &%s, %s)", bulk, field, bound(t.Length))
		}
		return
	}
	if t.Shape == rosidl.Sequence {
		s.line("cdr.Resize(d, &%s, %s, %d)", field, bound(t.Length), s.elementTraits(t).least)
	}
	if t.Kind == rosidl.Bool && t.Shape != rosidl.Single {
		s.line("d.Bools(%s)", slice(t, field))
		return
	}
	s.eachElement(t, field, func(element string) string {
		if t.Kind == rosidl.Nested {
			return element + ".DecodeCDR(d)"
		}
		return fmt.Sprintf("d.%s(&%s)", method(t.Kind), element)
	})
}

// bulk names the family of functions that copy a list of type t at once, if there is one.
func (s *source) bulk(t rosidl.Type) string {
	switch {
	case t.Shape == rosidl.Single:
		return ""
	case t.Kind.Size() > 0:
		return "Numbers"
	case s.elementTraits(t).packedAlign > 0:
		return "Packed"
	}
	return ""
}

// method names the Encoder's and the Decoder's method for a kind.
func method(kind rosidl.Kind) string {
	if kind == rosidl.WString {
		return "WString"
	}
	return capitalize(goKind(kind))
}

func slice(t rosidl.Type, field string) string {
	if t.Shape == rosidl.Array {
		return field + "[:]"
	}
	return field
}

func bound(limit uint64) string {
	if limit == 0 {
		return "cdr.Unbounded"
	}
	return strconv.FormatUint(limit, 10)
}
