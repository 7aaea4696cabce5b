package workspace

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/validate"
	"github.com/shmctl/shmctl/qoscheck/scan"
)

// scriptFolders are where Python programs without an extension are kept.
var scriptFolders = []string{"scripts", "nodes", "bin"}

// A configFile is a configuration of Cyclone DDS or RouDi.
type configFile struct {
	path string
	// named says that the user gave its path.
	named, test bool
	validate.Report
}

func (w *walker) namedFile(path string, info fs.FileInfo, around scan.File) error {
	if !info.Mode().IsRegular() {
		return errNotRegular
	}
	if err := unix.Access(path, unix.R_OK); err != nil {
		return err
	}
	if scan.Handles(path) && w.taken(path, info) {
		if !scan.IsParameters(path) {
			w.met++
		}
		return nil
	}
	w.file(path, around, true)
	return nil
}

// file hands a file to whatever reads its kind.
func (w *walker) file(path string, around scan.File, named bool) {
	around.Path = path
	name, extension := filepath.Base(path), strings.ToLower(filepath.Ext(path))
	isConfig := (extension == ".xml" && name != "package.xml" || extension == ".toml") && validate.Recognise(path, head(path))
	switch {
	case scan.Handles(path), extension == "" && (named || slices.Contains(scriptFolders, filepath.Base(filepath.Dir(path)))) && isPython(head(path)):
		w.code = append(w.code, around)
		if scan.IsParameters(path) {
			return // It counts only if it turns out to have qos_overrides.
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
