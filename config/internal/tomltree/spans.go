package tomltree

import (
	"bytes"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A Span says at which bytes a value is written.
type Span struct {
	// Key is where the last part of its key starts, or the value itself if it is in an array.
	Key int
	// Value and End bound the text after the =, or a string in an array. Both are 0 for a table that a
	// header or a dotted key makes.
	Value, End int
	// Path is the parts of a dotted key before its last, with their dots.
	Path string
	// Inline says that it stands inside braces or brackets.
	Inline bool
}

// Spans returns the spans of a document that Parse accepts, by the Place of their values.
func Spans(text []byte) map[Place]Span {
	f := spanFinder{builder{text: text, place: Place{1, 1}}, map[Place]Span{}}
	f.parser.Reset(text)
	for f.parser.NextExpression() {
		f.find(f.parser.Expression(), false)
	}
	return f.spans
}

type spanFinder struct {
	builder
	spans map[Place]Span
}

func (f *spanFinder) find(node *unstable.Node, inline bool) {
	start, end := int(node.Raw.Offset), int(node.Raw.Offset+node.Raw.Length)
	switch node.Kind {
	case unstable.Table, unstable.ArrayTable:
		key, _ := lastKey(node)
		f.spans[f.placeOf(key)] = Span{Key: key}
	case unstable.KeyValue:
		key, keyEnd := lastKey(node)
		value := end - len(bytes.TrimLeft(f.text[keyEnd:end], " \t="))
		f.spans[f.placeOf(key)] = Span{key, value, end, string(f.text[start:key]), inline}
		f.findWithin(node.Value())
	case unstable.String:
		f.spans[f.placeOf(start)] = Span{Key: start, Value: start, End: end, Inline: true}
	case unstable.InlineTable:
		f.spans[f.placeOf(start)] = Span{Key: start, Inline: true}
		f.findWithin(node)
	case unstable.Array:
		f.findWithin(node)
	}
}

func (f *spanFinder) findWithin(node *unstable.Node) {
	if node.Kind == unstable.Array || node.Kind == unstable.InlineTable {
		for children := node.Children(); children.Next(); {
			f.find(children.Node(), true)
		}
	}
}

func lastKey(node *unstable.Node) (start, end int) {
	for keys := node.Key(); keys.Next(); {
		raw := keys.Node().Raw
		start, end = int(raw.Offset), int(raw.Offset+raw.Length)
	}
	return start, end
}
