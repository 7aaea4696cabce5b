package dynamic

import (
	"encoding/binary"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// A tape holds a message's values in the order of their fields, with no padding: numbers as they are
// in memory, and a length before each sequence and string. Unlike a tree of values, it takes no more
// room than the message. Reading consumes it, so readers work on a copy of the slice.
type tape []byte

func (t *tape) addLength(length int) { *t = binary.LittleEndian.AppendUint32(*t, uint32(length)) }

func (t *tape) add(kind rosidl.Kind, value rosidl.Value) {
	if kind.IsString() {
		t.addLength(len(value.Text))
		*t = append(*t, value.Text...)
		return
	}
	*t = binary.LittleEndian.AppendUint64(*t, value.Bits)[:len(*t)+kind.Size()]
}

func (t *tape) addDefaults(m *rosidl.Message) {
	for i := range m.Fields {
		t.addDefault(&m.Fields[i])
	}
}

func (t *tape) addDefault(field *rosidl.Field) {
	count := fixedCount(field.Type)
	if field.Type.Shape == rosidl.Sequence {
		count = len(field.Default)
		t.addLength(count)
	}
	switch kind := field.Type.Kind; {
	case len(field.Default) > 0:
		for _, value := range field.Default {
			t.add(kind, value)
		}
	case kind == rosidl.Nested:
		for range count {
			t.addDefaults(field.Type.Message)
		}
	case kind.IsString():
		*t = append(*t, make([]byte, 4*count)...)
	default:
		*t = append(*t, make([]byte, kind.Size()*count)...)
	}
}

// fixedCount returns the number of elements of a field that is not a sequence.
func fixedCount(t rosidl.Type) int { return max(int(t.Length), 1) }

func (t *tape) take(size int) []byte {
	taken := (*t)[:size]
	*t = (*t)[size:]
	return taken
}

func (t *tape) length() int { return int(binary.LittleEndian.Uint32(t.take(4))) }

// count returns the number of elements of the field that starts here.
func (t *tape) count(field rosidl.Type) int {
	if field.Shape == rosidl.Sequence {
		return t.length()
	}
	return fixedCount(field)
}

func (t *tape) value(kind rosidl.Kind) rosidl.Value {
	if kind.IsString() {
		return rosidl.Value{Text: string(t.take(t.length()))}
	}
	var bits [8]byte
	copy(bits[:], t.take(kind.Size()))
	return rosidl.Value{Bits: binary.LittleEndian.Uint64(bits[:])}
}

// skip passes over count elements of a field.
func (t *tape) skip(field rosidl.Type, count int) {
	if size := field.Kind.Size(); size > 0 {
		t.take(size * count)
		return
	}
	for range count {
		if field.Kind.IsString() {
			t.take(t.length())
			continue
		}
		for i := range field.Message.Fields {
			inner := field.Message.Fields[i].Type
			t.skip(inner, t.count(inner))
		}
	}
}
