package workspace

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/shmctl/shmctl/internal/textfile"
	"github.com/shmctl/shmctl/qoscheck/scan"
)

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
