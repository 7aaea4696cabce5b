package rosidl

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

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
	pkg := func() (string, error) { return "", nil }
	if _, err := os.Stat(filepath.Join(folder, "..", "package.xml")); err == nil && parts[filepath.Base(absolute(folder))] != nil {
		pkg = packageIn(filepath.Join(folder, ".."))
	}
	if err := s.scan(folder, pkg, true); err != nil {
		return nil, err
	}
	return s.found, nil
}

// packageIn puts off reading a package.xml until a definition needs its name, so that a broken one in
// a package with no definitions does no harm.
func packageIn(dir string) func() (string, error) {
	return sync.OnceValues(func() (string, error) { return packageName(dir) })
}

// scan adds the definitions under dir. pkg gives the package that dir lies in, or nothing.
func (s *walker) scan(dir string, pkg func() (string, error), top bool) error {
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
		pkg = packageIn(dir)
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
		case mode.IsRegular() && isDefinition(path):
			name, err := pkg()
			if err != nil {
				return err
			}
			s.found.add(path, name)
		}
	}
	return nil
}

func extension(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}
func isIDL(path string) bool        { return extension(path) == "idl" }
func isDefinition(path string) bool { return isIDL(path) || parts[extension(path)] != nil }

// add notes a definition file if it lies where one belongs. Outside a package, its folders name it.
func (c catalogue) add(path, pkg string) {
	base, category := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), extension(path)
	dir := filepath.Dir(absolute(path))
	folder := filepath.Base(dir)
	switch {
	case isIDL(path):
		category = folder
	case folder != category && (pkg == "" || parts[folder] != nil):
		// Installed services also come as srv/Name_Request.msg.
		return
	}
	if name := cmp.Or(pkg, filepath.Base(filepath.Dir(dir))) + "/" + category + "/" + base; fullName.MatchString(name) {
		c[name] = append(c[name], path)
	}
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
	files := slices.DeleteFunc(slices.Clone(c[name]), isIDL)
	if len(files) == 0 {
		files = c[name]
	}
	for i, file := range files {
		content, err := textfile.Read(file, MaxFileSize)
		if err != nil {
			return "", "", err
		}
		if i == 0 {
			text = string(content)
		} else if !slices.Equal(words(string(content)), words(text)) {
			return "", "", Position{File: file}.errorf("%s is defined differently in %s; search only one of the two, or put a COLCON_IGNORE file in the other's package", name, files[0])
		}
	}
	return files[0], text, nil
}

var comments = regexp.MustCompile(`#[^\r\n]*`)

func words(definition string) []string {
	return strings.Fields(comments.ReplaceAllString(definition, ""))
}

// scanPackage lists what a prefix of AMENT_PREFIX_PATH has installed for a package, or with "*" for all.
func scanPackage(prefix, pkg string) catalogue {
	found := catalogue{}
	share := filepath.Join(prefix, "share")
	for category := range parts {
		// The pattern is valid, and a folder that cannot be read holds nothing for us.
		files, _ := fs.Glob(os.DirFS(share), pkg+"/"+category+"/*")
		for _, file := range files {
			found.add(filepath.Join(share, file), "")
		}
	}
	return found
}
