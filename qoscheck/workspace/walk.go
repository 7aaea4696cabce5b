package workspace

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/validate"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/textfile"
	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/scan"
)

var (
	skippedFolders = []string{"build", "install", "log", "node_modules", "__pycache__"}
	// skipMarkers are the files that keep colcon out of a folder, and that of a Python environment.
	skipMarkers = []string{"COLCON_IGNORE", "AMENT_IGNORE", "CATKIN_IGNORE", "pyvenv.cfg"}
	// scriptFolders are where Python programs without an extension are kept.
	scriptFolders = []string{"scripts", "nodes", "bin"}
)

// A configFile is a configuration of Cyclone DDS or RouDi.
type configFile struct {
	path string
	// named says that the user gave its path.
	named, test bool
	validate.Report
}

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
				err = errors.New("it has no manifest, no C++ or Python source, and no configuration of Cyclone DDS or RouDi")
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

// surroundings looks above a path for the package that it is a part of.
func (w *walker) surroundings(path string) scan.File {
	var around scan.File
	full, err := filepath.Abs(path)
	for folder := path; err == nil && full != filepath.Dir(full); {
		around.Test = around.Test || isTestFolder(filepath.Base(full))
		full, folder = filepath.Dir(full), filepath.Join(folder, "..")
		if _, err := os.Stat(filepath.Join(folder, "package.xml")); err == nil {
			around.Package, around.Partial = w.packageAt(folder), true
			around.Test = around.Test || isTestPackage(around.Package.Name)
			return around
		}
	}
	return scan.File{}
}

var packageName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<name>\s*(\w+)\s*</name>`) })

func (w *walker) packageAt(folder string) *scan.Package {
	if w.packages[folder] == nil {
		p := &scan.Package{Name: filepath.Base(folder), Dir: folder}
		text, _ := textfile.Decode(head(filepath.Join(folder, "package.xml")))
		if match := packageName().FindSubmatch(text); match != nil {
			p.Name = string(match[1])
		}
		w.packages[folder] = p
	}
	return w.packages[folder]
}

func isTestFolder(name string) bool { return name == "test" || name == "tests" }

func isTestPackage(name string) bool {
	return strings.HasSuffix(name, "_tests") || strings.HasSuffix(name, "_testing") || strings.HasSuffix(name, "_test_utils")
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

func (w *walker) namedFile(path string, info fs.FileInfo, around scan.File) error {
	if !info.Mode().IsRegular() {
		return errNotRegular
	}
	if err := unix.Access(path, unix.R_OK); err != nil {
		return err
	}
	if scan.Handles(path) && w.taken(path, info) {
		w.met++
		return nil
	}
	w.file(path, around, true)
	return nil
}

func (w *walker) file(path string, around scan.File, named bool) {
	around.Path = path
	name, extension := filepath.Base(path), strings.ToLower(filepath.Ext(path))
	isConfig := (extension == ".xml" && name != "package.xml" || extension == ".toml") && validate.Recognise(path, head(path))
	switch {
	case scan.Handles(path), extension == "" && (named || slices.Contains(scriptFolders, filepath.Base(filepath.Dir(path)))) && isPython(head(path)):
		w.code = append(w.code, around)
		if scan.IsParameters(path) && !named {
			return // Most are not ROS's, so they are no sign of a workspace.
		}
	case name == config.DefaultPath, strings.HasSuffix(name, "."+config.DefaultPath), named && extension == ".toml" && !isConfig && !strings.Contains(name, "roudi"):
		if !slices.ContainsFunc(w.manifests, func(known string) bool { return realPath(known) == realPath(path) }) {
			w.manifests = append(w.manifests, path)
		}
	case isConfig, named && (extension == ".toml" || extension == ".xml" && strings.Contains(strings.ToLower(name), "cyclone")):
		w.config(path, named, around.Test)
	default:
		return
	}
	w.met++
}

func (w *walker) config(path string, named, test bool) {
	i := slices.IndexFunc(w.configs, func(known *configFile) bool { return realPath(known.path) == realPath(path) })
	if i < 0 {
		i, w.configs = len(w.configs), append(w.configs, &configFile{path: path, test: test, Report: validate.File(path, validate.Options{})})
	}
	w.configs[i].named = w.configs[i].named || named
}

// head returns the start of a file, which is enough to tell what it is.
func head(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	buffer := make([]byte, 8<<10)
	n, _ := io.ReadFull(file, buffer)
	return buffer[:n]
}

func isPython(start []byte) bool {
	line, _, _ := bytes.Cut(start, []byte("\n"))
	return bytes.HasPrefix(line, []byte("#!")) && bytes.Contains(line, []byte("python"))
}
