package rosidl

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// HeaderSize is the length of the encapsulation header that starts every serialized message.
	HeaderSize = 4
	// ServiceHeaderSize is what a request or a reply adds: the client's id and a sequence number.
	ServiceHeaderSize = 16

	// DefaultStringBound is the length assumed for a string with no bound, such as a frame_id.
	DefaultStringBound = 256
	// defaultTextBound is the length assumed for a string named data, as in std_msgs/msg/String.
	defaultTextBound = 4096

	// maxListed caps lists of paths, since a few definitions can nest into billions of them.
	maxListed = 64
)

// shortSequences are standard fields that describe the data rather than hold it.
var shortSequences = map[[2]string]uint64{
	{"sensor_msgs/msg/PointCloud2", "fields"}: 32,
	{"sensor_msgs/msg/CameraInfo", "d"}:       14, // OpenCV's longest distortion model
	{"std_msgs/msg/MultiArrayLayout", "dim"}:  8,
}

// A Size is the range of a message's serialized length, header included.
type Size struct {
	Min, Max uint64
	// Assumed lists the default bounds that Max rests on, up to 64 of them.
	Assumed []Bound
}

// A Bound is the most elements of the field at a dotted path.
type Bound struct {
	Path     string `json:"path"`
	Elements uint64 `json:"elements"`
}

// Size returns the least and the greatest serialized length of the message. Both are exact: a longer
// string or sequence never moves a later field back, so no padding is worse than that of the message
// with everything at its bound.
//
// If a sequence has no bound, the error is an [*UnboundedError], and Min and Assumed are still set.
func (m *Message) Size(bounds Bounds) (Size, error) {
	size := Size{Min: HeaderSize + m.layout.least[0]}
	tree, err := bounds.tree(m)
	if err != nil {
		return size, err
	}
	greatest := sizer{}.message(m, tree)
	size.Assumed = greatest.assumed
	if len(greatest.unbounded) > 0 {
		missing := &UnboundedError{Type: m.Name}
		for _, bound := range greatest.unbounded {
			missing.Paths = append(missing.Paths, bound.Path)
		}
		return size, missing
	}
	if greatest.stride[0] > MaxSize-HeaderSize {
		return size, fmt.Errorf("%s can be larger than 4 GiB, the most that a message can be: lower its bounds", m.Name)
	}
	size.Max = HeaderSize + greatest.stride[0]
	return size, nil
}

// An extent is a value at its largest, with paths that start at that value.
type extent struct {
	stride             stride
	assumed, unbounded []Bound
}

// A sizer remembers the extent of messages that no bound reaches into.
type sizer map[*Message]extent

func (s sizer) message(m *Message, bounds *boundTree) extent {
	if m.POD() {
		return extent{stride: m.layout.least}
	}
	if known, ok := s[m]; ok && bounds == nil {
		return known
	}
	var all extent
	for i := range m.Fields {
		field := &m.Fields[i]
		part := s.field(m, field, bounds.child(field.Name))
		all.stride = all.stride.then(part.stride)
		all.assumed = appendUnder(all.assumed, field.Name, part.assumed)
		all.unbounded = appendUnder(all.unbounded, field.Name, part.unbounded)
	}
	if bounds == nil {
		s[m] = all
	}
	return all
}

func (s sizer) field(owner *Message, field *Field, bounds *boundTree) (e extent) {
	limit := func(path string, given *boundTree, declared, fallback uint64) uint64 {
		switch {
		case given != nil && given.set && declared > 0:
			return min(given.elements, declared)
		case given != nil && given.set:
			return given.elements
		case declared > 0:
			return declared
		case fallback > 0:
			e.assumed = append(e.assumed, Bound{path, fallback})
			return fallback
		}
		e.unbounded = append(e.unbounded, Bound{Path: path})
		return 1
	}

	t := field.Type
	var count uint64
	if t.Shape == Sequence {
		if count = limit("", bounds, t.Length, shortSequences[[2]string{owner.Name, field.Name}]); count == 0 {
			return extent{stride: t.stride(stride{}, 0)}
		}
	}
	var element stride
	switch {
	case t.Kind == Nested:
		inner := s.message(t.Message, bounds)
		element = inner.stride
		e.assumed = appendUnder(e.assumed, ".", inner.assumed)
		e.unbounded = appendUnder(e.unbounded, ".", inner.unbounded)
	case !t.Kind.IsString():
		element = t.Kind.stride(0)
	case t.Shape != Single:
		element = t.Kind.stride(limit(eachString, bounds.child(eachString), t.StringBound, DefaultStringBound))
	case field.Name == "data":
		element = t.Kind.stride(limit("", bounds, t.StringBound, defaultTextBound))
	default:
		element = t.Kind.stride(limit("", bounds, t.StringBound, DefaultStringBound))
	}
	e.stride = t.stride(element, count)
	return e
}

func appendUnder(list []Bound, prefix string, more []Bound) []Bound {
	for _, bound := range more[:min(len(more), maxListed-len(list))] {
		list = append(list, Bound{prefix + bound.Path, bound.Elements})
	}
	return list
}

// An UnboundedError reports sequences that leave a message without a greatest size.
type UnboundedError struct {
	Type string
	// Paths lists the sequences, up to 64 of them.
	Paths []string
}

func (e *UnboundedError) Error() string {
	return fmt.Sprintf("%s has no greatest size, as nothing bounds %s", e.Type, strings.Join(e.Paths, ", "))
}

// Line returns the line to add to the topic in a manifest, with N for each bound.
func (e *UnboundedError) Line() string {
	keys := slices.Clone(e.Paths)
	for i, path := range keys {
		if strings.Contains(path, ".") {
			keys[i] = `"` + path + `"`
		}
	}
	return "bounds = { " + strings.Join(keys, " = N, ") + " = N }"
}

// Flags returns the same as Line for a command line.
func (e *UnboundedError) Flags() string {
	return "--bound " + strings.Join(e.Paths, "=N --bound ") + "=N"
}
