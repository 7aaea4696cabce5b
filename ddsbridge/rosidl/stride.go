package rosidl

// maxAlign is the widest alignment in CDR.
const maxAlign = 8

// A stride gives the bytes, padding included, that a value takes in CDR for each offset it can start
// at. Strides compose, so the exact size of a billion elements takes thirty steps.
type stride [maxAlign]uint64

// aligned is the stride of a number.
func aligned(size uint64) (s stride) {
	for start := range uint64(maxAlign) {
		s[start] = alignUp(start, min(size, maxAlign)) - start + size
	}
	return s
}

// then is the stride of s followed by next.
func (s stride) then(next stride) stride {
	for start, size := range s {
		s[start] = add(size, next[(uint64(start)+size)%maxAlign])
	}
	return s
}

// times is the stride of count values in a row.
func (s stride) times(count uint64) (all stride) {
	for ; count > 0; count >>= 1 {
		if count&1 == 1 {
			all = all.then(s)
		}
		s = s.then(s)
	}
	return all
}

// stride describes a number, or a string of some length, as rmw_cyclonedds writes it: a wstring has
// four bytes for each UTF-16 unit and no terminator.
func (k Kind) stride(length uint64) stride {
	switch k {
	case String:
		return aligned(4).then(aligned(1).times(add(length, 1)))
	case WString:
		return aligned(4).times(add(length, 1))
	}
	return aligned(uint64(k.Size()))
}

// stride describes a field of type t. Only a sequence takes its length from count.
func (t Type) stride(element stride, count uint64) stride {
	switch t.Shape {
	case Array:
		return element.times(t.Length)
	case Sequence:
		return aligned(4).then(element.times(count))
	}
	return element
}
