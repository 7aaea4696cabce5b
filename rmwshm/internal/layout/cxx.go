package layout

import "fmt"

// A Fact is a claim about iceoryx's headers that a C++ compiler can check.
type Fact struct {
	Expression string
	Value      uint64
}

type cxxType struct{ size, align uint64 }

var (
	flag    = cxxType{1, 1}
	u16     = cxxType{2, 2}
	u32     = cxxType{4, 4}
	u64     = cxxType{8, 8}
	pointer = cxxType{16, 8} // a relative pointer
)

// AlignUp rounds n up to a multiple of align, which is a power of two.
func AlignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }

func array(element cxxType, n uint64) cxxType { return cxxType{element.size * n, element.align} }

func optional(value cxxType) cxxType { return cxxType{AlignUp(value.size+1, value.align), value.align} }

// A class places members as the Itanium C++ ABI does, and notes each offset as a Fact. A derived
// class goes on where its base's last member ended.
type class struct {
	name       string
	end, align uint64
	facts      *[]Fact
}

func (c *class) member(name string, t cxxType) uint64 {
	offset := AlignUp(c.end, t.align)
	c.end, c.align = offset+t.size, max(c.align, t.align)
	*c.facts = append(*c.facts, Fact{fmt.Sprintf("offsetof(%s, %s)", c.name, name), offset})
	return offset
}

// text places a cxx::string: its bytes and a NUL, then its length.
func (c *class) text(name string, capacity uint64) Text {
	length := AlignUp(capacity+1, 8)
	at := c.member(name, cxxType{length + 8, 8})
	return Text{At: at, Length: at + length, Capacity: capacity}
}

// vector places a cxx::vector: its elements, then their count.
func (c *class) vector(name string, element cxxType, capacity uint64) Vector {
	count := AlignUp(element.size*capacity, 8)
	at := c.member(name, cxxType{count + 8, 8})
	return Vector{At: at, Stride: element.size, Capacity: capacity, Count: at + count}
}

func (c *class) derive(name string) *class {
	derived := *c
	derived.name = name
	return &derived
}

func (c *class) finish() cxxType {
	t := cxxType{AlignUp(c.end, c.align), c.align}
	*c.facts = append(*c.facts, Fact{"sizeof(" + c.name + ")", t.size})
	return t
}

// Text is where a fixed-capacity string lies in its structure.
type Text struct{ At, Length, Capacity uint64 }

// Vector is where a fixed-capacity vector lies in its structure.
type Vector struct{ At, Stride, Capacity, Count uint64 }

// Element returns the offset of element i.
func (v Vector) Element(i uint64) uint64 { return v.At + i*v.Stride }
