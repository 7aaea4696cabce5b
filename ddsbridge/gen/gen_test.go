package gen

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/internal/testenv"
)

func writeFiles(t *testing.T, root string, files map[string]string) {
	for name, text := range files {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func generate(t *testing.T, definitions map[string]string, importPath string, packages ...string) ([]File, error) {
	root := t.TempDir()
	writeFiles(t, root, definitions)
	registry, err := rosidl.OpenPrefixes(nil, root)
	must(t, err)
	return Generate(registry, importPath, packages...)
}

// run builds files and a main function in a module of their own, and returns what that prints.
func run(t *testing.T, files []File, main string) string {
	root := t.TempDir()
	writeFiles(t, root, map[string]string{
		"go.mod":  "module robot\ngo 1.26.0\nrequire github.com/shmctl/shmctl v0.0.0\nreplace github.com/shmctl/shmctl => " + testenv.Path(t),
		"main.go": main,
	})
	must(t, Write(filepath.Join(root, "msgs"), files))
	var output []byte
	for _, args := range [][]string{{"build", "./msgs/..."}, {"run", "."}} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = root, append(os.Environ(), "GOFLAGS=", "GOPROXY=off", "GOWORK=off", "CGO_ENABLED=0")
		var err error
		if output, err = cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, output)
		}
	}
	return string(output)
}

func TestAwkwardDefinitionsCompileAndStayText(t *testing.T) {
	files, err := generate(t, map[string]string{
		"type/msg/Odd.msg": "# +build ignore\n#go:build ignore\n# */ \x00\uFEFF\xff\u2028 func init() { panic(1) }\n\n" +
			"string QUOTE=`\"+panic(1)+\"\\n%d\nfloat32 NAN=nan\nfloat64 zero -0.0\nfloat32[2] far [inf, -inf]\n" +
			"int8 a_1 1\nint8 a1 2\nint8 type\nint8 set_defaults\nmath/Sum[2] sums",
		"type/srv/Odd.srv":    "Odd odd\n---",
		"math/msg/Sum.msg":    "uint8 total 7",
		"my_arm/msg/Wide.idl": "module my_arm { module msg { struct Wide { @default(value='é') wchar Letter; sequence<wchar> letter; }; }; };",
	}, "robot/msgs", "type", "my_arm")
	must(t, err)
	got := run(t, files, `package main
import ("fmt"; "robot/msgs/my_arm"; "robot/msgs/type_"; "github.com/shmctl/shmctl/ddsbridge/cdr")
func main() {
	odd := cdr.New[type_.Odd_Request]().Odd
	fmt.Println(type_.Odd_QUOTE, type_.Odd_NAN, odd.Zero, odd.Far, odd.A1, odd.A1_, odd.Sums[1].Total, type_.Odd_Service.Name, cdr.New[my_arm.Wide]().Letter)
}`)
	if want := "`\"+panic(1)+\"\\n%d NaN -0 [+Inf -Inf] 1 2 7 type/srv/Odd 233\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestEveryStandardPackageCompiles(t *testing.T) {
	registry, err := rosidl.OpenPrefixes(nil, testenv.Cases(t, "interfaces"))
	must(t, err)
	var packages []string
	for _, name := range registry.LocalNames() {
		pkg, _, _ := rosidl.SplitName(name)
		packages = append(packages, pkg)
	}
	files, err := Generate(registry, "robot/msgs", packages...)
	must(t, err)
	got := run(t, files, `package main
import ("fmt"; "robot/msgs/test_msgs"; "github.com/shmctl/shmctl/ddsbridge/cdr")
func main() { fmt.Print(cdr.New[test_msgs.MultiNested]().ArrayOfArrays[2].Int8ValuesDefault, test_msgs.Fibonacci_Action.Name) }`)
	if want := "[0 127 -128]test_msgs/action/Fibonacci"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDependenciesAreGeneratedUnlessBundledAndUnchanged(t *testing.T) {
	for _, test := range []struct{ field, file, text, want string }{
		{"sensor_msgs/Image", "std_msgs/msg/Header.msg", "# the same\nbuiltin_interfaces/Time stamp\nstring frame_id", "p"},
		{"sensor_msgs/Image", "std_msgs/msg/Header.msg", "uint32 seq", "p sensor_msgs std_msgs"},
		{"sensor_msgs/Image", "std_msgs/msg/Bool.msg", "int8 unused", "p"},
		{"sensor_msgs/Extra", "sensor_msgs/msg/Extra.msg", "", "p sensor_msgs"},
		{"shape_msgs/Mesh", "other/msg/Unused.msg", "", "p shape_msgs"},
	} {
		files, err := generate(t, map[string]string{"p/msg/A.msg": test.field + " x", test.file: test.text}, "robot", "p")
		must(t, err)
		var got []string
		for _, file := range files {
			got = append(got, filepath.Dir(file.Path))
		}
		if !slices.Equal(got, strings.Fields(test.want)) {
			t.Errorf("%+v: generated %v", test, got)
		}
	}
}

func TestWhatCannotBeGenerated(t *testing.T) {
	idl := func(name, body string) string {
		return "module p { module msg { struct " + name + " {\n" + body + " }; }; };"
	}
	for want, definitions := range map[string]map[string]string{
		"A.idl:2:1: long double has no counterpart": {"p/msg/A.idl": idl("A", "long double x;")},
		"would both be called A_Request":            {"p/msg/A_Request.idl": idl("A_Request", ""), "p/srv/A.srv": "---"},
		`no definitions of the package "p"`:         {},
	} {
		if _, err := generate(t, definitions, "robot", "p"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := generate(t, map[string]string{"p/msg/A.msg": "shape_msgs/Mesh mesh"}, "", "p"); !errors.Is(err, ErrNoImportPath) {
		t.Errorf("got %v", err)
	}
}
