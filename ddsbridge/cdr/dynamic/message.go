// Package dynamic handles messages whose type is known only at run time. It converts between CDR, the
// C struct of a loaned message, and the YAML of "ros2 topic echo" and "ros2 topic pub".
package dynamic

import (
	"fmt"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// A Message is a value of some message type. It is a [cdr.Message], and never points into the data it
// was read from. It is not safe to change one concurrently.
type Message struct {
	definition *rosidl.Message
	values     tape
	// stamps lists where in values the times stand that were given as "now".
	stamps []int
}

// New returns a message with its definition's defaults.
func New(definition *rosidl.Message) (*Message, error) {
	if err := checkSupported(definition, map[*rosidl.Message]bool{}); err != nil {
		return nil, err
	}
	m := &Message{definition: definition}
	m.SetDefaults()
	return m, nil
}

func checkSupported(definition *rosidl.Message, seen map[*rosidl.Message]bool) error {
	seen[definition] = true
	for _, field := range definition.Fields {
		if field.Type.Kind == rosidl.LongDouble {
			return fmt.Errorf("%s: %s is a long double, which differs from one processor to another", field.Position, field.Name)
		}
		if inner := field.Type.Message; inner != nil && !seen[inner] {
			if err := checkSupported(inner, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// Definition returns the message's type.
func (m *Message) Definition() *rosidl.Message { return m.definition }

// CDRType implements [cdr.Message].
func (m *Message) CDRType() cdr.Type {
	return cdr.Type{Name: m.definition.Name, CSize: int(m.definition.CSize())}
}

// SetDefaults implements [cdr.Message].
func (m *Message) SetDefaults() {
	m.clear()
	m.values.addDefaults(m.definition)
}

func (m *Message) clear() { m.values, m.stamps = m.values[:0], nil }
