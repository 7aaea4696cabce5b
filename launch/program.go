package launch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/ament"
	"github.com/shmctl/shmctl/internal/environ"
)

// ownName, as a process's program, means the shmctl that is running, wherever it is installed.
const ownName = "shmctl"

// A program is a file to execute and its arguments, its own name first.
type program struct {
	path string
	args []string
}

// resolve finds what a process runs, in the process's own environment and folder.
func resolve(p *config.Process, env environ.List) (program, error) {
	if info, err := os.Stat(p.Dir); err != nil || !info.IsDir() {
		return program{}, fmt.Errorf("its working folder %s does not exist", p.Dir)
	}
	args, err := commandOf(p, ament.From(env))
	if err != nil {
		return program{}, err
	}
	return find(args, env, p.Dir)
}

func commandOf(p *config.Process, index ament.Index) (args []string, err error) {
	var file string
	switch {
	case len(p.Command) > 0:
		return p.Command, nil
	case p.Launch == "":
		file, err = index.Executable(p.Package, p.Executable)
		return append([]string{file}, p.Args...), err
	case p.Package != "":
		file, err = index.LaunchFile(p.Package, p.Launch)
	default:
		if _, err = os.Stat(p.Launch); err == nil {
			file, err = filepath.Abs(p.Launch)
		}
	}
	return append([]string{"ros2", "launch", file}, p.Args...), err
}

// find searches as a shell would, but with env's PATH and from dir, which os/exec cannot.
func find(args []string, env environ.List, dir string) (program, error) {
	name := args[0]
	if name == ownName {
		self, err := os.Executable()
		return program{self, args}, err
	}
	if strings.Contains(name, "/") {
		path := from(dir, name)
		return program{path, args}, cmp.Or(runnable(path), checkInterpreter(path, dir))
	}
	for _, folder := range filepath.SplitList(cmp.Or(env.Get("PATH"), "/usr/local/bin:/usr/bin:/bin")) {
		if path := from(dir, filepath.Join(folder, name)); runnable(path) == nil {
			return program{path, args}, checkInterpreter(path, dir)
		}
	}
	hint := ""
	switch {
	case name == "ros2":
		hint = "; source your ROS 2 installation's setup.bash"
	case strings.ContainsAny(name, " \t"):
		hint = "; no shell reads a command, so give each argument by itself"
	case runnable(from(dir, name)) == nil:
		hint = fmt.Sprintf("; write ./%s for the one in %s", name, from(dir, "."))
	}
	return program{}, fmt.Errorf("%q is not in PATH%s", name, hint)
}

// from returns the absolute form of a path that starts from dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	absolute, _ := filepath.Abs(filepath.Join(dir, path)) // without a working folder nothing is found
	return absolute
}

func runnable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist", path)
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder", path)
	case unix.Access(path, unix.X_OK) != nil:
		return fmt.Errorf("%s is not executable; chmod +x it", path)
	}
	return nil
}

// checkInterpreter names the faults of a script that the kernel would blame on the script's own path.
func checkInterpreter(path, dir string) error {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil // a program need not be readable
	}
	defer file.Close()
	const longestLine = 256
	head := make([]byte, longestLine)
	n, _ := file.Read(head)
	line, _, _ := strings.Cut(string(head[:n]), "\n")
	rest, script := strings.CutPrefix(line, "#!")
	switch words := strings.Fields(rest); {
	case strings.HasPrefix(line, "\ufeff#!"):
		return fmt.Errorf("%s has a byte order mark before its #! line; save it without one", path)
	case script && strings.HasSuffix(line, "\r"):
		return fmt.Errorf("%s has Windows line ends, which break its #! line; convert it with dos2unix", path)
	case script && len(words) > 0:
		if err := runnable(from(dir, words[0])); err != nil {
			return fmt.Errorf("the interpreter of %s: %w", path, err)
		}
	}
	return nil
}

// become replaces this process with the program.
func (p program) become(env environ.List) error {
	return fmt.Errorf("run %s: %w", p.path, unix.Exec(p.path, p.args, env))
}
