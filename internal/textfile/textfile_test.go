package textfile_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/shmctl/shmctl/internal/textfile"
)

func TestReadDecodes(t *testing.T) {
	for name, raw := range map[string]string{
		"plain":     "é=1",
		"UTF-8":     "\xef\xbb\xbfé=1",
		"UTF-16 LE": "\xff\xfe\xe9\x00=\x001\x00",
		"UTF-16 BE": "\xfe\xff\x00\xe9\x00=\x001",
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(raw), 0o600); err != nil {
			t.Fatal(err)
		}
		if text, err := textfile.Read(path, int64(len(raw))); err != nil || string(text) != "é=1" {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
}

func TestReadStopsAtTheLimit(t *testing.T) {
	if _, err := textfile.Read("/dev/zero", 1024); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestWriteKeepsLinkAndPermissions(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(target, []byte("old"), 0o600), os.Symlink("target", link), textfile.Write(link, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	entries, _ := os.ReadDir(dir)
	if string(text) != "new" || info.Mode() != 0o600 || len(entries) != 2 {
		t.Errorf("got %q with mode %v among %v", text, info.Mode(), entries)
	}
}

func TestWriteNamesTheTarget(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "file")
	err := textfile.Write(path, nil)
	if !errors.Is(err, fs.ErrNotExist) || err.Error() != "write "+path+": no such file or directory" {
		t.Errorf("got %v", err)
	}
}
