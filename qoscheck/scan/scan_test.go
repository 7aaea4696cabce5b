package scan_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/scan"
)

// A reporter is what rapid's T and testing's have in common.
type reporter interface{ Fatal(...any) }

func scanFiles(t reporter, ctx testing.TB, dir string, files []txtar.File) []scan.Result {
	var listed []scan.File
	for _, file := range files {
		name := filepath.Join(dir, file.Name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, file.Data, 0o644); err != nil {
			t.Fatal(err)
		}
		listed = append(listed, scan.File{Path: name})
	}
	results, err := scan.Files(ctx.Context(), listed)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// spell lists the policies that are not ROS's default. A lone ? stands for a QoS of which nothing is known.
func spell(q qoscheck.QoS) string {
	var got, usual map[string]any
	for target, q := range map[*map[string]any]qoscheck.QoS{&got: q, &usual: qoscheck.Exactly(qos.Default())} {
		text, _ := json.Marshal(q)
		_ = json.Unmarshal(text, target)
	}
	keys := []string{"history", "depth", "reliability", "durability", "liveliness", "deadline", "ignore_local"}
	var words string
	if q.Known&^qoscheck.IgnoreLocal == 0 {
		words, keys = " ?", []string{"ignore_local"}
	}
	for _, key := range keys {
		switch value := got[key]; {
		case value == usual[key], key == "depth" && q.History == qos.KeepAll:
		case value == nil:
			words += " " + key + "=?"
		case key == "depth" || key == "deadline":
			words += fmt.Sprintf(" %s=%v", key, value)
		case key == "ignore_local":
			words += " " + key
		default:
			words += fmt.Sprint(" ", value)
		}
	}
	return words
}

func orUnknown(name string) string {
	if name == "" || name == "." {
		return "?"
	}
	return name
}

// describe returns what was found, in the notation of the fixtures, by file and line.
func describe(results []scan.Result, dir string) map[string][]string {
	found := map[string][]string{}
	add := func(place qoscheck.Place, text string) {
		key := fmt.Sprintf("%s:%d", strings.TrimPrefix(place.File, dir+"/"), place.Line)
		found[key] = append(found[key], text)
	}
	for _, result := range results {
		for _, site := range result.Sites {
			flags := ""
			for _, flag := range []struct {
				set  bool
				word string
			}{{site.DefaultQoS || site.DefaultTopic, " default"}, {site.SharedCallback, " shared"}, {site.Borrow != nil, " borrows"}, {site.Times > 1, fmt.Sprint(" x", site.Times)}} {
				if flag.set {
					flags += flag.word
				}
			}
			for _, topic := range site.Topics {
				for _, q := range site.QoS {
					add(site.Place, fmt.Sprintf("%.3s %s %s%s%s", site.Role, orUnknown(topic), orUnknown(path.Base(site.Type)), spell(q), flags))
				}
			}
		}
		for _, service := range result.Services {
			add(service.Place, fmt.Sprintf("%s %s %s", service.Kind, orUnknown(service.Name), orUnknown(path.Base(service.Type))))
		}
		for _, f := range result.Findings {
			add(qoscheck.Place{Position: f.Position}, f.Rule)
		}
	}
	return found
}

var wantComment = regexp.MustCompile(`(?://|#) want (.*?)\r?$`)

func expect(t *testing.T, files []txtar.File, results []scan.Result, dir string) {
	t.Helper()
	found := describe(results, dir)
	for _, file := range files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			if match := wantComment.FindStringSubmatch(line); match != nil {
				key, want := fmt.Sprintf("%s:%d", file.Name, i+1), strings.Split(match[1], " | ")
				if got := found[key]; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
					t.Errorf("%s:\n got %s\nwant %s", key, strings.Join(got, " | "), match[1])
				}
				delete(found, key)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		t.Errorf("%s: unexpected %s", key, strings.Join(found[key], " | "))
	}
}

func fixtures(t testing.TB) map[string][]txtar.File {
	names, _ := filepath.Glob("testdata/*.txtar")
	if len(names) == 0 {
		t.Fatal("no fixtures")
	}
	all := map[string][]txtar.File{}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all[filepath.Base(name)] = archive.Files
	}
	return all
}

func TestFixtures(t *testing.T) {
	for name, files := range fixtures(t) {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			expect(t, files, scanFiles(t, t, dir, files), dir)
		})
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for variant, save := range map[string]func(string) string{
		"CRLF":    func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":      func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"BOM":     func(text string) string { return "\ufeff" + text },
		"tabs":    func(text string) string { return strings.ReplaceAll(text, "    ", "\t") },
		"no EOL":  func(text string) string { return strings.TrimRight(text, "\n") },
		"Latin-1": func(text string) string { return strings.ReplaceAll(text, " want ", " caf\xe9 ") },
		"UTF-16":  func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" },
	} {
		t.Run(variant, func(t *testing.T) {
			for _, files := range fixtures(t) {
				saved := slices.Clone(files)
				for i := range saved {
					// Latin-1 is not YAML, for ROS either.
					if variant != "Latin-1" || !scan.IsParameters(saved[i].Name) {
						saved[i].Data = []byte(save(string(saved[i].Data)))
					}
				}
				dir := t.TempDir()
				expect(t, files, scanFiles(t, t, dir, saved), dir)
			}
		})
	}
}

// FuzzScan holds for any bytes: the scan ends without a panic, and each site is whole.
func FuzzScan(f *testing.F) {
	for _, files := range fixtures(f) {
		for _, file := range files {
			f.Add(file.Data, path.Ext(file.Name))
		}
	}
	f.Add([]byte("/**:\n  ros__parameters:\n    qos_overrides:\n      /a: {publisher: {depth: 1}}\n"), ".yaml")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text []byte, extension string) {
		if !slices.Contains([]string{".py", ".yaml", ".hpp"}, extension) {
			extension = ".cpp"
		}
		requireWellFormed(t, scanFiles(t, t, dir, []txtar.File{{Name: "file" + extension, Data: text}})[0])
	})
}

func requireWellFormed(t reporter, result scan.Result) {
	for _, f := range result.Findings {
		if strings.Contains(f.Message, "a fault in shmctl") {
			t.Fatal(f.Message)
		}
	}
	for _, site := range result.Sites {
		if site.Line < 1 || site.Column < 1 || site.Line > site.Lines.Last || site.Line < site.Lines.First || len(site.QoS) == 0 || len(site.Topics) == 0 {
			t.Fatal("malformed site: ", *site)
		}
	}
}
