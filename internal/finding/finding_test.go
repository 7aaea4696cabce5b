package finding_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"

	"github.com/shmctl/shmctl/internal/finding"
)

var hostile = finding.Finding{
	Rule: "deadline", Severity: finding.Warning, Message: "100% of [a](b) {0}\n::error::\x1b[2J",
	Position: finding.Position{File: "my src/a,b:c#.cpp", Line: 12, Column: 6},
	Excerpt:  "\t名前; call();", Fix: "one\ntwo",
	Related: []finding.Note{{Message: "the publisher", Position: finding.Position{File: "/abs/b.py", Line: 3}}, {Message: "nowhere"}},
}

var bare = finding.Finding{Rule: "unreadable", Severity: finding.Info, Message: "no file"}

func TestText(t *testing.T) {
	var out strings.Builder
	if err := finding.WriteText(&out, []finding.Finding{hostile, bare}); err != nil {
		t.Fatal(err)
	}
	want := `my src/a,b:c#.cpp:12:6: warning: 100% of [a](b) {0}\n::error::\x1b[2J [deadline]
  12 |  名前; call();
     |        ^
  see: /abs/b.py:3: the publisher
  see: nowhere
  fix: one
       two
info: no file [unreadable]
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

func TestCaretStaysInViewOnALongLine(t *testing.T) {
	f := finding.Finding{Position: finding.Position{File: "f", Line: 2, Column: 501}}
	findings := []finding.Finding{f}
	finding.Quote(findings, "f", []byte("first\r\n"+strings.Repeat("a", 500)+"X"+strings.Repeat("b", 5000)+"\r\n"))
	var out strings.Builder
	if err := finding.WriteText(&out, findings); err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(out.String(), "\n")
	if len(lines[1]) > 200 || strings.Index(lines[1], "X") != strings.Index(lines[2], "^") || !strings.Contains(lines[1], "X") {
		t.Errorf("got\n%s", &out)
	}
}

func TestGitHub(t *testing.T) {
	var out strings.Builder
	if err := finding.WriteGitHub(&out, []finding.Finding{hostile, bare}); err != nil {
		t.Fatal(err)
	}
	want := `::warning file=my src/a%2Cb%3Ac#.cpp,line=12,col=6,title=deadline::100%25 of [a](b) {0}%0A::error::\x1b[2J%0ASee: /abs/b.py:3: the publisher%0ASee: nowhere%0AFix: one%0Atwo
::notice title=unreadable::no file
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", &out, want)
	}
}

// sarifSchema returns OASIS's schema from the source of go-sarif, which applies it only to its own structs.
func sarifSchema(t *testing.T) gojsonschema.JSONLoader {
	folder, err := exec.Command("go", "list", "-f", "{{.Dir}}", reflect.TypeFor[sarif.Report]().PkgPath()).Output()
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(folder)), "schema.go"))
	if err != nil {
		t.Fatal(err)
	}
	return gojsonschema.NewBytesLoader(source[bytes.IndexByte(source, '`')+1 : bytes.LastIndexByte(source, '`')])
}

func TestSARIFPassesItsSchema(t *testing.T) {
	schema := sarifSchema(t)
	validate := func(log string) []gojsonschema.ResultError {
		result, err := gojsonschema.Validate(schema, gojsonschema.NewStringLoader(log))
		if err != nil {
			t.Fatal(err)
		}
		return result.Errors()
	}
	var out strings.Builder
	for _, findings := range [][]finding.Finding{nil, {hostile, bare, hostile}} {
		out.Reset()
		if err := finding.WriteSARIF(&out, findings, map[string]finding.RuleHelp{"deadline": {Summary: "s", Explanation: "e"}}); err != nil {
			t.Fatal(err)
		}
		if faults := validate(out.String()); len(faults) > 0 {
			t.Errorf("%v in\n%s", faults, &out)
		}
	}
	if len(validate(strings.ReplaceAll(out.String(), `"note"`, `"info"`))) == 0 {
		t.Error("the schema takes a level that SARIF does not have")
	}
	log, err := sarif.FromString(out.String())
	if err != nil {
		t.Fatal(err)
	}
	result := log.Runs[0].Results[0]
	if uri := *result.Locations[0].PhysicalLocation.ArtifactLocation.URI; uri != "my%20src/a,b:c%23.cpp" {
		t.Errorf("uri = %s", uri)
	}
	if text := *result.Message.Text; !strings.HasPrefix(text, `100% of \[a\](b) {{0}}`) {
		t.Errorf("message = %q", text)
	}
}

func TestOrderDoesNotDependOnDiscovery(t *testing.T) {
	at := func(file string, line int, severity finding.Severity, rule string) finding.Finding {
		return finding.Finding{Rule: rule, Severity: severity, Position: finding.Position{File: file, Line: line}}
	}
	want := []finding.Finding{at("a", 2, finding.Info, "z"), at("a", 10, finding.Error, "z"), at("a", 10, finding.Warning, "a"), at("a", 10, finding.Warning, "b"), at("b", 1, finding.Error, "a")}
	got := slices.Clone(want)
	slices.Reverse(got)
	finding.Sort(got)
	if !slices.EqualFunc(got, want, func(a, b finding.Finding) bool { return a.Position == b.Position && a.Rule == b.Rule }) {
		t.Errorf("got %v", got)
	}
	if summary := finding.Summary(got); summary != "2 errors, 2 warnings, 1 note" {
		t.Errorf("summary = %q", summary)
	}
}
