package generated_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/generated"
)

func setOf(body string) *generated.Set {
	var set generated.Set
	set.Add("file", []byte(generated.Header("a test", "Checksum: 0123456789abcdef")+"\n"+body+"\n"))
	return &set
}

func TestOnlyUntouchedOutputIsReplaced(t *testing.T) {
	for name, test := range map[string]struct {
		change func(string) string
		body   string
		want   generated.State
	}{
		"untouched":             {strings.Clone, "old", generated.Current},
		"outdated":              {strings.Clone, "new", generated.Outdated},
		"checked out with CRLF": {func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") }, "old", generated.Current},
		"edited":                {func(s string) string { return s + "mine\n" }, "new", generated.Edited},
		"foreign":               {func(string) string { return "mine\n" }, "new", generated.Foreign},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "file")
			if statuses, err := setOf("old").Write(dir, false); err != nil || statuses[0].State != generated.Missing {
				t.Fatal(statuses, err)
			}
			changed := test.change(read(t, path))
			if err := os.WriteFile(path, []byte(changed), 0o600); err != nil {
				t.Fatal(err)
			}
			set := setOf(test.body)
			if statuses, err := set.Compare(dir); err != nil || statuses[0].State != test.want {
				t.Errorf("got %v, %v, want %s", statuses, err, test.want)
			}
			_, err := set.Write(dir, false)
			protected := test.want == generated.Edited || test.want == generated.Foreign
			if (err != nil) != protected || (read(t, path) != changed) != (test.want == generated.Outdated) {
				t.Errorf("writing gave %v and left %q", err, read(t, path))
			}
			if _, err := set.Write(dir, true); err != nil || !strings.Contains(read(t, path), test.body) {
				t.Errorf("forcing gave %v and left %q", err, read(t, path))
			}
		})
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
