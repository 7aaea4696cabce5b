package gen

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/shmctl/shmctl/internal/textfile"
)

// ImportPath returns the import path of a folder, which need not exist, from the nearest go.mod above
// it. It is empty outside a module.
func ImportPath(folder string) (string, error) {
	dir, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	for below := ""; ; below, dir = path.Join(filepath.Base(dir), below), filepath.Dir(dir) {
		text, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		switch {
		case err == nil:
			return path.Join(modfile.ModulePath(text), below), nil
		case !errors.Is(err, fs.ErrNotExist):
			return "", err
		case dir == filepath.Dir(dir):
			return "", nil
		}
	}
}

// Stale returns the files that folder lacks or has with other contents. It is an error if one of them
// is there and was not generated.
func Stale(folder string, files []File) ([]File, error) {
	var stale []File
	for _, file := range files {
		target := filepath.Join(folder, file.Path)
		text, err := os.ReadFile(target)
		// Git may have checked the file out with other line ends.
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case err == nil && !bytes.HasPrefix(text, []byte(header)):
			return nil, fmt.Errorf("%s was not written by shmctl gen: move it, or choose another folder", target)
		case !bytes.Equal(text, file.Text):
			stale = append(stale, file)
		}
	}
	return stale, nil
}

// Write brings the files in folder up to date. It writes none if that would replace a file that was
// not generated.
func Write(folder string, files []File) error {
	stale, err := Stale(folder, files)
	if err != nil {
		return err
	}
	for _, file := range stale {
		target := filepath.Join(folder, file.Path)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := textfile.Write(target, file.Text); err != nil {
			return err
		}
	}
	return nil
}
