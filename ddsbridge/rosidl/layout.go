package rosidl

import (
	"math"
	"math/bits"
)

// layout is what follows from a message's fields once their types are resolved.
type layout struct {
	// deciding is the first field that keeps the message from being POD.
	deciding    *Field
	size, align uint64
	// depth counts the levels of messages, this one included. It is 0 until the message is resolved.
	depth int
	// least is the serialized form with every string and sequence empty.
	least stride
}

// POD reports whether the message is plain data, with no string or sequence at any level. Only such
// a message can be loaned.
func (m *Message) POD() bool { return m.layout.deciding == nil }

// WhyNotPOD returns the first string or sequence in the message and its dotted path. The field is nil
// for a POD message.
func (m *Message) WhyNotPOD() (path string, field *Field) {
	field = m.layout.deciding
	if field == nil {
		return "", nil
	}
	if field.Type.Kind != Nested || field.Type.Shape == Sequence {
		return field.Name, field
	}
	path, inner := field.Type.Message.WhyNotPOD()
	return field.Name + "." + path, inner
}

// CSize returns the size of a POD message's C struct, which is the same in C++ and on x86-64 and
// aarch64. It is 0 for other messages.
func (m *Message) CSize() uint64 { return m.layout.size }

// arrange works out the layout of a message whose nested messages have theirs.
func (m *Message) arrange() error {
	l := layout{align: 1, depth: 1}
	if len(m.Fields) == 0 {
		l.size, l.least = 1, aligned(1)
	}
	for i := range m.Fields {
		field := &m.Fields[i]
		t := field.Type
		size := uint64(t.Kind.Size())
		align, pod := size, size > 0
		if t.Kind == Nested {
			inner := &t.Message.layout
			size, align, pod = inner.size, inner.align, t.Message.POD()
			l.depth = max(l.depth, inner.depth+1)
		}
		if l.deciding == nil && (!pod || t.Shape == Sequence) {
			l.deciding = field
		}
		if l.deciding == nil {
			field.Offset = alignUp(l.size, align)
			l.size = add(field.Offset, multiply(size, max(t.Length, 1)))
			l.align = max(l.align, align)
		}
		l.least = l.least.then(t.stride(t.leastElement(), 0))
		switch {
		case l.depth > MaxDepth:
			return &Error{field.Position, errTooDeep}
		case max(l.size, add(l.least[0], HeaderSize)) > MaxSize:
			return field.Position.errorf("%s makes %s larger than 4 GiB", field.Name, m.Name)
		}
	}
	l.size = alignUp(l.size, l.align)
	if l.deciding != nil {
		l.size = 0
	}
	m.layout = l
	return nil
}

func (t Type) leastElement() stride {
	if t.Kind == Nested {
		return t.Message.layout.least
	}
	return t.Kind.stride(0)
}

func alignUp(offset, align uint64) uint64 { return add(offset, -offset&(align-1)) }

// add and multiply stop at the greatest uint64, so that an overflow stays visible.
func add(a, b uint64) uint64 {
	if sum, carry := bits.Add64(a, b, 0); carry == 0 {
		return sum
	}
	return math.MaxUint64
}

func multiply(a, b uint64) uint64 {
	if high, low := bits.Mul64(a, b); high == 0 {
		return low
	}
	return math.MaxUint64
}
