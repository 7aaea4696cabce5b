package dynamic

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/internal/memory"
	"github.com/shmctl/shmctl/ddsbridge/internal/testmsgs/sample_msgs"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t testing.TB, name, text string) *Message {
	t.Helper()
	registry, err := rosidl.OpenPrefixes(nil, "../../gen/testdata")
	must(t, err)
	definition, err := registry.Message(name)
	must(t, err)
	m, err := New(definition)
	must(t, err)
	must(t, m.SetYAML([]byte(text)))
	return m
}

func echo(t testing.TB, m *Message, format Format) string {
	t.Helper()
	text, err := m.AppendYAML(nil, format)
	must(t, err)
	return string(text)
}

// lists returns what ROS 2 Humble prints for a message with every shape of field.
func lists(t testing.TB) string {
	text, err := os.ReadFile("testdata/lists.yaml")
	must(t, err)
	return string(text)
}

func TestPrintsAsROSDoes(t *testing.T) {
	m := parse(t, "sample_msgs/Lists", lists(t))
	for format, want := range map[Format]string{
		{}:                                 lists(t),
		{Field: "header.stamp"}:            "sec: 3\nnanosec: 0\n",
		{Field: "set_defaults"}:            "4\n",
		{Field: "data", Truncate: 3}:       "- 1\n- 2\n- 3\n",
		{Field: "names", Truncate: 1}:      "- a...\n- '...'\n",
		{Field: "wide", Truncate: 2}:       "añ...\n",
		{Field: "wide", NoStrings: true}:   "'<string length: <3>>'\n",
		{Field: "flags", NoArrays: true}:   "'<sequence type: boolean[4], length: 2>'\n",
		{Field: "entries", NoArrays: true}: "'<sequence type: sample_msgs/msg/Entry, length: 1>'\n",
	} {
		if got := echo(t, m, format); got != want {
			t.Errorf("%+v: got\n%swant\n%s", format, got, want)
		}
	}
	if got := echo(t, m, Format{Truncate: 1}); !strings.HasSuffix(got, "- '...'\nset_defaults: 4\n") {
		t.Errorf("truncating loses the place:\n%s", got)
	}
	if _, err := m.AppendYAML(nil, Format{Field: "header.frame"}); err == nil || !strings.Contains(err.Error(), "frame_id") {
		t.Errorf("got %v", err)
	}
}

func TestScalars(t *testing.T) {
	for _, test := range [][3]string{
		{"std_msgs/Empty", "", "{}"},
		{"std_msgs/String", "data: 12", "data: '12'"},
		{"std_msgs/String", `data: "\e[2J\u202e\n"`, `data: "\e[2J\u202E\n"`},
		{"std_msgs/String", "\uFEFFdata:\tMüller\r\n", "data: Müller"},
		{"std_msgs/Bool", "{data: On}", "data: true"},
		{"std_msgs/Byte", "data: 7", `data: "\a"`},
		{"std_msgs/Byte", "data: '7'", "data: '7'"},
		{"std_msgs/Int8", `{"data": -128.0}`, "data: -128"},
		{"std_msgs/UInt64", "data: 0xffffffffffffffff", "data: 18446744073709551615"},
		{"std_msgs/Float64", "data: -.INF", "data: -.inf"},
		{"std_msgs/Float32", "data: .nan", "data: .nan"},
		{"std_msgs/Float64", "data: 2", "data: 2.0"},
		{"geometry_msgs/Quaternion", "{x: 1e-3, w: }", "x: 0.001\ny: 0.0\nz: 0.0\nw: 1.0"},
	} {
		if got := echo(t, parse(t, test[0], test[1]), Format{}); got != test[2]+"\n" {
			t.Errorf("%q prints as %q, want %q", test[1], got, test[2])
		}
	}
	if got, _ := parse(t, "std_msgs/Float32", "data: .nan").MarshalJSON(); string(got) != `{"data":"NaN"}` {
		t.Errorf("got %s", got)
	}
}

func TestStamp(t *testing.T) {
	for _, text := range []string{"header: auto", "header: {stamp: now}"} {
		m := parse(t, "geometry_msgs/PointStamped", text)
		if echo(t, m, Format{Field: "header.stamp.sec"}) == "0\n" {
			t.Errorf("%s: the time is not set", text)
		}
		m.Stamp(time.Unix(5, 6))
		if got := echo(t, m, Format{Field: "header"}); got != "stamp:\n  sec: 5\n  nanosec: 6\nframe_id: ''\n" {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestBadYAMLNamesTheFieldAndChangesNothing(t *testing.T) {
	m := parse(t, "sample_msgs/Lists", lists(t))
	bomb := "entries: [&e {values: [" + strings.Repeat("1,", 2000) + "]}" + strings.Repeat(", *e", 2000) + "]"
	for text, want := range map[string]string{
		"{lable: x}":                     `has no field "lable"; did you mean "label"?`,
		"{label:x}":                      `"label:x" needs a space after the colon`,
		"hello":                          "expected {FIELD: VALUE}",
		"{label: a, label: b}":           "label is given twice",
		"label: 123456789":               "label: the string has length 9",
		"label: {a: b}":                  "label: expected one string",
		"data: 1":                        "data: uint8[] takes a list",
		"data: [1, 256]":                 `data[1]: "256" does not fit uint8`,
		"data: [1.5]":                    `data[0]: "1.5" does not fit uint8`,
		"pair: [a]":                      "pair: string<=4[2] takes exactly 2 elements, not 1",
		"dense: [{}, {cell: [1, x]}]":    `dense[1].cell[1]: "x" does not fit int16`,
		"{":                              "yaml:",
		"label: a\n---\nlabel: b\n---\n": "more than one message",
		bomb:                             "aliases repeat too many values",
	} {
		if err := m.SetYAML([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
	if echo(t, m, Format{}) != lists(t) {
		t.Error("the message changed")
	}
	must(t, m.SetYAML([]byte(lists(t)+"---\n")))
}

func TestRawIsTheGeneratedStruct(t *testing.T) {
	typed := make([]sample_msgs.Plain, 1)
	m := parse(t, "sample_msgs/Plain", "{first: 1, tailed: {tag: 2}, skewed: [{low: 3}, {value: 4}], last: [5, 6, 7]}")
	serialized, err := cdr.Marshal(m)
	must(t, errors.Join(err, cdr.Unmarshal(serialized, &typed[0])))
	raw := bytes.Repeat([]byte{0xaa}, memory.SizeOf[sample_msgs.Plain]())
	if must(t, m.WriteRaw(raw)); !bytes.Equal(raw, memory.Bytes(typed)) {
		t.Errorf("got  %x\nwant %x", raw, memory.Bytes(typed))
	}
	m.SetDefaults()
	must(t, m.ReadRaw(raw))
	if again, _ := cdr.Marshal(m); !bytes.Equal(again, serialized) {
		t.Errorf("got  %x\nwant %x", again, serialized)
	}
	for _, err := range []error{m.ReadRaw(raw[1:]), m.WriteRaw(nil), parse(t, "std_msgs/String", "").ReadRaw(nil)} {
		if !errors.Is(err, cdr.ErrMalformed) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzYAML(f *testing.F) {
	f.Add(lists(f))
	f.Add("{header: auto, octets: [a, 1], entries: [&e {key: '#'}, *e]}")
	m := parse(f, "sample_msgs/Lists", "")
	f.Fuzz(func(t *testing.T, text string) {
		if m.SetYAML([]byte(text)) != nil {
			return
		}
		printed := echo(t, m, Format{})
		if err := m.SetYAML([]byte(printed)); err != nil || echo(t, m, Format{}) != printed {
			t.Errorf("%v: this reads back differently:\n%s", err, printed)
		}
	})
}
