package watch

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/prometheus/procfs"
)

// A program is a process of the operating system that is a client under one name.
type program struct {
	pid     int
	runtime string
}

// nameOf prefers a node's name, since a launch file often runs one executable many times.
func (b *builder) nameOf(p *Party) string {
	name := p.MainNode()
	if p.Host != "" {
		return cmp.Or(name, p.Program, "unknown") + "@" + p.Host
	}
	if name != "" || !p.Cyclone || !p.Visible {
		return cmp.Or(name, p.Program, p.Runtime, "unknown")
	}
	key := program{p.Pid, p.Runtime}
	name, known := b.past.programs[key]
	if !known {
		name = ProgramName(commandLine(p.Pid))
	}
	b.next.programs[key] = name
	return cmp.Or(name, p.Program, p.Runtime, "unknown")
}

// MainNode returns the node that the party is known by, without its first slash, or "".
func (p *Party) MainNode() string {
	for _, nodes := range [][]string{p.NodesWith(OfContainer), p.NodesWith(OfNode), p.AnnouncedNodes} {
		if len(nodes) == 1 {
			return strings.TrimPrefix(nodes[0], "/")
		}
	}
	return ""
}

// commandLine is empty for a process that has ended.
func commandLine(pid int) []string {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return nil
	}
	args, _ := process.CmdLine()
	return args
}

// runsProgram tells whether a pid that discovery names means that process in our namespace too.
func runsProgram(pid int, name string) bool {
	args := commandLine(pid)
	return len(args) > 0 && filepath.Base(args[0]) == filepath.Base(name)
}

var python = regexp.MustCompile(`^python[0-9.]*$`)

// Script returns a command line without the Python interpreter that the kernel put before a script.
func Script(args []string) (script []string, ok bool) {
	if len(args) > 1 && python.MatchString(filepath.Base(args[0])) && !strings.HasPrefix(args[1], "-") {
		return args[1:], true
	}
	return args, false
}

// ProgramName returns the name of the program or script on a command line.
func ProgramName(args []string) string {
	if args, _ = Script(args); len(args) == 0 {
		return ""
	}
	return filepath.Base(args[0])
}
