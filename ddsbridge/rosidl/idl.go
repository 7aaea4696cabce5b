package rosidl

import (
	"regexp"
	"slices"
	"strings"
	"text/scanner"
)

var idlName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

// placeholder is the member that ROS adds to an empty message, since IDL has no empty struct.
const placeholder = "structure_needs_at_least_one_member"

// idlKinds gives the kinds whose names are one word.
var idlKinds = map[string]Kind{
	"boolean": Bool, "octet": Byte, "char": Char, "wchar": WChar, "short": Int16,
	"int8": Int8, "uint8": Uint8, "int16": Int16, "uint16": Uint16,
	"int32": Int32, "uint32": Uint32, "int64": Int64, "uint64": Uint64,
	"float": Float32, "double": Float64, "string": String, "wstring": WString,
}

// idlParser reads the subset of OMG IDL that ROS accepts: modules, structs, typedefs and constants.
type idlParser struct {
	idlLexer
	modules   []string
	typedefs  map[string]Type
	structs   map[string]*Message
	constants map[string][]Constant // by module
	numbers   map[string]string     // by the constant's name
}

func parseIDL(name, file, text string) ([]*Message, error) {
	p := &idlParser{
		typedefs: map[string]Type{}, structs: map[string]*Message{},
		constants: map[string][]Constant{}, numbers: map[string]string{},
	}
	for p.start(file, text); p.kind != scanner.EOF; {
		p.definition()
	}
	if p.err != nil {
		return nil, p.err
	}
	pkg, category, base := SplitName(name)
	var messages []*Message
	for _, suffix := range parts[category] {
		message := p.structs[name+suffix]
		if message == nil {
			return nil, Position{file, 1, 1}.errorf("the file must define struct %s in module %s::%s", base+suffix, pkg, category)
		}
		message.Constants = p.constants[message.Name+"_Constants"]
		messages = append(messages, message)
	}
	return messages, nil
}

func (p *idlParser) scope() string { return strings.Join(p.modules, "/") }

func (p *idlParser) definition() {
	notes := p.annotations()
	at := p.at
	switch {
	case p.accept("module"):
		if p.modules = append(p.modules, p.identifier()); len(p.modules) > MaxDepth {
			p.failAt(at, "modules nest more than %d deep", MaxDepth)
		}
		for p.expect("{"); p.until("}"); {
			p.definition()
		}
		p.modules = p.modules[:len(p.modules)-1]
	case p.accept("struct"):
		p.structure(at, notes.comment)
	case p.accept("typedef"):
		name, t := p.declarator(p.typeSpec())
		p.typedefs[name] = t
	case p.accept("const"):
		p.constant(at, notes.comment)
	case p.text == "enum" || p.text == "union":
		p.failAt(at, "ROS 2 messages cannot use %s", p.text)
	default:
		p.unexpected("module, struct, typedef or const")
	}
	p.expect(";")
}

func (p *idlParser) structure(at Position, comment string) {
	message := &Message{Name: p.scope() + "/" + p.identifier(), Comment: comment, Position: at}
	if earlier := p.structs[message.Name]; earlier != nil {
		p.failAt(at, "%s is already declared on line %d", message.Name, earlier.Position.Line)
	}
	p.structs[message.Name] = message
	for p.expect("{"); p.until("}"); p.expect(";") {
		notes := p.annotations()
		at := p.at
		base := p.typeSpec()
		for more := true; more; more = p.accept(",") {
			field := Field{Comment: notes.comment, Position: at}
			field.Name, field.Type = p.declarator(base)
			if notes.value != nil && p.text == "," {
				p.failAt(p.at, "a member with a default needs a declaration of its own")
			} else if notes.value != nil {
				field.Default = p.evaluate(*notes.value, field.Type)
			}
			message.Fields = append(message.Fields, field)
		}
	}
	if len(message.Fields) == 1 && message.Fields[0].Name == placeholder && message.Fields[0].Type == (Type{Kind: Uint8}) {
		message.Fields = nil
	}
}

func (p *idlParser) constant(at Position, comment string) {
	t, name := p.typeSpec(), p.identifier()
	if t.Shape != Single || t.Kind == Nested {
		p.failAt(at, "a constant must be a single number, bool or string")
	}
	p.expect("=")
	values := p.evaluate(p.literal(), t)
	if p.err != nil {
		return
	}
	scope := p.scope()
	p.constants[scope] = append(p.constants[scope], Constant{name, t.Kind, values[0], comment, at})
	if !t.Kind.IsString() {
		p.numbers[name] = t.Kind.Format(values[0])
	}
}

// declarator reads a name, and the length that makes it an array.
func (p *idlParser) declarator(t Type) (string, Type) {
	name := p.identifier()
	for p.text == "[" {
		t = p.listOf(t, Array)
		p.next()
		t.Length = p.length()
		p.expect("]")
	}
	return name, t
}

func (p *idlParser) listOf(element Type, shape Shape) Type {
	if element.Shape != Single {
		p.failAt(p.at, "ROS 2 messages cannot nest arrays or sequences; put the inner one in a message")
	}
	element.Shape = shape
	return element
}

func (p *idlParser) length() uint64 {
	literal := p.literal()
	length, err := parseLength(literal.text)
	if err != nil {
		p.failAt(literal.at, "%w", err)
	}
	return length
}

func (p *idlParser) typeSpec() Type {
	if !p.accept("sequence") {
		return p.element()
	}
	p.expect("<")
	t := Type{Shape: Sequence}
	if p.text != "sequence" {
		t = p.element()
	}
	t = p.listOf(t, Sequence)
	if p.accept(",") {
		t.Length = p.length()
	}
	p.expect(">")
	return t
}

func (p *idlParser) element() Type {
	if kind, ok := p.primitive(); ok {
		t := Type{Kind: kind}
		if kind.IsString() && p.accept("<") {
			t.StringBound = p.length()
			p.expect(">")
		}
		return t
	}
	at := p.at
	names := p.scopedName()
	if t, ok := p.typedefs[names[len(names)-1]]; ok {
		return t
	}
	// A short name lies in the package and the category of the enclosing modules.
	if missing := 3 - len(names); missing > 0 {
		names = slices.Concat(p.modules[:min(missing, len(p.modules))], names)
	}
	name := strings.Join(names, "/")
	if !fullName.MatchString(name) {
		p.failAt(at, "%.100s is not a type name such as std_msgs::msg::Header", strings.Join(names, "::"))
	}
	return Type{Kind: Nested, Name: name}
}

func (p *idlParser) primitive() (Kind, bool) {
	if kind, ok := idlKinds[p.text]; ok {
		p.next()
		return kind, true
	}
	if p.accept("unsigned") {
		if p.accept("short") {
			return Uint16, true
		}
		if p.expect("long"); p.accept("long") {
			return Uint64, true
		}
		return Uint32, true
	}
	switch {
	case !p.accept("long"):
		return 0, false
	case p.accept("long"):
		return Int64, true
	case p.accept("double"):
		return LongDouble, true
	}
	return Int32, true
}

func (p *idlParser) scopedName() []string {
	if p.accept(":") {
		p.expect(":")
	}
	names := []string{p.identifier()}
	for p.accept(":") {
		p.expect(":")
		names = append(names, p.identifier())
	}
	return names
}
