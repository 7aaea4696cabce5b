// Package tomltree parses TOML into values that know where they were written.
//
// This is the only use of go-toml, whose parser gives the place of every key. BurntSushi/toml, which
// does not, writes strings and decodes the single values of RouDi's dialect.
package tomltree

import (
	"bytes"
	"errors"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
)

// MaxDepth is how deep tables and arrays may nest.
const MaxDepth = 32

// A Kind is the type of a value. Its text is a phrase for messages.
type Kind string

// The kinds.
const (
	Table   Kind = "a table"
	Array   Kind = "an array"
	String  Kind = "a string"
	Integer Kind = "a whole number"
	Float   Kind = "a fraction"
	Bool    Kind = "true or false"
	Date    Kind = "a date"
)

// A Place is a line and a column in characters, both from 1.
type Place struct{ Line, Column int }

// A Value is a node of a document.
type Value struct {
	Kind Kind
	// Key is the value's name in its table, or its array's name.
	Key string
	// Place is where the key stands, or the value itself if it is in an array.
	Place
	// Text is a string's contents, or another scalar as it was written.
	Text string
	// Items are the members of a table or an array, in the document's order.
	Items []*Value

	byKey    map[string]*Value // only of a table too large to search
	depth    int
	implicit bool // a table that so far has only been part of a longer key
}

const searchLimit = 16

// Get returns the member of a table, or nil.
func (v *Value) Get(key string) *Value {
	if v.byKey != nil {
		return v.byKey[key]
	}
	for _, item := range v.Items {
		if item.Key == key {
			return item
		}
	}
	return nil
}

// An Error is a place where a document is not TOML.
type Error struct {
	Place
	Message string
	// Fix is advice, or empty.
	Fix string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Parse returns the top table of a document. Its error is an *Error.
func Parse(text []byte) (*Value, error) {
	b := builder{text: text, place: Place{1, 1}}
	b.parser.Reset(text)
	root := &Value{Kind: Table, Place: b.place}
	current := root
	for b.parser.NextExpression() {
		var err error
		if node := b.parser.Expression(); node.Kind == unstable.KeyValue {
			err = b.keyValue(current, node)
		} else {
			current, err = b.header(root, node)
		}
		if err != nil {
			return nil, err
		}
	}
	if err, ok := errors.AsType[*unstable.ParserError](b.parser.Error()); ok {
		offset := len(text)
		if len(err.Highlight) > 0 {
			offset = int(b.parser.Range(err.Highlight).Offset)
		}
		return nil, explain(&Error{Place: b.placeOf(offset), Message: err.Message}, text[offset:])
	}
	return root, nil
}

// explain names the cause of the slips that people make most. rest starts at the fault.
func explain(err *Error, rest []byte) *Error {
	switch char, size := utf8.DecodeRune(rest); {
	case char == utf8.RuneError && size == 1:
		err.Message, err.Fix = fmt.Sprintf("the byte 0x%X is not UTF-8", rest[0]), "save the file as UTF-8"
	case char >= utf8.RuneSelf && size > 1:
		// The parser would name only the character's first byte.
		err.Message = fmt.Sprintf("unexpected character %U %q", char, char)
		err.Fix = "outside quotes only plain ASCII is allowed: retype curly quotes and no-break spaces"
	case char == '\r' && !bytes.HasPrefix(rest, []byte("\r\n")):
		err.Message, err.Fix = "a line ends in a carriage return alone", "save the file with LF or CRLF line ends"
	case unicode.IsLetter(char) || char == '/':
		err.Fix = `write key = "text", with the quotes; numbers, true and false go without`
	}
	return err
}

type builder struct {
	parser unstable.Parser
	text   []byte
	offset int
	place  Place // of offset
}

// placeOf only moves forward, so that a whole document costs one pass.
func (b *builder) placeOf(offset int) Place {
	if offset <= b.offset {
		return b.place
	}
	passed := b.text[b.offset:offset]
	if newline := bytes.LastIndexByte(passed, '\n'); newline >= 0 {
		b.place = Place{b.place.Line + bytes.Count(passed, []byte{'\n'}), 1}
		passed = passed[newline+1:]
	}
	b.place.Column += utf8.RuneCount(passed)
	b.offset = offset
	return b.place
}

// header returns the table that [a.b] or [[a.b]] opens.
func (b *builder) header(root *Value, node *unstable.Node) (*Value, error) {
	parent, value, err := b.walk(root, node.Key())
	if err != nil {
		return nil, err
	}
	existing := parent.Get(value.Key)
	switch {
	case node.Kind == unstable.ArrayTable && existing == nil:
		existing = &Value{Kind: Array, Key: value.Key, Place: value.Place, implicit: true}
		if err := parent.add(existing); err != nil {
			return nil, err
		}
		return value, existing.add(value)
	case existing == nil:
		return value, parent.add(value)
	case node.Kind == unstable.ArrayTable && existing.Kind == Array && existing.implicit:
		return value, existing.add(value)
	case node.Kind == unstable.Table && existing.Kind == Table && existing.implicit:
		existing.implicit = false
		return existing, nil
	}
	return nil, repeated(value, existing)
}

func (b *builder) keyValue(table *Value, node *unstable.Node) error {
	parent, value, err := b.walk(table, node.Key())
	if err != nil {
		return err
	}
	if existing := parent.Get(value.Key); existing != nil {
		return repeated(value, existing)
	}
	if err := parent.add(value); err != nil {
		return err
	}
	return b.fill(value, node.Value())
}

// walk follows a dotted key. It returns the table that holds its last part, and a new table named so.
func (b *builder) walk(table *Value, keys unstable.Iterator) (parent, last *Value, err error) {
	for keys.Next() {
		last = &Value{Kind: Table, Key: string(keys.Node().Data), Place: b.placeOf(int(keys.Node().Raw.Offset))}
		if keys.IsLast() {
			break
		}
		switch existing := table.Get(last.Key); {
		case existing == nil:
			last.implicit = true
			if err := table.add(last); err != nil {
				return nil, nil, err
			}
			table = last
		case existing.Kind == Table:
			table = existing
		case existing.Kind == Array && existing.implicit:
			table = existing.Items[len(existing.Items)-1]
		default:
			return nil, nil, repeated(last, existing)
		}
	}
	return table, last, nil
}

var scalarKinds = map[unstable.Kind]Kind{
	unstable.String: String, unstable.Integer: Integer, unstable.Float: Float, unstable.Bool: Bool,
	unstable.LocalDate: Date, unstable.LocalTime: Date, unstable.LocalDateTime: Date, unstable.DateTime: Date,
}

func (b *builder) fill(value *Value, node *unstable.Node) error {
	switch node.Kind {
	case unstable.InlineTable:
		for members := node.Children(); members.Next(); {
			if err := b.keyValue(value, members.Node()); err != nil {
				return err
			}
		}
	case unstable.Array:
		value.Kind = Array
		for elements := node.Children(); elements.Next(); {
			element := &Value{Kind: Table, Key: value.Key, Place: b.placeOf(int(elements.Node().Raw.Offset))}
			if err := value.add(element); err != nil {
				return err
			}
			if err := b.fill(element, elements.Node()); err != nil {
				return err
			}
		}
	default:
		value.Kind, value.Text = scalarKinds[node.Kind], string(node.Data)
	}
	return nil
}

func (v *Value) add(item *Value) error {
	if item.depth = v.depth + 1; item.depth > MaxDepth {
		return &Error{Place: item.Place, Message: fmt.Sprintf("values are nested more than %d deep", MaxDepth)}
	}
	v.Items = append(v.Items, item)
	if v.Kind == Table && len(v.Items) > searchLimit {
		if v.byKey == nil {
			v.byKey = map[string]*Value{}
		}
		for _, unindexed := range v.Items[len(v.byKey):] {
			v.byKey[unindexed.Key] = unindexed
		}
	}
	return nil
}

func repeated(value, existing *Value) error {
	return &Error{Place: value.Place, Message: fmt.Sprintf("%q is already set on line %d", value.Key, existing.Line)}
}
