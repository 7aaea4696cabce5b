package cdr_test

import (
	"encoding/binary"
	"math/rand/v2"
	"reflect"
	"testing"
	"unicode/utf16"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/internal/testmsgs/sample_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/geometry_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/nav_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/rcl_interfaces"
	"github.com/shmctl/shmctl/ddsbridge/msgs/rmw_dds_common"
	"github.com/shmctl/shmctl/ddsbridge/msgs/sensor_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/tf2_msgs"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// specimens between them use every kind and shape of field.
var specimens = []cdr.Message{
	&sample_msgs.Lists{}, &sample_msgs.Plain{}, &sample_msgs.Nothing{}, &sample_msgs.Find_Response{},
	&sample_msgs.Count_SendGoal_Request{}, &sample_msgs.Count_GetResult_Response{},
	&sensor_msgs.PointCloud2{}, &sensor_msgs.CameraInfo{}, &sensor_msgs.JointState{}, &sensor_msgs.PointCloud{},
	&geometry_msgs.PoseWithCovariance{}, &nav_msgs.Path{}, &nav_msgs.MapMetaData{}, &tf2_msgs.TFMessage{},
	&rcl_interfaces.ParameterEvent{}, &rcl_interfaces.ParameterDescriptor{}, &rmw_dds_common.ParticipantEntitiesInfo{},
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fresh(like cdr.Message) cdr.Message {
	return reflect.New(reflect.TypeOf(like).Elem()).Interface().(cdr.Message)
}

func definitionOf(t testing.TB, m cdr.Message) *rosidl.Message {
	registry, err := rosidl.OpenPrefixes(nil, "../gen/testdata")
	must(t, err)
	definition, err := registry.Message(m.CDRType().Name)
	must(t, err)
	return definition
}

func marshal(t testing.TB, m cdr.Message) []byte {
	t.Helper()
	data, err := cdr.Marshal(m)
	must(t, err)
	return data
}

// goFields returns the fields of a generated struct that stand for those of its definition.
func goFields(value reflect.Value) (fields []reflect.Value) {
	for field, member := range value.Fields() {
		if field.IsExported() {
			fields = append(fields, member)
		}
	}
	return fields
}

// A filler makes random messages. It picks a bound for each path as it first meets it.
type filler struct {
	*rand.Rand
	bounds rosidl.Bounds
	// length picks the length of a string or sequence that may have most elements.
	length func(most int) int
}

func newFiller(seed uint64) *filler {
	f := &filler{Rand: rand.New(rand.NewPCG(seed, 0)), bounds: rosidl.Bounds{}}
	f.length = func(most int) int { return f.IntN(most + 1) }
	return f
}

func (f *filler) make(like cdr.Message, definition *rosidl.Message) cdr.Message {
	m := fresh(like)
	f.message(reflect.ValueOf(m).Elem(), definition, "")
	return m
}

func (f *filler) lengthAt(path string, declared uint64) int {
	if _, ok := f.bounds[path]; !ok {
		f.bounds[path] = f.Uint64N(10)
	}
	if declared > 0 {
		return f.length(int(min(f.bounds[path], declared)))
	}
	return f.length(int(f.bounds[path]))
}

func (f *filler) message(value reflect.Value, definition *rosidl.Message, prefix string) {
	for i, member := range goFields(value) {
		t, path := definition.Fields[i].Type, prefix+definition.Fields[i].Name
		if t.Shape == rosidl.Single {
			f.element(member, t, path)
			continue
		}
		if t.Shape == rosidl.Sequence {
			length := f.lengthAt(path, t.Length)
			member.Grow(length)
			member.SetLen(length)
		}
		if t.Kind.IsString() {
			path += "[]"
		}
		for j := range member.Len() {
			f.element(member.Index(j), t, path)
		}
	}
}

func (f *filler) element(value reflect.Value, t rosidl.Type, path string) {
	switch {
	case t.Kind == rosidl.Nested:
		f.message(value, t.Message, path+".")
	case t.Kind.IsString():
		alphabet := []rune("abnoy 01.e-:#'\"\\\n~[")
		if t.Kind == rosidl.WString {
			alphabet = []rune("aé漢\u202e")
		}
		text := make([]rune, f.lengthAt(path, t.StringBound))
		for i := range text {
			text[i] = alphabet[f.IntN(len(alphabet))]
		}
		value.SetString(string(text))
	case t.Kind == rosidl.Bool:
		value.SetBool(f.IntN(2) == 1)
	case t.Kind.IsFloat():
		value.SetFloat(float64(f.IntN(2000)-1000) * []float64{1, 0.001, 1e-9, 1e15}[f.IntN(4)])
	case value.CanInt():
		value.SetInt(int64(f.Uint64()))
	default:
		value.SetUint(f.Uint64())
	}
}

// reference is CDR written the slow and obvious way, in either byte order.
func reference(m cdr.Message, definition *rosidl.Message, order binary.ByteOrder) []byte {
	out := []byte{0, 0, 0, 0}
	if order == binary.LittleEndian {
		out[1] = 1
	}
	number := func(value any) {
		for (len(out)-4)%binary.Size(value) != 0 {
			out = append(out, 0)
		}
		out, _ = binary.Append(out, order, value)
	}
	var write func(value reflect.Value, t rosidl.Type)
	write = func(value reflect.Value, t rosidl.Type) {
		switch kind := value.Kind(); {
		case kind == reflect.Slice || kind == reflect.Array:
			if kind == reflect.Slice {
				number(uint32(value.Len()))
			}
			for i := range value.Len() {
				write(value.Index(i), t)
			}
		case t.Kind == rosidl.String:
			number(uint32(value.Len() + 1))
			out = append(append(out, value.String()...), 0)
		case t.Kind == rosidl.WString:
			units := utf16.Encode([]rune(value.String()))
			number(uint32(len(units)))
			for _, unit := range units {
				number(uint32(unit))
			}
		case t.Kind != rosidl.Nested:
			number(value.Interface())
		case len(t.Message.Fields) == 0:
			number(uint8(0))
		default:
			for i, member := range goFields(value) {
				write(member, t.Message.Fields[i].Type)
			}
		}
	}
	write(reflect.ValueOf(m).Elem(), rosidl.Type{Kind: rosidl.Nested, Message: definition})
	return out
}
