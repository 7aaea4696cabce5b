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
	if containers := p.NodesWith(OfContainer); len(containers) == 1 {
		return strings.TrimPrefix(containers[0], "/")
	}
	if nodes := p.Nodes(); len(nodes) == 1 {
		return strings.TrimPrefix(nodes[0], "/")
	}
	if !p.Cyclone || !p.Visible {
		return cmp.Or(p.Program, p.Runtime, p.Host, "unknown")
	}
	key := program{p.Pid, p.Runtime}
	name, known := b.past.programs[key]
	if !known {
		if process, err := procfs.NewProc(p.Pid); err == nil {
			args, _ := process.CmdLine() // empty if it has just ended
			name = ProgramName(args)
		}
	}
	b.next.programs[key] = name
	return cmp.Or(name, p.Program, p.Runtime, "unknown")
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
