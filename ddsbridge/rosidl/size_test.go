package rosidl

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestSizes(t *testing.T) {
	registry := open(t)
	for _, test := range []struct {
		name     string
		bounds   Bounds
		min, max uint64
		assumed  []Bound
	}{
		{"std_msgs/Empty", nil, 5, 5, nil},
		{"geometry_msgs/Twist", nil, 52, 52, nil},
		{"std_msgs/String", Bounds{"data": 100}, 9, 109, nil},
		{"std_msgs/String", nil, 9, 9 + 4096, []Bound{{"data", 4096}}},
		{"std_msgs/Header", nil, 17, 17 + 256, []Bound{{"frame_id", 256}}},
		{"sensor_msgs/Image", Bounds{"data": 6220800, "header.frame_id": 3, "encoding": 4}, 44, 48 + 6220800, nil},
		{"rmw_dds_common/ParticipantEntitiesInfo", Bounds{"node_entities_info_seq": 0}, 32, 32, nil},
		// The definition allows only one range of each kind.
		{"rcl_interfaces/ParameterDescriptor", Bounds{"name": 0, "description": 0, "additional_constraints": 0, "integer_range": 9}, 36, 92, nil},
		{"rcl_interfaces/ListParametersResult", Bounds{"names": 2, "names[]": 3, "prefixes": 1}, 12, 4 + 4 + 2*8 + 4 + 261, []Bound{{"prefixes[]", 256}}},
	} {
		size, err := message(t, registry, test.name).Size(test.bounds)
		if err != nil || size.Min != test.min || size.Max != test.max || !slices.Equal(size.Assumed, test.assumed) {
			t.Errorf("%s: got %+v, %v; want %d to %d assuming %v", test.name, size, err, test.min, test.max, test.assumed)
		}
	}
}

func TestUnboundedSizeShowsTheLineToAdd(t *testing.T) {
	registry := open(t)
	for name, want := range map[string][2]string{
		"sensor_msgs/PointCloud2": {"bounds = { data = N }", "--bound data=N"},
		"shape_msgs/Mesh":         {"bounds = { triangles = N, vertices = N }", "--bound triangles=N --bound vertices=N"},
		"diagnostic_msgs/DiagnosticArray": {
			`bounds = { status = N, "status.values" = N }`, "--bound status=N --bound status.values=N",
		},
	} {
		_, err := message(t, registry, name).Size(nil)
		if unbounded, ok := errors.AsType[*UnboundedError](err); !ok || [2]string{unbounded.Line(), unbounded.Flags()} != want {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestBadBounds(t *testing.T) {
	markers := message(t, open(t), "visualization_msgs/MarkerArray")
	huge := Bounds{}
	_, err := markers.Size(nil)
	unbounded, _ := errors.AsType[*UnboundedError](err)
	for _, path := range unbounded.Paths {
		huge[path] = 1 << 62
	}
	for want, bounds := range map[string]Bounds{
		`no field "pionts"; did you mean "points"?`: {"markers.pionts": 1},
		"it is int32, not a sequence or a string":   {"markers.id": 1},
		"string has no fields":                      {"markers.ns.x": 1},
		"[] is for the strings in a list":           {"markers[]": 1},
		"larger than 4 GiB":                         huge,
	} {
		if _, err := markers.Size(bounds); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDefinitionsThatDoubleAtEachLevel(t *testing.T) {
	files := map[string]string{"p/msg/L0.msg": "string text"}
	for level := 1; level < 60; level++ {
		files[fmt.Sprintf("p/msg/L%d.msg", level)] = fmt.Sprintf("L%[1]d[] left\nL%[1]d[] right", level-1)
	}
	size, err := message(t, open(t, folder(t, files)), "p/L59").Size(Bounds{"left.right": 1})
	if unbounded, ok := errors.AsType[*UnboundedError](err); !ok || len(unbounded.Paths) != maxListed || size.Min != 12 {
		t.Errorf("got %+v, %v", size, err)
	}
}

func TestWhyNotPOD(t *testing.T) {
	registry := open(t)
	for name, want := range map[string]string{
		"sensor_msgs/Imu": "header.frame_id string", "shape_msgs/SolidPrimitive": "dimensions float64[<=3]",
		"geometry_msgs/Polygon": "points geometry_msgs/msg/Point32[]",
	} {
		if path, field := message(t, registry, name).WhyNotPOD(); path+" "+field.Type.String() != want {
			t.Errorf("%s: %s %s", name, path, field.Type)
		}
	}
}

func TestParseBound(t *testing.T) {
	for text, want := range map[string]uint64{
		"6220800": 6220800, "6,220,800": 6220800, "6MB": 6e6, " 6 mb": 6e6, "1.5 MiB": 3 << 19, "0": 0,
		"1920x1080xrgb8": 6220800, "1920 × 1080 RGB8": 6220800, "1920x1080x3": 6220800, "640*480*16UC1": 614400,
		"640x480x32FC": 1228800, "3x3xnv12": 24, "131072 x 32": 1 << 22, "128x1024x48": 6291456,
	} {
		if got, err := ParseBound(text); got != want || err != nil {
			t.Errorf("%q is %d, %v; want %d", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "write a count", "-1": "write a count", "1.5": "write a count", "1,5 MB": "write a count", "0x10": "write a count",
		"640x480xmono": `did you mean "mono8"?`, "5 GiB": "more than", "99999999999999999999x2": "more than",
	} {
		if _, err := ParseBound(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
