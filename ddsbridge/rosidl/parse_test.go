package rosidl

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
)

const robotText = `# A robot.
# Second line.

# Above.
uint8 IDLE = 010  # Beside.
                  # Below.
string NAME="it's \"R2\""
std_msgs/Header header
int8 gear -0x10
bool[2] lamps [True, 0]
float32[<=3] gains [0.5, 1e3]
string<=5[] tags ["a, b", 'c', d]
wstring<=2 badge "😀"
Wheel[4] wheels
`

const robotDescribed = `bots/msg/Robot
uint8 IDLE=10
string NAME=it's "R2"
std_msgs/msg/Header header
int8 gear <-16>
bool[2] lamps <true> <false>
float32[<=3] gains <0.5> <1000>
string<=5[] tags <a, b> <c> <d>
wstring<=2 badge <😀>
bots/msg/Wheel[4] wheels`

const robotIDL = `// generated
#include "std_msgs/msg/Header.idl"
module bots {
  module msg {
    typedef boolean boolean__2[2];
    typedef bots::msg::Wheel bots__msg__Wheel;
    typedef bots__msg__Wheel bots__msg__Wheel__4[4];
    module Robot_Constants {
      @verbatim (language="comment", text="Above." "\n" "Beside.\nBelow.")
      const uint8 IDLE = 012;
      const string NAME = "it's \"R2\"";
    };
    @verbatim (language="comment", text=
      "A robot." "\n"
      "Second line.")
    struct Robot {
      @key std_msgs::msg::Header header;
      @default (value=-16) @range(min=-20, max=5)
      int8 gear;
      @default (value="(True, False)")
      boolean__2 lamps;
      /* C style */ @default (value="(0.5, 1000.0)")
      sequence<float, 3> gains;
      @default (value="('a, b', 'c', 'd')")
      sequence<string<5>> tags;
      @default (value="😀")
      wstring<2> badge;
      bots__msg__Wheel__4 wheels;
    };
  };
};
`

func TestEverySpellingGivesTheSameMessage(t *testing.T) {
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(robotText)) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	for name, text := range map[string]string{
		"clean.msg":     robotText,
		"bom.msg":       "\uFEFF" + robotText,
		"utf16.msg":     wide,
		"crlf.msg":      strings.ReplaceAll(robotText, "\n", "\r\n"),
		"cr.msg":        strings.ReplaceAll(robotText, "\n", "\r"),
		"unended.MSG":   strings.TrimSpace(robotText),
		"tabs.msg":      strings.NewReplacer("] ", "]\t", "8 ", "8\t\t", "\nint8", "\n\tint8").Replace(robotText),
		"no-break.msg":  strings.ReplaceAll(robotText, "] ", "]\u00a0"),
		"clean.idl":     robotIDL,
		"bom-crlf.idl":  "\uFEFF" + strings.ReplaceAll(robotIDL, "\n", "\r\n"),
		"latin-one.idl": "// M\xfcller\n" + robotIDL,
	} {
		t.Run(name, func(t *testing.T) {
			registry := open(t, folder(t, map[string]string{"bots/msg/Robot" + name[len(name)-4:]: text, "bots/msg/Wheel.msg": ""}))
			if got := describe(t, registry, "bots/Robot"); got != robotDescribed {
				t.Errorf("got\n%s", got)
			}
			m := message(t, registry, "bots/Robot")
			if m.Comment != "A robot.\nSecond line." || m.Constants[0].Comment != "Above.\nBeside.\nBelow." {
				t.Errorf("comments: %q and %q", m.Comment, m.Constants[0].Comment)
			}
		})
	}
}

func TestTypesOnlyIDLHas(t *testing.T) {
	registry := open(t, folder(t, map[string]string{"p/msg/A.idl": `module p { module msg {
		module A_Constants { const short N = 2; const char C = 'x'; const double D = 1.5d; };
		struct A { wchar w; long double x; unsigned long long a, b[A_Constants::N]; long c; B d; };
	};};`, "p/msg/B.idl": "module p { module msg { struct B { uint8 " + placeholder + "; }; }; };"}))
	const want = "p/msg/A\nint16 N=2\nchar C=120\nfloat64 D=1.5\nwchar w\nlong double x\nuint64 a\nuint64[2] b\nint32 c\np/msg/B d"
	if got := describe(t, registry, "p/A"); got != want {
		t.Errorf("got\n%s", got)
	}
	// A long double is aligned to 16 bytes in C, and to 8 in CDR.
	m := message(t, registry, "p/A")
	if size, _ := m.Size(nil); m.CSize() != 64 || size.Max != 4+53 || len(m.Fields[5].Type.Message.Fields) != 0 {
		t.Errorf("C size %d, CDR size %d", m.CSize(), size.Max)
	}
}

func TestActionsGetTheirWrappers(t *testing.T) {
	registry := open(t, folder(t, map[string]string{"p/action/Go.action": "int32 far\n---\n--- # feedback\nfloat64 left"}))
	for name, size := range map[string]uint64{
		"Goal": 4, "Result": 1, "Feedback": 8, "SendGoal_Request": 20, "SendGoal_Response": 12,
		"GetResult_Request": 16, "GetResult_Response": 2, "FeedbackMessage": 24,
	} {
		if got := message(t, registry, "p::action::dds_::Go_"+name+"_").CSize(); got != size {
			t.Errorf("%s takes %d bytes, want %d", name, got, size)
		}
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	idl := func(body string) string { return "module p { module msg { struct A {\n" + body + "\n}; }; };" }
	for _, test := range [][3]string{
		{"msg/A.msg", "\nflaot32 x", `2:1: "flaot32" is not a type; did you mean "float32"?`},
		{"msg/A.msg", "time stamp", "1:1: ROS 2 has no type time: write builtin_interfaces/Time"},
		{"msg/A.msg", "Header header", `1:1: unknown type p/msg/Header; did you mean "std_msgs/msg/Header"?`},
		{"msg/A.msg", "sensor_msgs/Imge i", `1:1: unknown type sensor_msgs/msg/Imge; did you mean "sensor_msgs/msg/Image"?`},
		{"msg/A.msg", "int32", "1:6: a name must follow"},
		{"msg/A.msg", "int32  myField", `1:8: "myField" is not a field's name`},
		{"msg/A.msg", "int32 x = 1", "1:7: \"x\" is not a constant's name"},
		{"msg/A.msg", "int32 x\nbool x", "2:1: x is already declared on line 1"},
		{"msg/A.msg", "uint8 X=256", `1:8: "256" does not fit uint8: write an integer from 0 to 255`},
		{"msg/A.msg", "float32 x 1,5", `1:11: default of x: "1,5" is not a float32`},
		{"msg/A.msg", "float32 x 1e39", "1:11: default of x: 1e39 is too large"},
		{"msg/A.msg", "int8[2] x [1]", "1:11: default of x: int8[2] takes exactly 2 elements, not 1"},
		{"msg/A.msg", "string<=2 x abc", "1:13: default of x: the string has length 3"},
		{"msg/A.msg", `string x "a"b"`, "1:10: default of x: a quote inside"},
		{"msg/A.msg", "int8[0] x", `1:1: "0" is not a length`},
		{"msg/A.msg", "int8[2][2] x", "1:1: \"int8[2][2]\" is not a type"},
		{"msg/A.msg", "int8[99999999999999999999] x", "1:1: \"99999999999999999999\" is not a length"},
		{"msg/A.msg", "bool ok\nfloat64[4294967295] x", "2:1: x makes p/msg/A larger than 4 GiB"},
		{"msg/A.msg", "string[4294967295] x", "1:1: x makes p/msg/A larger than 4 GiB"},
		{"msg/A.msg", "A[] children", "1:1: a message cannot contain itself: p/msg/A -> p/msg/A"},
		{"msg/A.msg", "bool a\n---", "2:1: a .msg file has no line of ---"},
		{"srv/A.srv", "bool a", "1:1: a .srv file has one line of ---"},
		{"msg/A.msg", strings.Repeat("#", MaxFileSize+1), " file is too large: the limit is 1.0 MiB"},
		{"msg/A.idl", idl("  q::msg::B x;"), "2:3: unknown type q/msg/B"},
		{"msg/A.idl", idl("@default(value=NAME) string x;"), "2:16: write the string between double quotes"},
		{"msg/A.idl", idl("@default(value=1) long x, y;"), "2:25: a member with a default needs"},
		{"msg/A.idl", idl("long x"), `3:1: expected ;, found "}"`},
		{"msg/A.idl", idl("long x[2][2];"), "2:10: ROS 2 messages cannot nest arrays"},
		{"msg/A.idl", idl("sequence<sequence<long> > x;"), "2:10: ROS 2 messages cannot nest arrays"},
		{"msg/A.idl", idl(`@default(value="a) long x;`), `2:16: the closing " is missing`},
		{"msg/A.idl", idl("@default(value=300) octet x;"), `2:16: "300" does not fit byte`},
		{"msg/A.idl", "enum E { X };", "1:1: ROS 2 messages cannot use enum"},
		{"msg/A.idl", "module q { };", "1:1: the file must define struct A in module p::msg"},
		{"msg/A.idl", strings.Repeat("module m {\n", 10_000), "65:1: modules nest more than 64 deep"},
	} {
		file, text, want := test[0], test[1], test[0]+":"+test[2]
		_, err := open(t, folder(t, map[string]string{"p/" + file: text})).Interface("p/" + file[:5])
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrUnknownType) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestNestingIsLimited(t *testing.T) {
	files := map[string]string{"p/msg/L1.msg": ""}
	for level := 2; level <= MaxDepth+1; level++ {
		files[fmt.Sprintf("p/msg/L%d.msg", level)] = fmt.Sprintf("L%d inner", level-1)
	}
	registry := open(t, folder(t, files))
	// The verdict must not depend on what is already resolved.
	for range 2 {
		if _, err := registry.Message(fmt.Sprint("p/L", MaxDepth+1)); !errors.Is(err, errTooDeep) {
			t.Errorf("got %v", err)
		}
		message(t, registry, fmt.Sprint("p/L", MaxDepth))
	}
}

func FuzzParse(f *testing.F) {
	f.Add(robotText, "msg")
	f.Add(robotIDL, "idl")
	f.Add("bool a\n---\n---\n", "action")
	f.Fuzz(func(t *testing.T, text, extension string) {
		name := "bots/msg/Robot"
		if parts[extension] != nil {
			name = "bots/" + extension + "/Robot"
		}
		declared, err := parse(name, "Robot."+extension, text)
		if err != nil {
			if fault, ok := errors.AsType[*Error](err); !ok || fault.Position.Line < 1 {
				t.Fatalf("no position in %v", err)
			}
			return
		}
		for _, field := range declared.Messages[0].Fields {
			for _, value := range field.Default {
				if again, err := field.Type.Parse(field.Type.Kind.Format(value)); err != nil || again != value {
					t.Fatalf("%s %v reads back as %v, %v", field.Type, value, again, err)
				}
			}
		}
	})
}
