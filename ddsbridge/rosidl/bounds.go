package rosidl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/internal/suggest"
)

// Bounds gives the most elements of sequences and strings by dotted path: "data", "header.frame_id",
// or "markers.points" for the points of every marker. For a list of strings, "name" is the number of
// strings and "name[]" the length of each. A bound can tighten the definition's but not loosen it.
type Bounds map[string]uint64

const eachString = "[]"

// A boundTree is Bounds arranged by field. A nil tree has no bounds.
type boundTree struct {
	set      bool
	elements uint64
	children map[string]*boundTree
}

func (t *boundTree) child(name string) *boundTree {
	if t == nil {
		return nil
	}
	return t.children[name]
}

func (t *boundTree) grow(name string) *boundTree {
	if t.children == nil {
		t.children = map[string]*boundTree{}
	}
	if t.children[name] == nil {
		t.children[name] = &boundTree{}
	}
	return t.children[name]
}

func (b Bounds) tree(m *Message) (*boundTree, error) {
	root := &boundTree{}
	for _, path := range slices.Sorted(maps.Keys(b)) {
		if err := m.CheckBound(path); err != nil {
			return nil, err
		}
		fields, each := strings.CutSuffix(path, eachString)
		node := root
		for name := range strings.SplitSeq(fields, ".") {
			node = node.grow(name)
		}
		if each {
			node = node.grow(eachString)
		}
		node.set, node.elements = true, b[path]
	}
	return root, nil
}

// CheckBound returns an error unless path leads to a string or a sequence of the message.
func (m *Message) CheckBound(path string) error {
	fields, each := strings.CutSuffix(path, eachString)
	t := Type{Kind: Nested, Name: m.Name, Message: m}
	for name := range strings.SplitSeq(fields, ".") {
		if t.Kind != Nested {
			return fmt.Errorf("cannot bound %.100q: %s has no fields", path, t)
		}
		field := t.Message.Field(name)
		if field == nil {
			return fmt.Errorf("cannot bound %.100q: %s has no field %.60q%s", path, t.Name, name, suggest.Hint(name, t.Message.FieldNames()))
		}
		t = field.Type
	}
	switch {
	case each && (!t.Kind.IsString() || t.Shape == Single):
		return fmt.Errorf("cannot bound %q: [] is for the strings in a list, and %s is %s", path, fields, t)
	case each, t.Shape == Sequence, t.Shape == Single && t.Kind.IsString():
		return nil
	}
	return fmt.Errorf("cannot bound %q: it is %s, not a sequence or a string", path, t)
}
