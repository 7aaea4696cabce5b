package main

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
)

var codeSpan = regexp.MustCompile("`([^`]+)`")

// jsonColumn returns what docs/commands.md says of a command's JSON.
func jsonColumn(t *testing.T, command string) string {
	t.Helper()
	row := regexp.MustCompile("(?m)^\\| (?:[^|]*, )?`" + command + "[ `].*\\|([^|]*)\\|$")
	match := row.FindSubmatch(readPage(t, testenv.Path(t, "docs", "commands.md")))
	if match == nil {
		t.Fatalf("docs/commands.md has no row for %s", command)
	}
	return strings.TrimSpace(string(match[1]))
}

func TestCommandsPageHasEveryCommand(t *testing.T) {
	for _, cmd := range visibleCommands(newRootCommand())[1:] {
		name := strings.Join(argumentsOf(cmd), " ")
		if column := jsonColumn(t, name); !cmd.HasSubCommands() && (column != "") != (cmd.Flag("format") != nil) {
			t.Errorf("the JSON column of %s, %q, does not agree with its flags", name, column)
		}
	}
}

func TestCommandsPageNamesRealJSONFields(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	shmctl := testenv.Shmctl(t)
	t.Chdir(t.TempDir())
	capture(t, "init")
	testenv.Start(t, shmctl, "up").Expect("received frame")
	testenv.Start(t, shmctl, "topic", "pub", "/chatter", "std_msgs/String", "--rate", "50", "--network").Expect("publishing")
	for command, args := range map[string]string{
		"check": "", "doctor": "", "learn": "--dry-run --duration 300ms", "plan": "", "top": "--once --interval 0",
		"topic info": "/chatter --spin-time 1", "topic list": "", "types": "std_msgs/Bool", "up": "--dry-run",
		"validate": "--uri <General/>", "version": "",
	} {
		_, stdout, stderr := capture(t, strings.Fields(command+" --format json "+args)...)
		for _, span := range codeSpan.FindAllStringSubmatch(jsonColumn(t, command), -1) {
			field, isList := strings.CutSuffix(span[1], "[]")
			want := `"` + field + `": `
			if isList {
				want += "["
			}
			if !strings.ContainsAny(field, " -") && !strings.Contains(stdout, want) {
				t.Errorf("%s does not print %s:\n%s%s", command, span[1], stdout, stderr)
			}
		}
	}
}

// Examples that need ROS, root or a running system cannot run here, but each must be a valid call.
func TestManualShellExamplesAreValidCalls(t *testing.T) {
	calls := 0
	for _, page := range manualPages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			for _, block := range codeBlock.FindAllStringSubmatch(string(readPage(t, page)), -1) {
				if block[1] == "sh" {
					calls += len(commandsCalled(t, block[3]))
				}
			}
		})
	}
	if calls == 0 {
		t.Error("no example was found")
	}
}
