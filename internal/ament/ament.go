// Package ament finds ROS 2 packages and their files through the ament index.
package ament

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/environ"
	"github.com/shmctl/shmctl/internal/suggest"
)

const packageIndex = "share/ament_index/resource_index/packages"

// An Index is a list of install prefixes. An earlier one overlays those after it.
type Index []string

// From returns the index that env's AMENT_PREFIX_PATH names.
func From(env environ.List) Index {
	return slices.DeleteFunc(filepath.SplitList(env.Get("AMENT_PREFIX_PATH")), func(prefix string) bool { return prefix == "" })
}

// Prefix returns where a package is installed.
func (index Index) Prefix(name string) (string, error) {
	if len(index) == 0 {
		return "", fmt.Errorf("cannot find package %q, as AMENT_PREFIX_PATH is not set; source your workspace's setup.bash", name)
	}
	var known []string
	for _, prefix := range index {
		entries, _ := os.ReadDir(filepath.Join(prefix, packageIndex)) // a prefix need not have one
		for _, entry := range entries {
			if entry.Name() == name {
				return filepath.Abs(prefix)
			}
			known = append(known, entry.Name())
		}
	}
	return "", fmt.Errorf("package %q is not in AMENT_PREFIX_PATH (is it built, and its workspace sourced?)%s", name, suggest.Hint(name, known))
}

// Executable returns the program that "ros2 run" would start.
func (index Index) Executable(pkg, name string) (string, error) {
	return index.find(pkg, "lib", "executable", name, unix.X_OK)
}

// LaunchFile returns the file that "ros2 launch" would read.
func (index Index) LaunchFile(pkg, name string) (string, error) {
	return index.find(pkg, "share", "launch file", name, unix.R_OK)
}

func (index Index) find(pkg, folder, what, name string, access uint32) (string, error) {
	prefix, err := index.Prefix(pkg)
	if err != nil {
		return "", err
	}
	root := filepath.Join(prefix, folder, pkg)
	var matches, others []string
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // what cannot be read is not found
		case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir():
		case entry.Name() == name:
			matches = append(matches, filepath.Join(root, path))
		default:
			others = append(others, entry.Name())
		}
		return nil
	})
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("package %q has no %s %q in %s%s", pkg, what, name, root, suggest.Hint(name, others))
	case 1:
		if err := unix.Access(matches[0], access); err != nil {
			return "", fmt.Errorf("cannot use %s as the %s: %w", matches[0], what, err)
		}
		return matches[0], nil
	}
	return "", fmt.Errorf("package %q has more than one %s %q: %s", pkg, what, name, strings.Join(matches, ", "))
}
