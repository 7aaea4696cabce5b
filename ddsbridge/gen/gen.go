// Package gen writes Go types for ROS 2 messages, services and actions, one Go package for each ROS
// package.
package gen

import (
	"errors"
	"fmt"
	"go/format"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/internal/suggest"
)

// ErrNoImportPath reports that generated packages import each other and their import path is unknown.
var ErrNoImportPath = errors.New("the import path of the output folder is unknown")

// A File is the source of one Go package.
type File struct {
	// Path is relative to the output folder.
	Path string
	Text []byte
}

// Generate returns the source of some ROS packages and of those they depend on. A dependency that
// ships in ddsbridge/msgs is imported from there, unless the registry defines it differently.
// importPath is that of the folder the files will be written to.
func Generate(registry *rosidl.Registry, importPath string, packages ...string) ([]File, error) {
	builtIn, err := rosidl.OpenPrefixes(nil)
	if err != nil {
		return nil, err
	}
	g := &generator{
		registry: registry, builtIn: builtIn, importPath: importPath,
		names: map[string][]string{}, local: map[string][]*rosidl.Interface{}, traits: map[*rosidl.Message]traits{},
	}
	for _, name := range registry.Names() {
		pkg, _, _ := rosidl.SplitName(name)
		g.names[pkg] = append(g.names[pkg], name)
	}
	for _, pkg := range packages {
		if err := g.add(pkg); err != nil {
			return nil, err
		}
	}
	if err := g.addDependencies(); err != nil {
		return nil, err
	}
	// Formatting takes most of the time, and needs nothing but the text.
	files := make([]File, len(g.local))
	var formatting errgroup.Group
	formatting.SetLimit(runtime.GOMAXPROCS(0))
	for i, pkg := range slices.Sorted(maps.Keys(g.local)) {
		text, err := g.source(pkg)
		if err != nil {
			return nil, errors.Join(err, formatting.Wait())
		}
		// A file named after the package could end in _test or _arm, which Go gives a meaning.
		files[i].Path = packageName(pkg) + "/interfaces.go"
		formatting.Go(func() (err error) {
			files[i].Text, err = format.Source(text)
			return err
		})
	}
	return files, formatting.Wait()
}

type generator struct {
	registry, builtIn *rosidl.Registry
	importPath        string
	// names lists the interfaces of every known package, and local those of the packages to write.
	names  map[string][]string
	local  map[string][]*rosidl.Interface
	traits map[*rosidl.Message]traits
}

func (g *generator) add(pkg string) error {
	if g.local[pkg] != nil {
		return nil
	}
	if g.names[pkg] == nil {
		return fmt.Errorf("found no definitions of the package %q%s", pkg, suggest.Hint(pkg, slices.Collect(maps.Keys(g.names))))
	}
	for _, name := range g.names[pkg] {
		declared, err := g.registry.Interface(name)
		if err != nil {
			return err
		}
		g.local[pkg] = append(g.local[pkg], declared)
	}
	return nil
}

// addDependencies repeats until nothing is added, since a package that turns out to be local makes
// the bundled ones that use it unfit too.
func (g *generator) addDependencies() error {
	for known := 0; known != len(g.local); {
		known = len(g.local)
		for _, pkg := range slices.Sorted(maps.Keys(g.local)) {
			for _, used := range nestedIn(g.local[pkg]) {
				if g.isBundled(used) {
					continue
				}
				if err := g.add(packageOf(used)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func nestedIn(interfaces []*rosidl.Interface) (used []*rosidl.Message) {
	for _, declared := range interfaces {
		for _, m := range declared.Messages {
			for _, field := range m.Fields {
				if field.Type.Kind == rosidl.Nested {
					used = append(used, field.Type.Message)
				}
			}
		}
	}
	return used
}

func packageOf(m *rosidl.Message) string {
	pkg, _, _ := rosidl.SplitName(m.Name)
	return pkg
}
