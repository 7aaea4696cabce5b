package scan

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

var (
	headerExtensions = []string{".hpp", ".h", ".hh", ".hxx", ".ipp", ".tpp", ".inl", ".cuh"}
	sourceExtensions = []string{".cpp", ".cc", ".cxx", ".c++", ".cu"}
)

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func isHeader(path string) bool { return slices.Contains(headerExtensions, extension(path)) }

func isCPP(path string) bool {
	return isHeader(path) || slices.Contains(sourceExtensions, extension(path))
}

// A source is a file of code that is read when somebody needs it. Most never are, after a first look.
type source struct {
	File

	read, outlined, resolved sync.Once
	content                  []byte
	file                     *syntax.File
	includes                 []*source
}

func (s *source) language() syntax.Language {
	if isCPP(s.Path) {
		return syntax.CPP
	}
	return syntax.Python
}

// text is empty for a file that cannot be read, which its own scan reports.
func (s *source) text() []byte {
	s.read.Do(func() { s.content, _ = qoscheck.ReadText(s.Path) })
	return s.content
}

func (s *source) has(word string) bool {
	return bytes.Contains(s.text(), []byte(word)) && len(syntax.FindWord(s.text(), word)) > 0
}

func (s *source) outline() *syntax.File {
	s.outlined.Do(func() { s.file = syntax.Outline(s.language(), s.text()) })
	return s.file
}

// An index finds the files that includes and imports mean, without a build.
type index struct {
	// byEnd holds the sources by the last part of their path, and by the last two.
	byEnd map[string][]*source
	// unlisted holds the files outside the scan that were asked for, and nil for those that do not exist.
	unlisted sync.Map
}

func newIndex(sources []*source) *index {
	x := &index{byEnd: map[string][]*source{}}
	for _, s := range sources {
		x.byEnd[lastParts(s.Path, 1)] = append(x.byEnd[lastParts(s.Path, 1)], s)
		if end := lastParts(s.Path, 2); strings.Contains(end, "/") {
			x.byEnd[end] = append(x.byEnd[end], s)
		}
	}
	return x
}

func lastParts(path string, n int) string {
	start := len(path)
	for ; n > 0 && start >= 0; n-- {
		start = strings.LastIndexByte(path[:start], '/')
	}
	return path[start+1:]
}

// nearest returns the file whose path ends with suffix and is closest to from, or nil if there is no one such.
func (x *index) nearest(suffix string, from *source) *source {
	if strings.HasPrefix(suffix, ".") {
		suffix = filepath.Join(filepath.Dir(from.Path), suffix)
	}
	var best *source
	longest := -1
	for _, s := range x.byEnd[lastParts(suffix, 2)] {
		if rest, matches := strings.CutSuffix(s.Path, suffix); !matches || rest != "" && !strings.HasSuffix(rest, "/") {
			continue
		}
		// A bare name such as utils.h, or os.py, means something else in another package.
		if !strings.Contains(suffix, "/") && s.Package != from.Package {
			continue
		}
		if shared := sharedFolders(s.Path, from.Path); shared > longest {
			best, longest = s, shared
		} else if shared == longest {
			best = nil
		}
	}
	if longest < 0 && from.Partial {
		return x.beside(suffix, from)
	}
	return best
}

func sharedFolders(a, b string) int {
	shared := 0
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			break
		}
		if a[i] == '/' {
			shared++
		}
	}
	return shared
}

// beside looks on the disk, for a file of a package that is only partly scanned.
func (x *index) beside(suffix string, from *source) *source {
	folders := []string{"", filepath.Dir(from.Path)}
	if from.Package != nil {
		folders = append(folders, from.Package.Dir, filepath.Join(from.Package.Dir, "include"))
	}
	for _, folder := range folders {
		path := filepath.Join(folder, suffix)
		known, asked := x.unlisted.Load(path)
		if !asked {
			var s *source
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				s = &source{File: File{Path: path, Package: from.Package, Partial: true}}
			}
			known, _ = x.unlisted.LoadOrStore(path, s)
		}
		if s := known.(*source); s != nil {
			return s
		}
	}
	return nil
}

func (x *index) includesOf(s *source) []*source {
	s.resolved.Do(func() {
		if s.language() != syntax.CPP {
			return
		}
		for _, path := range includeLines(s.text()) {
			if root, _, _ := strings.Cut(path, "/"); isCPP(path) && !slices.Contains(libraries, root) || s.Package != nil && root == s.Package.Name {
				if header := x.nearest(path, s); header != nil {
					s.includes = append(s.includes, header)
				}
			}
		}
	})
	return s.includes
}

func (x *index) implementationsOf(header *source) []*source {
	if !isHeader(header.Path) {
		return nil
	}
	stem := strings.TrimSuffix(filepath.Base(header.Path), filepath.Ext(header.Path))
	var found []*source
	for _, extension := range sourceExtensions {
		for _, s := range x.byEnd[stem+extension] {
			if s.Package == header.Package && slices.Contains(x.includesOf(s), header) {
				found = append(found, s)
			}
		}
	}
	return found
}
