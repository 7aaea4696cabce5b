package gen

import (
	"fmt"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// descriptors declares the variables that name a service or an action.
func (s *source) descriptors(declared *rosidl.Interface) {
	at := declared.Messages[0].Position
	service := func(name string) {
		s.line("\n// %s describes the service %s.", s.declare(typeName(name)+"_Service", at), name)
		s.line("var %[1]s_Service = cdr.Service[%[1]s_Request, %[1]s_Response]{Name: %q}", typeName(name), name)
	}
	switch _, category, _ := rosidl.SplitName(declared.Name); category {
	case "srv":
		service(declared.Name)
	case "action":
		name := typeName(declared.Name)
		s.line("\n// %s describes the action %s.", s.declare(name+"_Action", at), declared.Name)
		s.line("var %[1]s_Action = cdr.Action[%[1]s_Goal, %[1]s_Result, %[1]s_Feedback]{Name: %q}", name, declared.Name)
		service(declared.Name + "_SendGoal")
		service(declared.Name + "_GetResult")
	}
}

func (s *source) message(m *rosidl.Message) {
	name, fields := s.declare(typeName(m.Name), m.Position), fieldNames(m)
	s.structure(m, name, fields)
	s.constants(m, name)

	s.line("\n// CDRType implements [cdr.Message].")
	size := ""
	if m.POD() {
		size = fmt.Sprintf(", CSize: %d", m.CSize())
	}
	s.line("func (*%s) CDRType() cdr.Type { return cdr.Type{Name: %q%s} }", name, m.Name, size)
	if align := s.messageTraits(m).packedAlign; align > 0 {
		s.line("\n// AlignCDR implements [cdr.Packed].\nfunc (*%s) AlignCDR() int { return %d }", name, align)
	}
	s.defaults(m, name, fields)
	s.coders(m, name, fields)
}

func (s *source) structure(m *rosidl.Message, name string, fields []string) {
	s.line("\n// %s is %s.", name, m.Name)
	if m.POD() {
		s.line("// It is plain data, so it can be loaned.")
	}
	if s.messageTraits(m).hasDefaults {
		s.line("// Its defaults are not all zero: see [cdr.New].")
	}
	if m.Comment != "" {
		s.line("//")
		s.comment(m.Comment)
	}
	s.line("type %s struct {", name)
	if m.POD() {
		s.imports["structs"] = true
		s.line("_ structs.HostLayout")
	}
	if len(m.Fields) == 0 {
		s.line("_ uint8")
	}
	for i, field := range m.Fields {
		s.comment(field.Comment)
		remark := ""
		if t := field.Type; t.StringBound > 0 || t.Shape == rosidl.Sequence && t.Length > 0 || t.Kind == rosidl.WString {
			remark = " // " + t.String()
		}
		s.line("%s %s `json:%q`%s", fields[i], s.fieldType(field), field.Name, remark)
	}
	s.line("}")
}

func (s *source) constants(m *rosidl.Message, name string) {
	for _, keyword := range []string{"const", "var"} {
		opened := false
		for _, c := range m.Constants {
			expression, constant := s.literal(c.Kind, c.Value)
			if constant != (keyword == "const") {
				continue
			}
			if !opened {
				s.line("\n// Constants of [%s].\n%s (", name, keyword)
				opened = true
			}
			s.comment(c.Comment)
			s.line("%s %s = %s", s.declare(name+"_"+c.Name, c.Position), s.elementType(rosidl.Type{Kind: c.Kind}, c.Position), expression)
		}
		if opened {
			s.line(")")
		}
	}
}

func (s *source) defaults(m *rosidl.Message, name string, fields []string) {
	s.line("\n// SetDefaults implements [cdr.Message].")
	if !s.messageTraits(m).hasDefaults {
		s.line("func (m *%[1]s) SetDefaults() { *m = %[1]s{} }", name)
		return
	}
	s.line("func (m *%[1]s) SetDefaults() {\n*m = %[1]s{}", name)
	for i, field := range m.Fields {
		t, target := field.Type, "m."+fields[i]
		values := make([]string, len(field.Default))
		for j, value := range field.Default {
			values[j], _ = s.literal(t.Kind, value)
		}
		switch {
		case len(values) > 0 && t.Shape == rosidl.Single:
			s.line("%s = %s", target, values[0])
		case len(values) > 0:
			s.line("%s = %s{%s}", target, s.fieldType(field), strings.Join(values, ", "))
		case t.Shape != rosidl.Sequence && s.elementTraits(t).hasDefaults:
			s.eachElement(t, target, func(element string) string { return element + ".SetDefaults()" })
		}
	}
	s.line("}")
}

// eachElement writes a statement for a single value, or a loop of it for a list.
func (s *source) eachElement(t rosidl.Type, target string, statement func(element string) string) {
	if t.Shape == rosidl.Single {
		s.line("%s", statement(target))
		return
	}
	s.line("for i := range %s {\n%s\n}", target, statement(target+"[i]"))
}
