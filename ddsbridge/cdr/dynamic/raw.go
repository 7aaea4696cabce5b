package dynamic

import (
	"fmt"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// ReadRaw sets a POD message from its C struct, as it lies in a loaned chunk.
func (m *Message) ReadRaw(raw []byte) error {
	if err := m.checkRaw(raw); err != nil {
		return err
	}
	m.clear()
	eachNumbers(m.definition, raw, m.values.addNumbers)
	return nil
}

// WriteRaw fills raw with the C struct of a POD message. Padding becomes zero.
func (m *Message) WriteRaw(raw []byte) error {
	if err := m.checkRaw(raw); err != nil {
		return err
	}
	clear(raw)
	values := m.values
	eachNumbers(m.definition, raw, func(_ rosidl.Kind, numbers []byte) { copy(numbers, values.take(len(numbers))) })
	return nil
}

func (m *Message) checkRaw(raw []byte) error {
	if path, field := m.definition.WhyNotPOD(); field != nil {
		return fmt.Errorf("%w: %s is always serialized, since %s is %s", cdr.ErrMalformed, m.definition.Name, path, field.Type)
	}
	if size := m.definition.CSize(); uint64(len(raw)) != size {
		return fmt.Errorf("%w: %s takes %d bytes, not %d", cdr.ErrMalformed, m.definition.Name, size, len(raw))
	}
	return nil
}

// eachNumbers visits the memory of every number and array of numbers in a C struct, in order.
func eachNumbers(m *rosidl.Message, raw []byte, visit func(rosidl.Kind, []byte)) {
	for i := range m.Fields {
		field, memory := m.Fields[i].Type, raw[m.Fields[i].Offset:]
		if field.Kind != rosidl.Nested {
			visit(field.Kind, memory[:field.Kind.Size()*fixedCount(field)])
			continue
		}
		for element := range fixedCount(field) {
			eachNumbers(field.Message, memory[element*int(field.Message.CSize()):], visit)
		}
	}
}
