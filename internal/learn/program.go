package learn

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/ament"
	"github.com/shmctl/shmctl/internal/environ"
	"github.com/shmctl/shmctl/internal/roslaunch"
	"github.com/shmctl/shmctl/internal/watch"
	"github.com/shmctl/shmctl/launch"
)

// A program is how a process was started, as far as /proc tells.
type program struct {
	pid  int
	args []string
	// dir, file and env are empty for another user's process.
	dir, file string
	env       environ.List
	// parent is nil above the first process that we can see, and above one that we started.
	parent *program
	// ours says that it descends from this process.
	ours bool
}

// readProgram returns nil for a process that has ended.
func readProgram(pid int) *program {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return nil
	}
	p := &program{pid: pid}
	p.args, _ = process.CmdLine()
	status, err := process.Stat()
	if err != nil || len(p.args) == 0 {
		return nil
	}
	p.dir, _ = process.Cwd()
	p.file, _ = process.Executable()
	p.env, _ = process.Environ()
	if p.ours = status.PPID == os.Getpid(); !p.ours && status.PPID > 0 {
		p.parent = readProgram(status.PPID)
		p.ours = p.parent != nil && p.parent.ours
	}
	if script, isScript := watch.Script(p.args); isScript && p.runnable(script[0]) {
		p.args = script
	}
	return p
}

func (p *program) runnable(name string) bool {
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(p.dir, name)
	}
	_, err := exec.LookPath(name)
	return err == nil
}

func (p *program) sameAs(other *program) bool {
	return p != nil && other != nil && slices.Equal(p.args, other.args) && p.dir == other.dir && p.ours == other.ours
}

// outermost returns the highest ancestor for which is holds, or nil.
func (p *program) outermost(is func(*program) bool) (found *program) {
	for above := p.parent; above != nil; above = above.parent {
		if is(above) {
			found = above
		}
	}
	return found
}

func (p *program) isLaunch() bool { return roslaunch.Is(p.args) }

// isTool reports whether somebody runs it to look at the system, of which it is no part.
func (p *program) isTool() bool {
	if slices.Contains(p.args, "ros2-daemon") {
		return true
	}
	name := filepath.Base(p.args[0])
	if name != "ros2" && name != "shmctl" || len(p.args) < 2 || p.ours || p.outermost((*program).isLaunch) != nil {
		return false
	}
	looks := []string{"topic", "node", "param", "service", "action", "lifecycle", "component", "doctor", "top", "learn"}
	return slices.Contains(looks, p.args[1]) && !slices.Equal(p.args[1:min(3, len(p.args))], []string{"topic", "pub"})
}

const markVariable = "SHMCTL_PROCESS"

// manifestName returns the name under which "shmctl up" started it, or "".
func (p *program) manifestName() string {
	_, name, _ := strings.Cut(p.env.Get(markVariable), "/")
	return name
}

// describe says in entry how to start the program from a manifest in dir, in the environment env. It
// returns false if that cannot be told.
func (p *program) describe(entry *config.Process, dir string, env environ.List) bool {
	args := slices.Clone(p.args)
	switch {
	case p.dir == "":
		return false
	case p.isLaunch():
		args[0] = "ros2"
		if len(args) > 3 && args[2] == "--launch-prefix" && strings.Contains(args[3], launch.PrefixCommand) {
			args = slices.Delete(args, 2, 4) // up adds its own
		}
	case p.runnable(args[0]):
	case p.runnable(p.file):
		args[0] = p.file
	default:
		return false
	}
	entry.Command, entry.Dir = args, relative(dir, p.dir)
	// An installed executable is named by its package, which holds on any machine.
	pkg, name := filepath.Base(filepath.Dir(args[0])), filepath.Base(args[0])
	if installed, err := ament.From(env).Executable(pkg, name); err == nil && installed == args[0] {
		entry.Command, entry.Package, entry.Executable, entry.Args = nil, pkg, name, args[1:]
	}
	// The rest of an environment may hold secrets, and a manifest gets committed.
	for _, key := range watch.DomainVariables {
		if value := p.env.Get(key); value != env.Get(key) {
			if entry.Env == nil {
				entry.Env = map[string]string{}
			}
			entry.Env[key] = value
		}
	}
	return true
}

// relative returns path from dir if it is inside it.
func relative(dir, path string) string {
	if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return path
}
