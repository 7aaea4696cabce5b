package cdr_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/internal/memory"
	"github.com/shmctl/shmctl/ddsbridge/internal/testmsgs/sample_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/geometry_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/sensor_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/std_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/std_srvs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/tf2_msgs"
)

func unhex(t *testing.T, text string) []byte {
	data, err := hex.DecodeString(strings.Join(strings.Fields(text), ""))
	must(t, err)
	return data
}

func TestBytesAreThoseOfROS(t *testing.T) {
	// What rclpy's serialize_message gives for this message under rmw_cyclonedds 1.3.
	want := unhex(t, `
		000100000300000000000000040000006d61700003000000010203000200000000000000000000000000f83f00000000
		000000c0020000000100000001000000feff000005000000697427730000000001000000000000000000f03f05000000
		060007000400000061000000f10000003dd8000000de0000010000000100000002000000f168e388b5f8e43e02000000
		05000000612c206200000000020000006300000002000000000000000080e03779c34143090000000000000000000000
		0000000000000000010000000000000004000000796573000100000001000000e9000000010000000000000001000000
		05000000613a20620000000001000000cdcccc3d02000000004104`)
	m := cdr.New[sample_msgs.Lists]()
	m.Header.Stamp.Sec, m.Header.FrameID = 3, "map"
	m.Data, m.Flags, m.Shorts, m.Octets = []uint8{1, 2, 3}, []bool{true, false}, []int16{-2}, []byte("\x00A")
	m.Dense = []sample_msgs.Dense{{Weight: 1, ID: 5, Cell: [2]int16{6, 7}}}
	m.Skewed = []sample_msgs.Skewed{{Low: 1, High: 2, Value: 1e-5}}
	m.Tailed = []sample_msgs.Tailed{{Value: 1e16, Tag: 9}, {}}
	m.Pair[1], m.Wides, m.Nothings, m.SetDefaults_ = "yes", []string{"é"}, make([]sample_msgs.Nothing, 1), 4
	m.Entries = []sample_msgs.Entry{{Key: "a: b", Values: []float32{0.1}}}
	if got := marshal(t, m); !bytes.Equal(got, want) {
		t.Errorf("got  %x\nwant %x", got, want)
	}
	var decoded sample_msgs.Lists
	if must(t, cdr.Unmarshal(want, &decoded)); !reflect.DeepEqual(&decoded, m) {
		t.Errorf("got %+v", decoded)
	}
}

func TestLayoutIsThatOfTheCompiler(t *testing.T) {
	// What g++ reports for the struct that rosidl generates.
	want := []uint64{0, 8, 24, 32, 64, 72, 104, 176}
	definition := definitionOf(t, &sample_msgs.Plain{})
	for i, field := range definition.Fields {
		if field.Offset != want[i] || definition.CSize() != 184 {
			t.Errorf("%s is at %d of %d", field.Name, field.Offset, definition.CSize())
		}
	}
}

func TestCall(t *testing.T) {
	want := unhex(t, "00010000 0807060504030201 0200000000000000 01")
	if got := marshal(t, &cdr.Call{Client: 0x0102030405060708, Sequence: 2, Body: &std_srvs.SetBool_Request{Data: true}}); !bytes.Equal(got, want) {
		t.Errorf("got %x", got)
	}
	var request std_srvs.SetBool_Request
	call := cdr.Call{Body: &request}
	if must(t, cdr.Unmarshal(want, &call)); call.Sequence != 2 || !request.Data || call.CDRType().POD() {
		t.Errorf("got %+v with %+v", call, request)
	}
}

func TestViewBorrowsAndNeverWritesToAChunk(t *testing.T) {
	first := marshal(t, &sample_msgs.Lists{Data: []uint8{1, 2}, Doubles: []float64{3}, Dense: []sample_msgs.Dense{{ID: 4}}})
	second := marshal(t, &sample_msgs.Lists{Data: []uint8{9}, Doubles: []float64{9}, Dense: []sample_msgs.Dense{{ID: 9}}})
	original := bytes.Clone(first)
	var m sample_msgs.Lists
	for _, decode := range []func([]byte, cdr.Message) error{cdr.View, cdr.Unmarshal} {
		must(t, cdr.View(first, &m))
		_ = append(m.Data, 0xff)
		if must(t, decode(second, &m)); !bytes.Equal(first, original) {
			t.Fatal("the first chunk was overwritten")
		}
	}
	var copied sample_msgs.Lists
	must(t, errors.Join(cdr.View(first, &m), cdr.Unmarshal(first, &copied)))
	clear(first)
	if m.Data[0] != 0 || m.Doubles[0] != 0 || m.Dense[0].ID != 0 {
		t.Errorf("the view is a copy: %+v", m)
	}
	if !bytes.Equal(marshal(t, &copied), original) {
		t.Errorf("the copy is a view: %+v", copied)
	}
}

func TestEncodeAndViewAllocateNothing(t *testing.T) {
	for _, load := range workloads {
		chunk, into := marshal(t, load.message), fresh(load.message)
		// One call at a time: under the race detector a pool drops a quarter of what it is given.
		for name, call := range map[string]func(){
			"Size":   func() { _, _ = cdr.Size(load.message) },
			"Encode": func() { _, _ = cdr.Encode(chunk, load.message) },
			"View":   func() { must(t, cdr.View(chunk, into)) },
		} {
			if n := testing.AllocsPerRun(50, call); n > 0 {
				t.Errorf("%s of %s: %v allocations", name, load.name, n)
			}
		}
	}
}

func TestMalformedData(t *testing.T) {
	for _, test := range []struct {
		into       cdr.Message
		data, want string
	}{
		{&std_msgs.String{}, "0001", "decoding std_msgs/msg/String: malformed message: 2 bytes are too few"},
		{&std_msgs.String{}, "00070000 01000000 00", "the encoding 0007 is not plain CDR"},
		{&std_msgs.String{}, "00010000 02000000 6162", "does not end with a zero byte"},
		{&std_msgs.String{}, "00010000 ffffffff 00", "at byte 8, a length of 4294967295 does not fit in the 1 bytes left"},
		{&std_msgs.Int64{}, "00010000 0000", "at byte 4, 8 bytes are needed and 2 are left"},
		{&tf2_msgs.TFMessage{}, "00010000 02000000" + strings.Repeat("00", 100), "a length of 2 does not fit"},
		{&sample_msgs.Lists{}, "00010000" + strings.Repeat("00", 20) + "05000000 0101010101", "a length of 5 exceeds the bound of 4"},
	} {
		if err := cdr.Unmarshal(unhex(t, test.data), test.into); !errors.Is(err, cdr.ErrMalformed) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestWhatROSTolerates(t *testing.T) {
	text, flag := std_msgs.String{Data: "old"}, std_msgs.Bool{}
	must(t, cdr.Unmarshal(unhex(t, "00010000 00000000"), &text))
	must(t, cdr.Unmarshal(unhex(t, "00010003 07 000000"), &flag))
	if text.Data != "" || !flag.Data {
		t.Errorf("got %+v and %+v", text, flag)
	}
}

func TestBoundsAreEnforcedWhenEncoding(t *testing.T) {
	for want, m := range map[string]*sample_msgs.Lists{
		"label has length 9, and its bound is 8":  {Label: "123456789"},
		"shorts has length 4, and its bound is 3": {Shorts: make([]int16, 4)},
		"wides has length 4, and its bound is 3":  {Wides: []string{"😀😀"}},
	} {
		if _, err := cdr.Marshal(m); !errors.Is(err, cdr.ErrTooLong) || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestInPlace(t *testing.T) {
	chunk := memory.Bytes([]float64{1, 2, 3, 4})
	if point, err := cdr.InPlace[geometry_msgs.Point](chunk[8:]); err != nil || *point != (geometry_msgs.Point{X: 2, Y: 3, Z: 4}) {
		t.Errorf("got %+v, %v", point, err)
	}
	for _, wrong := range [][]byte{nil, chunk, chunk[4:28]} {
		if _, err := cdr.InPlace[geometry_msgs.Point](wrong); !errors.Is(err, cdr.ErrMalformed) {
			t.Errorf("%d bytes: %v", len(wrong), err)
		}
	}
	if _, err := cdr.InPlace[sensor_msgs.Image](make([]byte, memory.SizeOf[sensor_msgs.Image]())); err == nil {
		t.Error("an Image was read in place")
	}
}
