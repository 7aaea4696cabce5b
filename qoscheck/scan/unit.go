package scan

import (
	"bytes"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// A unit is a file that is being scanned and the other files that it sees: for C++, the headers of the
// workspace that it includes, directly or not.
type unit struct {
	index *index
	main  *syntax.File
	// included starts with the file itself, and grows as lookups reach its end.
	included []*source
	expanded int
	seen     map[*source]bool
	sources  map[*syntax.File]*source
	lineages map[string][]string
}

func newUnit(index *index, main *source) *unit {
	u := &unit{index: index, included: []*source{main}, seen: map[*source]bool{main: true}, sources: map[*syntax.File]*source{}, lineages: map[string][]string{}}
	u.main = u.outline(main)
	return u
}

func (u *unit) outline(s *source) *syntax.File {
	file := s.outline()
	u.sources[file] = s
	return file
}

func (u *unit) pathOf(file *syntax.File) string { return u.sources[file].Path }

// all yields the file and what it includes, nearest first.
func (u *unit) all() iter.Seq[*source] {
	return func(yield func(*source) bool) {
		for i := 0; ; i++ {
			for ; i == len(u.included) && u.expanded < i; u.expanded++ {
				for _, header := range u.index.includesOf(u.included[u.expanded]) {
					if !u.seen[header] {
						u.seen[header], u.included = true, append(u.included, header)
					}
				}
			}
			if i == len(u.included) || !yield(u.included[i]) {
				return
			}
		}
	}
}

// filesWith yields the files that have a word. The others are not even outlined.
func (u *unit) filesWith(word string) iter.Seq[*syntax.File] {
	return func(yield func(*syntax.File) bool) {
		for s := range u.all() {
			if (s == u.included[0] || s.has(word)) && !yield(u.outline(s)) {
				return
			}
		}
	}
}

// implementations returns the source files that belong to a header: those of its name in its package.
func (u *unit) implementations(header *syntax.File) []*syntax.File {
	var files []*syntax.File
	for _, s := range u.index.implementationsOf(u.sources[header]) {
		files = append(files, u.outline(s))
	}
	return files
}

// companionsWith returns, of the file and the headers that it includes itself or the sources that
// implement it, those that have a word.
func (u *unit) companionsWith(word string) []*syntax.File {
	main := u.included[0]
	var files []*syntax.File
	for _, s := range slices.Concat([]*source{main}, u.index.includesOf(main), u.index.implementationsOf(main)) {
		if s.has(word) {
			files = append(files, u.outline(s))
		}
	}
	return files
}

// exports reports whether other files can call a C++ function.
func (u *unit) exports(function *syntax.Statement) bool {
	if isHeader(u.pathOf(function.File)) {
		return true
	}
	for file := range u.filesWith(simpleName(function)) {
		if file != function.File && len(file.Mentions(simpleName(function))) > 0 {
			return true
		}
	}
	return false
}

// includesHeaderOf reports whether the generated header of a ROS type is included.
func (u *unit) includesHeaderOf(typeName string) bool {
	fold := func(path string) string { return strings.ToLower(strings.ReplaceAll(path, "_", "")) }
	for s := range u.all() {
		if slices.ContainsFunc(includeLines(s.text()), func(path string) bool { return fold(path) == fold(typeName)+".hpp" }) {
			return true
		}
	}
	return false
}

// module returns the Python module with a dotted name as a file imports it, or nil.
func (u *unit) module(parts []string, from *syntax.File) *syntax.File {
	importer := u.sources[from]
	path := filepath.Join(parts...)
	if dots := slices.IndexFunc(parts, func(part string) bool { return part != "." }); dots != 0 {
		if dots < 0 {
			dots = len(parts)
		}
		path = filepath.Join(filepath.Dir(importer.Path), strings.Repeat("../", dots-1), path)
	}
	for _, suffix := range []string{".py", "/__init__.py"} {
		if found := u.index.nearest(path+suffix, importer); found != nil {
			return u.outline(found)
		}
	}
	return nil
}

// includeLines returns the paths that a C++ text includes.
func includeLines(text []byte) []string {
	var paths []string
	for {
		hash := bytes.IndexByte(text, '#')
		if hash < 0 {
			return paths
		}
		text = bytes.TrimLeft(text[hash+1:], " \t")
		if rest, isInclude := bytes.CutPrefix(text, []byte("include")); isInclude {
			const longestPath = 512
			rest = bytes.TrimLeft(rest[:min(len(rest), longestPath)], " \t<\"")
			paths = append(paths, string(rest[:max(bytes.IndexAny(rest, ">\"\n"), 0)]))
		}
	}
}
