package rosidl

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/internal/textfile"
)

// A catalogue gives the files that define each interface under one folder.
type catalogue map[string][]string

// walker walks a source tree, an installed share folder or plain PKG/msg folders.
type walker struct {
	found   catalogue
	visited map[string]bool
}

func scanFolder(folder string) (catalogue, error) {
	s := walker{found: catalogue{}, visited: map[string]bool{}}
	// The folder may be a package's msg folder, with the package's name one level up.
	var pkg string
	if _, ok := parts[filepath.Base(absolute(folder))]; ok {
		var err error
		if pkg, err = packageName(filepath.Join(folder, "..")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	if err := s.scan(folder, pkg, true); err != nil {
		return nil, err
	}
	return s.found, nil
}

// scan adds the definitions under dir, which lies in the package pkg if that is not empty.
func (s *walker) scan(dir, pkg string, top bool) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	// Workspaces link to packages, and links can form loops.
	target, err := filepath.EvalSymlinks(absolute(dir))
	if err != nil || s.visited[target] {
		return err
	}
	s.visited[target] = true
	has := func(names ...string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return slices.Contains(names, entry.Name()) })
	}
	if !top && has("COLCON_IGNORE", "AMENT_IGNORE") {
		return nil
	}
	if has("package.xml") {
		if pkg, err = packageName(dir); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		mode := entry.Type()
		if mode&fs.ModeSymlink != 0 {
			if info, err := os.Stat(path); err == nil {
				mode = info.Mode()
			}
		}
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case mode.IsDir():
			if err := s.scan(path, pkg, false); err != nil {
				return err
			}
		case mode.IsRegular():
			if name, ok := definedBy(path, pkg); ok {
				s.found[name] = append(s.found[name], path)
			}
		}
	}
	return nil
}

// definedBy returns the interface that a file defines, if it is a definition.
func definedBy(path, pkg string) (name string, ok bool) {
	base, category, _ := strings.Cut(filepath.Base(path), ".")
	if category != "idl" && parts[category] == nil {
		return "", false
	}
	dir := filepath.Dir(absolute(path))
	folder := filepath.Base(dir)
	switch {
	case category == "idl":
		category = folder
	case folder != category && (pkg == "" || parts[folder] != nil):
		// Installed services also come as srv/Name_Request.msg.
		return "", false
	}
	if pkg == "" {
		pkg = filepath.Base(filepath.Dir(dir))
	}
	name = pkg + "/" + category + "/" + base
	return name, fullName.MatchString(name)
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

func packageName(dir string) (string, error) {
	path := filepath.Join(dir, "package.xml")
	text, err := textfile.Read(path, MaxFileSize)
	if err != nil {
		return "", err
	}
	var manifest struct {
		Name string `xml:"name"`
	}
	// The name is ASCII whatever the encoding of the authors' names.
	decoder := xml.NewDecoder(strings.NewReader(strings.ToValidUTF8(string(text), "?")))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if err := decoder.Decode(&manifest); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return strings.TrimSpace(manifest.Name), nil
}

// read returns the definition of name. An installed package has both a .msg file and the .idl made
// from it; any other second definition must agree with the first.
func (c catalogue) read(name string) (file, text string, err error) {
	files := slices.DeleteFunc(slices.Clone(c[name]), func(file string) bool { return filepath.Ext(file) == ".idl" })
	if len(files) == 0 {
		files = c[name]
	}
	for i, file := range files {
		content, err := textfile.Read(file, MaxFileSize)
		if err != nil {
			return "", "", err
		}
		if i > 0 && string(content) != text {
			return "", "", Position{File: file}.errorf("%s is defined differently in %s; search only one of the two, or put a COLCON_IGNORE file in the other's package", name, files[0])
		}
		text = string(content)
	}
	return files[0], text, nil
}

// scanPackage lists what a prefix of AMENT_PREFIX_PATH has installed for a package, or with "*" for all.
func scanPackage(prefix, pkg string) catalogue {
	found := catalogue{}
	share := filepath.Join(prefix, "share")
	for category := range parts {
		// The pattern is valid, and a folder that cannot be read holds nothing for us.
		files, _ := fs.Glob(os.DirFS(share), pkg+"/"+category+"/*")
		for _, file := range files {
			path := filepath.Join(share, file)
			if name, ok := definedBy(path, ""); ok {
				found[name] = append(found[name], path)
			}
		}
	}
	return found
}
