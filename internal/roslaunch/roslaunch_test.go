package roslaunch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"
	"pgregory.net/rapid"
)

func TestFit(t *testing.T) {
	process := Identify(strings.Fields("/ws/lib/cam/driver -r __node:=own --ros-args -r other:__node:=x -r __node:=left --remap __ns:=/rig/front -r __name:=late"))
	if want := (Identity{Executable: "driver", Node: "/rig/front/left"}); process != want {
		t.Fatalf("got %+v, want %+v", process, want)
	}
	closer := []Pattern{{}, {Executable: "driver"}, {Name: "left"}, {Node: "front/left", Executable: "driver"}, {Node: "/rig/front/left"}}
	for i := 1; i < len(closer); i++ {
		if closer[i].Fit(process) <= closer[i-1].Fit(process) {
			t.Errorf("%+v fits no better than %+v", closer[i], closer[i-1])
		}
	}
	for _, miss := range []Pattern{{Node: "/left"}, {Node: "eft"}, {Name: "left", Executable: "other"}, {Node: "right", Executable: "driver"}, {Name: "own"}} {
		if miss.Fit(process) != 0 {
			t.Errorf("%+v matches", miss)
		}
	}
}

func FuzzIdentify(f *testing.F) {
	f.Add("a --ros-args -r __node:=b -r")
	f.Fuzz(func(t *testing.T, line string) {
		if process := Identify(strings.Split(line, " ")); process.Node != "" && (Pattern{Node: process.Node}).Fit(process) == 0 {
			t.Errorf("%+v does not match its own name", process)
		}
	})
}

func TestPrefixSurvivesSplitting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prefix := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a/é '\"\\\t"))), 1, 4).Draw(t, "prefix")
		args, err := WithPrefix([]string{"ros2", "launch", "file"}, prefix)
		if err != nil {
			t.Fatal(err)
		}
		if words, err := shell.Fields(args[3], nil); !slices.Equal(words, prefix) {
			t.Fatalf("%q splits into %q (%v)", args[3], words, err)
		}
	})
	if _, err := WithPrefix([]string{"ros2", "launch", "file", "launch-prefix:=gdb"}, nil); err == nil {
		t.Error("the user's own prefix would be lost")
	}
}

func TestLabelsAreRestored(t *testing.T) {
	register, logs := t.TempDir(), t.TempDir()
	if err := Sign(register, "talker"); err != nil {
		t.Fatal(err)
	}
	output := fmt.Sprintf(`[INFO] [launch]: All log files can be found below %s
[INFO] [shmctl-1]: process started with pid [%d]
[shmctl-1] hello from shmctl-12
[INFO] [shmctl-1]: sending signal 'SIGINT' to process[shmctl-1]`, logs, os.Getpid())
	want := strings.ReplaceAll(output, "shmctl-1]", "talker-1]")

	labels := NewLabels("/usr/bin/shmctl", register)
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		lines[i] = string(labels.Restore([]byte(line)))
	}
	if got := strings.Join(lines, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}

	for _, name := range []string{"launch.log", "shmctl-1-stdout.log"} {
		if err := os.WriteFile(filepath.Join(logs, name), []byte(output), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := labels.RestoreFiles(); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"launch.log": want, "talker-1-stdout.log": output} {
		if got, err := os.ReadFile(filepath.Join(logs, name)); string(got) != want {
			t.Errorf("%s (%v):\n%s", name, err, got)
		}
	}
}
