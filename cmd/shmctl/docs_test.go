package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
)

var (
	codeBlock = regexp.MustCompile("(?ms)^```(\\w*)(?: title=\"([^\"]+)\")?\n(.*?)^```$")
	prompt    = regexp.MustCompile(`(?m)^\$ shmctl (.*)\n`)
	// The daemons' own memory depends on the architecture. The planner's tests measure it.
	daemonTotal = regexp.MustCompile(`(?m)^/dev/shm  .*$`)
)

// TestManualExamples follows each page from top to bottom in an empty folder. A code block with a
// title is saved under that name. In a console block each "$ shmctl" line is run and must print the
// lines below it, where "..." stands for any text.
func TestManualExamples(t *testing.T) {
	for _, page := range []string{
		"adopting.md",
		"bridge.md",
		"commands.md",
		"configuration.md",
		"manifest.md",
		"planning.md",
		"types.md",
	} {
		t.Run(page, func(t *testing.T) {
			text, err := os.ReadFile(testenv.Path(t, "docs", page))
			if err != nil {
				t.Fatal(err)
			}
			t.Chdir(t.TempDir())
			t.Setenv("AMENT_PREFIX_PATH", "")
			commands := 0
			for _, block := range codeBlock.FindAllStringSubmatch(string(text), -1) {
				if language, title, body := block[1], block[2], block[3]; title != "" {
					saveExample(t, title, body)
				} else if language == "console" {
					commands += runExamples(t, body)
				}
			}
			if commands == 0 {
				t.Error("the page has no example to run")
			}
		})
	}
}

func saveExample(t *testing.T, path, text string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func runExamples(t *testing.T, session string) (count int) {
	outputs := prompt.Split(session, -1)[1:]
	for i, command := range prompt.FindAllStringSubmatch(session, -1) {
		var got bytes.Buffer
		run(t.Context(), strings.Fields(command[1]), strings.NewReader(""), &got, &got)
		want := strings.ReplaceAll(regexp.QuoteMeta(outputs[i]), `\.\.\.`, `.*`)
		want = daemonTotal.ReplaceAllString(want, "/dev/shm  [^\n]*")
		if !regexp.MustCompile(`(?s)\A` + want + `\z`).Match(got.Bytes()) {
			t.Errorf("shmctl %s printed:\n%s\nbut the page says:\n%s", command[1], &got, outputs[i])
		}
	}
	return len(outputs)
}
