// Package scan finds the publishers, subscriptions, services and actions in C++ and Python source, and
// the qos_overrides in parameter files. It needs no build and runs nothing.
//
// A file is first searched for the words that create an endpoint, and most have none. In the others,
// the statements with those words are parsed, and their arguments evaluated: a name is followed through
// the function that uses it (flow.go), then to its member, global or parameter (shared.go, lookup.go,
// functions.go, python.go). An expression has a set of values, one for each path, and whatever cannot
// be followed is unknown.
package scan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// A Package is a folder with a package.xml.
type Package struct{ Name, Dir string }

// A File is one to scan.
type File struct {
	Path string
	// Package is nil outside any.
	Package *Package
	// Test marks code that runs in tests.
	Test bool
	// Partial says that the files around it are not scanned, so what it includes is looked for on the disk.
	Partial bool
}

// A Result is what one file holds.
type Result struct {
	qoscheck.Source
	// Findings say why the file, or a part of it, could not be read.
	Findings []finding.Finding
}

// Handles reports whether a path has the extension of a file that [Files] reads.
func Handles(path string) bool { return isCPP(path) || extension(path) == ".py" || IsParameters(path) }

// Files scans files in parallel, and returns a result for each. A path that is neither C++ nor YAML is
// read as Python. The only error is that of ctx.
func Files(ctx context.Context, files []File) ([]Result, error) {
	sources := make([]*source, len(files))
	for i, file := range files {
		sources[i] = &source{File: file}
	}
	index := newIndex(sources)
	results := make([]Result, len(files))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(files)) {
		workers.Go(func() {
			w := worker{index: index}
			defer w.parser.Close()
			for i := next.Add(1) - 1; i < int64(len(files)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				results[i] = w.scan(sources[i])
			}
		})
	}
	workers.Wait()
	return results, ctx.Err()
}

type worker struct {
	index  *index
	parser syntax.Parser
}

func (w *worker) scan(s *source) (result Result) {
	// One file that trips the scanner must not cost a team the check of all the others.
	defer func() {
		if cause := recover(); cause != nil {
			result = Result{Findings: []finding.Finding{Unreadable(s.Path, fmt.Errorf("a fault in shmctl, please report it: %v", cause))}}
		}
	}()
	text, err := qoscheck.ReadText(s.Path)
	if err == nil && bytes.IndexByte(text, 0) >= 0 {
		err = errors.New("it is not text: it has NUL bytes")
		text = bytes.ReplaceAll(text, []byte{0}, []byte{' '})
	}
	switch {
	case IsParameters(s.Path):
		result = scanParameters(s.File, text)
	default:
		if words := triggersIn(text, s.language()); len(words) > 0 {
			s.read.Do(func() { s.content = text })
			result = newFinder(&w.parser, w.index, s).run(words)
		}
	}
	if err != nil {
		result.Findings = append(result.Findings, Unreadable(s.Path, err))
	}
	return result
}

// Unreadable returns the warning for a path that could not be checked.
func Unreadable(path string, err error) finding.Finding {
	if cause, hasPath := errors.AsType[*fs.PathError](err); hasPath {
		err = cause.Err
	}
	return finding.Finding{Rule: qoscheck.RuleUnreadable, Severity: finding.Warning, Position: finding.Position{File: path}, Message: fmt.Sprintf("not checked in full: %v", err)}
}
