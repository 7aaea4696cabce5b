package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/shmctl/shmctl/config/validate"
	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/qoscheck"
)

const rulesPageHead = `# Rules

Every rule of [shmctl check](check.md), worst first. ` + "`shmctl check --explain RULE`" + ` prints an entry.
Each example shows only the findings of its own rule.
`

// A ruleExample is the files and the command that show a rule.
type ruleExample struct {
	files           []txtar.File
	args            string
	mistake, remedy string
}

func readRuleExamples(t *testing.T) map[string]*ruleExample {
	archive, err := txtar.ParseFile(testenv.Path(t, "qoscheck", "testdata", "rules.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	examples := map[string]*ruleExample{}
	for _, file := range archive.Files {
		rule, name, _ := strings.Cut(file.Name, "/")
		if name != "run" {
			examples[rule].files = append(examples[rule].files, txtar.File{Name: name, Data: file.Data})
			continue
		}
		args, edit, _ := strings.Cut(strings.TrimSpace(string(file.Data)), "\n")
		mistake, remedy, _ := strings.Cut(edit, " =>")
		examples[rule] = &ruleExample{args: args, mistake: mistake, remedy: strings.ReplaceAll(strings.TrimSpace(remedy), `\n`, "\n")}
	}
	return examples
}

// findings runs the example after an edit, and returns what is printed about one rule.
func (e *ruleExample) findings(t *testing.T, rule string, edit *strings.Replacer) string {
	t.Chdir(t.TempDir())
	contents := map[string]string{}
	for _, file := range e.files {
		name, repeat, _ := strings.Cut(file.Name, " x")
		times, _ := strconv.Atoi(repeat)
		for n := range max(times, 1) {
			contents[name] += strings.ReplaceAll(edit.Replace(string(file.Data)), "{n}", strconv.Itoa(n+1))
		}
	}
	for name, text := range contents {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var out, logs bytes.Buffer
	status := run(t.Context(), strings.Fields("check "+edit.Replace(e.args)), nil, &out, &logs)
	if failed := strings.Contains(out.String(), ": error: "); logs.Len() > 0 || failed != (status == 1) {
		t.Errorf("%s: status %d with\n%s%s", rule, status, &out, &logs)
	}
	return strings.Join(regexp.MustCompile(`(?m)^.* \[`+rule+`\]\n(?:  .*\n)*`).FindAllString(out.String(), -1), "")
}

func (e *ruleExample) markdown(findings string) string {
	var page strings.Builder
	languages := map[string]string{".py": "python", ".cpp": "cpp", ".toml": "toml", ".yaml": "yaml"}
	for _, file := range e.files {
		name, repeat, repeated := strings.Cut(file.Name, " x")
		if repeated {
			fmt.Fprintf(&page, "and then, for n from 1 to %s:\n\n", repeat)
		} else {
			fmt.Fprintf(&page, "`%s`:\n\n", name)
		}
		fmt.Fprintf(&page, "```%s\n%s```\n\n", languages[filepath.Ext(name)], file.Data)
	}
	fmt.Fprintf(&page, "```console\n$ shmctl check %s\n%s```\n", e.args, findings)
	return page.String()
}

// TestRulesPage runs each rule's example, broken and mended, and compares the page with the outcome.
// UPDATE=1 rewrites the page.
func TestRulesPage(t *testing.T) {
	t.Setenv("AMENT_PREFIX_PATH", "")
	path, examples := testenv.Path(t, "docs", "rules.md"), readRuleExamples(t)
	var index, entries strings.Builder
	index.WriteString("\n| Rule | Finds |\n|---|---|\n")
	for _, rule := range qoscheck.Rules() {
		example := examples[rule.Name]
		if example == nil {
			if validate.Rules()[rule.Name] == "" {
				t.Errorf("%s has no example", rule.Name)
			}
			continue
		}
		findings := example.findings(t, rule.Name, strings.NewReplacer())
		if findings == "" {
			t.Errorf("%s does not fire on its example", rule.Name)
		}
		if left := example.findings(t, rule.Name, strings.NewReplacer(example.mistake, example.remedy)); left != "" {
			t.Errorf("%s still fires on the mended example:\n%s", rule.Name, left)
		}
		fmt.Fprintf(&index, "| [%s](#%[1]s) | %s |\n", rule.Name, rule.Summary)
		fmt.Fprintf(&entries, "\n## %s\n\n%s\n\n%s\n\n%s", rule.Name, rule.Summary, rule.Explanation, example.markdown(findings))
	}
	want := rulesPageHead + index.String() + "\nConfiguration files get the rules of [shmctl validate](configuration.md).\n" + entries.String()
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("docs/rules.md is stale (%v): run UPDATE=1 go test ./cmd/shmctl -run TestRulesPage", err)
	}
}

// TestCheckPage runs the first example of docs/check.md. UPDATE=1 rewrites its output.
func TestCheckPage(t *testing.T) {
	path := testenv.Path(t, "docs", "check.md")
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	for _, file := range regexp.MustCompile("(?s)`([\\w.]+)`:\n\n```\\w+\n(.*?)```").FindAllSubmatch(page, 2) {
		if err := os.WriteFile(string(file[1]), file[2], 0o644); err != nil {
			t.Fatal(err)
		}
	}
	at := regexp.MustCompile("(?s)```console\n\\$ shmctl (.*?)\n(.*?)```").FindSubmatchIndex(page)
	var out bytes.Buffer
	run(t.Context(), strings.Fields(string(page[at[2]:at[3]])), nil, &out, &out)
	if os.Getenv("UPDATE") != "" {
		err = os.WriteFile(path, slices.Concat(page[:at[4]], out.Bytes(), page[at[5]:]), 0o644)
	} else if shown := page[at[4]:at[5]]; !bytes.Equal(shown, out.Bytes()) {
		t.Errorf("the page shows\n%sand the command prints\n%s", shown, &out)
	}
	if err != nil {
		t.Fatal(err)
	}
}
