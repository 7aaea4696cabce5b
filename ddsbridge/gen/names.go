package gen

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

var (
	initialisms = []string{"cpu", "gid", "gps", "id", "imu", "ip", "rgb", "uri", "url", "uuid", "xml"}
	methods     = []string{"CDRType", "SetDefaults", "EncodeCDR", "DecodeCDR", "AlignCDR"}
	// takenNames cannot name a package: generated code uses them, or the go command treats them specially.
	takenNames = []string{"cdr", "math", "structs", "m", "e", "d", "i", "init", "main", "internal", "testdata", "vendor"}
)

// packageName keeps ROS's spelling, so that sensor_msgs.Image reads as it does in C++ and Python.
func packageName(pkg string) string {
	if token.IsKeyword(pkg) || types.Universe.Lookup(pkg) != nil || slices.Contains(takenNames, pkg) {
		return pkg + "_"
	}
	return pkg
}

// typeName returns the Go name of an interface or a message.
func typeName(name string) string {
	_, _, base := rosidl.SplitName(name)
	return capitalize(base)
}

func capitalize(word string) string {
	if word == "" {
		return ""
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

// fieldNames turns frame_id into FrameID. A name that is taken gets underscores at its end.
func fieldNames(m *rosidl.Message) []string {
	taken := map[string]bool{}
	for _, method := range methods {
		taken[method] = true
	}
	names := make([]string, len(m.Fields))
	for i, field := range m.Fields {
		words := strings.Split(field.Name, "_")
		for j, word := range words {
			if words[j] = capitalize(word); slices.Contains(initialisms, word) {
				words[j] = strings.ToUpper(word)
			}
		}
		name := strings.Join(words, "")
		for taken[name] {
			name += "_"
		}
		names[i], taken[name] = name, true
	}
	return names
}

// goKind returns the Go type of a kind other than Nested.
func goKind(kind rosidl.Kind) string {
	switch kind {
	case rosidl.Byte, rosidl.Char:
		return "uint8"
	case rosidl.WChar:
		return "uint16"
	case rosidl.WString:
		return "string"
	}
	return kind.String()
}
