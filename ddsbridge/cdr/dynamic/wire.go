package dynamic

import (
	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// EncodeCDR implements [cdr.Message].
func (m *Message) EncodeCDR(e *cdr.Encoder) {
	values := m.values
	values.encode(e, m.definition)
}

// DecodeCDR implements [cdr.Message]. After an error the message has its defaults.
func (m *Message) DecodeCDR(d *cdr.Decoder) {
	m.clear()
	if m.values.decode(d, m.definition); d.Err() != nil {
		m.SetDefaults()
	}
}

func (t *tape) encode(e *cdr.Encoder, m *rosidl.Message) {
	if len(m.Fields) == 0 {
		e.Uint8(0)
	}
	for i := range m.Fields {
		field := m.Fields[i].Type
		count := t.count(field)
		if field.Shape == rosidl.Sequence {
			e.Length(count)
		}
		if size := field.Kind.Size(); size > 0 {
			e.Bytes(t.take(size*count), size)
			continue
		}
		for range count {
			switch field.Kind {
			case rosidl.String:
				e.String(t.value(field.Kind).Text)
			case rosidl.WString:
				e.WString(t.value(field.Kind).Text)
			default:
				t.encode(e, field.Message)
			}
		}
	}
}

func (t *tape) decode(d *cdr.Decoder, m *rosidl.Message) {
	if len(m.Fields) == 0 {
		d.Empty()
	}
	for i := range m.Fields {
		field := m.Fields[i].Type
		size, count := field.Kind.Size(), fixedCount(field)
		if field.Shape == rosidl.Sequence {
			count = d.Length(int(field.Length), max(size, 1))
			t.addLength(count)
		}
		if size > 0 {
			t.addNumbers(field.Kind, d.Bytes(count, size))
			continue
		}
		for ; count > 0 && d.Err() == nil; count-- {
			var value rosidl.Value
			switch field.Kind {
			case rosidl.String:
				d.String(&value.Text)
			case rosidl.WString:
				d.WString(&value.Text)
			default:
				t.decode(d, field.Message)
				continue
			}
			t.add(field.Kind, value)
		}
	}
}

// addNumbers appends numbers from another process, whose true may be any byte but zero.
func (t *tape) addNumbers(kind rosidl.Kind, data []byte) {
	start := len(*t)
	*t = append(*t, data...)
	if kind == rosidl.Bool {
		for i := start; i < len(*t); i++ {
			(*t)[i] = min((*t)[i], 1)
		}
	}
}
