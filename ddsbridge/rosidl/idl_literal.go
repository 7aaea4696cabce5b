package rosidl

import (
	"cmp"
	"strconv"
	"strings"
	"text/scanner"
	"unicode/utf8"
)

// An idlLiteral is a value in the spelling that [Type.Parse] takes.
type idlLiteral struct {
	text string
	// token is the class of its first token.
	token rune
	at    Position
}

// idlNotes is what matters in the annotations before a declaration.
type idlNotes struct {
	comment string
	value   *idlLiteral
}

func (p *idlParser) annotations() (notes idlNotes) {
	for p.accept("@") {
		name := p.scopedName()[0]
		arguments := map[string]idlLiteral{}
		if p.accept("(") {
			for ; p.until(")"); p.accept(",") {
				key, value := "value", p.literal()
				if p.accept("=") {
					key, value = value.text, p.literal()
				}
				arguments[key] = value
			}
		}
		if value, ok := arguments["value"]; ok && name == "default" {
			notes.value = &value
		}
		if name == "verbatim" && arguments["language"].text == "comment" {
			notes.comment = strings.TrimSpace(arguments["text"].text)
		}
	}
	return notes
}

func (p *idlParser) literal() idlLiteral {
	literal := idlLiteral{at: p.at, token: p.kind}
	if p.text == "-" || p.text == "+" {
		literal.text = p.next()
	}
	switch p.kind {
	case scanner.String, scanner.Char:
		var joined strings.Builder
		for kind := p.kind; p.kind == kind; {
			joined.WriteString(unescape(p.next()))
		}
		literal.text += joined.String()
	case scanner.Int:
		// IDL, unlike a .msg file, reads 010 as eight.
		digits := p.next()
		if number, err := strconv.ParseUint(digits, 0, 64); err == nil {
			digits = strconv.FormatUint(number, 10)
		}
		literal.text += digits
		p.accept("d")
	case scanner.Float:
		literal.text += p.next()
		p.accept("d")
	default:
		if p.kind != scanner.Ident && p.kind != ':' {
			p.unexpected("a value")
		}
		names := p.scopedName()
		word := names[len(names)-1]
		literal.text += cmp.Or(p.numbers[word], word)
	}
	return literal
}

// unescape removes the quotes and escapes of a string. ROS copies comments into strings, so an
// unknown escape stays as it is.
func unescape(quoted string) string {
	var text strings.Builder
	for rest := quoted[1 : len(quoted)-1]; rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, quoted[0])
		if err != nil {
			r, tail = '\\', rest[1:]
		}
		text.WriteRune(r)
		rest = tail
	}
	return text.String()
}

// evaluate converts a literal to a constant or a default of type t.
func (p *idlParser) evaluate(literal idlLiteral, t Type) []Value {
	if t.Kind.IsString() && literal.token != scanner.String {
		p.failAt(literal.at, "write the string between double quotes")
	}
	text := literal.text
	if r, size := utf8.DecodeRuneInString(text); literal.token == scanner.Char && size == len(text) && !t.Kind.IsString() {
		text = strconv.Itoa(int(r))
	}
	values := make([]Value, 1)
	var err error
	if t.Shape == Single {
		values[0], err = t.Parse(text)
	} else {
		// ROS writes the elements as a Python tuple in a string.
		values, err = t.parseElements(strings.Trim(text, "()[]"))
	}
	if err != nil {
		p.failAt(literal.at, "%w", err)
	}
	return values
}
