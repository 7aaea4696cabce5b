// Package rosidl reads ROS 2 interface definitions (.msg, .srv, .action and .idl) and works out what
// shared memory needs to know about them: whether a message is plain data, its C layout, and its
// least and greatest serialized size.
//
// Start with [Open]. What a [Registry] returns is shared between callers and must not be changed.
package rosidl

import (
	"fmt"
	"strconv"
)

// An Interface is what one definition file declares.
type Interface struct {
	// Name is the full name, such as "std_srvs/srv/SetBool".
	Name    string
	Comment string
	// Messages holds a message, a service's request and response, or an action's goal, result and
	// feedback followed by the five messages that ROS wraps them in.
	Messages []*Message
}

// A Message is a message type, or one part of a service or an action.
type Message struct {
	// Name is the full name, such as "sensor_msgs/msg/Image" or "std_srvs/srv/SetBool_Request".
	Name    string
	Comment string
	// Fields is empty for an empty message, which still takes one byte in memory and on the wire.
	Fields    []Field
	Constants []Constant
	Position  Position

	layout layout
}

// A Field is a member of a message.
type Field struct {
	Name string
	Type Type
	// Default holds the default value, or one for each element. It is empty if there is none.
	Default []Value
	// Offset is the field's place in the C struct of a POD message.
	Offset   uint64
	Comment  string
	Position Position
}

// A Constant is a named value that belongs to a message and takes no room in it.
type Constant struct {
	Name     string
	Kind     Kind
	Value    Value
	Comment  string
	Position Position
}

// A Shape says how many elements a field has.
type Shape uint8

// The shapes of a field.
const (
	Single Shape = iota
	Array
	Sequence
)

// A Type is the type of a field.
type Type struct {
	Kind  Kind
	Shape Shape
	// Length is an array's length or a sequence's bound. It is 0 for an unbounded sequence.
	Length uint64
	// StringBound is the most characters in each string, or 0 for no limit.
	StringBound uint64
	// Name and Message identify the element of a Nested type.
	Name    string
	Message *Message
}

// String spells the type as a .msg file does.
func (t Type) String() string {
	text := t.Kind.String()
	if t.Kind == Nested {
		text = t.Name
	}
	if t.StringBound > 0 {
		text += "<=" + strconv.FormatUint(t.StringBound, 10)
	}
	switch {
	case t.Shape == Single:
		return text
	case t.Shape == Array:
		return fmt.Sprintf("%s[%d]", text, t.Length)
	case t.Length > 0:
		return fmt.Sprintf("%s[<=%d]", text, t.Length)
	}
	return text + "[]"
}

// Field returns the field with a name, or nil.
func (m *Message) Field(name string) *Field {
	for i := range m.Fields {
		if m.Fields[i].Name == name {
			return &m.Fields[i]
		}
	}
	return nil
}

// FieldNames lists the names of the fields in order.
func (m *Message) FieldNames() []string {
	names := make([]string, len(m.Fields))
	for i := range m.Fields {
		names[i] = m.Fields[i].Name
	}
	return names
}
