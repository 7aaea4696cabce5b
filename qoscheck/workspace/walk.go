package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/scan"
)

var (
	skippedFolders = []string{"build", "install", "log", "node_modules", "__pycache__"}
	// skipMarkers are the files that keep colcon out of a folder, and that of a Python environment.
	skipMarkers = []string{"COLCON_IGNORE", "AMENT_IGNORE", "CATKIN_IGNORE", "pyvenv.cfg"}
)

// A walker sorts the files below some paths by what reads them.
type walker struct {
	code      []scan.File
	manifests []string
	configs   []*configFile
	// interfaces holds the folders of the packages that define messages.
	interfaces []string
	findings   []finding.Finding

	// met counts the files that can be checked, each time that one is met.
	met int
	// folders holds how many of them each visited folder has below it.
	folders map[identity]int
	// named holds the files that were taken one by one.
	named    map[identity]bool
	packages map[string]*scan.Package
	// links wait until the real folders are done, so that a file keeps its real path.
	links []link
}

type identity struct{ device, inode uint64 }

func identityOf(info fs.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{stat.Dev, stat.Ino}
}

type link struct {
	path   string
	around scan.File
}

func newWalker() *walker {
	return &walker{folders: map[identity]int{}, named: map[identity]bool{}, packages: map[string]*scan.Package{}}
}

func (w *walker) warn(path string, err error) {
	w.findings = append(w.findings, scan.Unreadable(path, err))
}

// roots walks paths that the user named, and returns an error finding for each that has nothing to check.
func (w *walker) roots(paths []string) []finding.Finding {
	var empty []finding.Finding
	// Folders go first, since a file in one of them is then known already.
	for _, folders := range []bool{true, false} {
		for _, path := range paths {
			info, err := os.Stat(path)
			if (err == nil && info.IsDir()) != folders {
				continue
			}
			before := w.met
			if err == nil {
				err = w.root(filepath.Clean(path), info)
			}
			if err == nil && w.met == before {
				err = errors.New("it has no manifest, no C++ or Python source, no qos_overrides and no configuration of Cyclone DDS or RouDi")
			}
			if cause, hasPath := errors.AsType[*fs.PathError](err); hasPath {
				err = cause.Err
			}
			if err != nil {
				empty = append(empty, finding.Finding{
					Rule: qoscheck.RuleNothingToCheck, Severity: finding.Error, Position: finding.Position{File: path}, Message: "nothing to check: " + err.Error(),
				})
			}
		}
	}
	return empty
}

func (w *walker) root(path string, info fs.FileInfo) error {
	around := w.surroundings(path)
	if !info.IsDir() {
		around.Partial = true
		return w.namedFile(path, info, around)
	}
	err := w.folder(path, around, true)
	for len(w.links) > 0 {
		next := w.links[0]
		w.links = w.links[1:]
		w.follow(next)
	}
	return err
}

func (w *walker) folder(path string, around scan.File, named bool) error {
	folder, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	info, err := folder.Stat()
	if err != nil {
		return errors.Join(err, folder.Close())
	}
	if below, visited := w.folders[identityOf(info)]; visited {
		w.met += below
		return folder.Close()
	}
	entries, err := folder.ReadDir(-1)
	if err = errors.Join(err, folder.Close()); err != nil {
		return err
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return slices.Contains(names, entry.Name()) })
	}
	if !named && has(skipMarkers...) {
		return nil
	}
	if has("package.xml") {
		around.Package = w.packageAt(path)
		around.Test = around.Test && !named || isTestPackage(around.Package.Name)
	}
	if has("msg") {
		w.interfaces = append(w.interfaces, path)
	}
	before := w.met
	w.folders[identityOf(info)] = 0
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			w.entry(filepath.Join(path, entry.Name()), entry.Type(), around)
		}
	}
	w.folders[identityOf(info)] = w.met - before
	return nil
}

func (w *walker) entry(path string, mode fs.FileMode, around scan.File) {
	switch name := filepath.Base(path); {
	case mode.IsRegular():
		w.file(path, around, false)
	case slices.Contains(skippedFolders, name):
	case mode&fs.ModeSymlink != 0:
		w.links = append(w.links, link{path, around})
	case mode.IsDir():
		around.Test = around.Test || isTestFolder(name)
		if err := w.folder(path, around, false); err != nil {
			w.warn(path, err)
		}
	case scan.Handles(path):
		w.warn(path, errNotRegular)
	}
}

var errNotRegular = errors.New("it is not a regular file")

func (w *walker) follow(l link) {
	info, err := os.Stat(l.path)
	if err != nil {
		if scan.Handles(l.path) || filepath.Ext(l.path) == "" || errors.Is(err, syscall.ELOOP) {
			w.warn(l.path, err)
		}
		return
	}
	target, home := realPath(l.path), realPath(filepath.Dir(l.path))
	if info.IsDir() && contains(target, home) {
		w.warn(l.path, errors.New("it is a symbolic link to a folder that it is in"))
	} else if info.IsDir() || !w.taken(l.path, info) {
		w.entry(l.path, info.Mode(), l.around)
	}
}

func realPath(path string) string {
	full, _ := filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(full); err == nil {
		return resolved
	}
	return full
}

// contains reports whether path is folder or lies below it. Both are absolute.
func contains(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// taken reports whether a file has been met under this or another name, and notes that it now has.
func (w *walker) taken(path string, info fs.FileInfo) bool {
	known := w.named[identityOf(info)]
	w.named[identityOf(info)] = true
	if folder, err := os.Stat(filepath.Dir(realPath(path))); err == nil {
		_, visited := w.folders[identityOf(folder)]
		return known || visited
	}
	return known
}
