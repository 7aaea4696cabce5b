package ament

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/environ"
)

func TestExecutable(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, mode := range map[string]os.FileMode{
		"overlay/" + packageIndex + "/vision":  0o644,
		"overlay/lib/vision/nested/detector":   0o755,
		"overlay/lib/vision/.old/detector":     0o755,
		"overlay/lib/vision/script.py":         0o644,
		"overlay/lib/vision/a/twin":            0o755,
		"overlay/lib/vision/b/twin":            0o755,
		"underlay/" + packageIndex + "/vision": 0o644,
		"underlay/lib/vision/detector":         0o755,
		"underlay/" + packageIndex + "/drive":  0o644,
		"underlay/lib/drive/motor":             0o755,
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	index := From(environ.List{"AMENT_PREFIX_PATH=absent::overlay:underlay"})
	for _, c := range []struct{ pkg, name, want string }{
		{"vision", "detector", "/overlay/lib/vision/nested/detector"},
		{"drive", "motor", "/underlay/lib/drive/motor"},
		{"vison", "detector", `did you mean "vision"?`},
		{"vision", "detecter", `did you mean "detector"?`},
		{"vision", "script.py", "permission denied"},
		{"vision", "twin", "vision/b/twin"},
	} {
		got, err := index.Executable(c.pkg, c.name)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasSuffix(got, c.want) || (err == nil) != (c.want[0] == '/') {
			t.Errorf("%s %s: got %q, want ...%s", c.pkg, c.name, got, c.want)
		}
	}
	if _, err := From(nil).Prefix("vision"); err == nil || !strings.Contains(err.Error(), "setup.bash") {
		t.Errorf("with no index: %v", err)
	}
}
