package learn

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/roslaunch"
)

var notInNames = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

// addEntry makes name one that suits a label and a log file, and that no other entry has.
func (m *model) addEntry(name string, from *program) *config.Process {
	entry := m.AddProcess(unique(cmp.Or(strings.Trim(notInNames.ReplaceAllString(name, "_"), "_."), "process"), m.names))
	entry.Entities, m.programs[entry] = config.Entities{}, from
	return entry
}

func unique(name string, taken map[string]bool) string {
	chosen := name
	for n := 2; taken[chosen]; n++ {
		chosen = fmt.Sprint(name, "-", n)
	}
	taken[chosen] = true
	return chosen
}

// addProcesses gives each process an entry, in such a way that up starts each exactly once.
func (m *model) addProcesses(processes []*process) map[*process]*config.Process {
	observed := map[int]*process{}
	for _, p := range processes {
		if p.program != nil {
			observed[p.program.pid] = p
		}
	}
	var roots []*program
	families := map[int][]*process{}
	entries := map[*process]*config.Process{}
	for _, p := range processes {
		if p.program == nil {
			entries[p] = m.addEntry(p.String(), nil)
			m.remark(entries[p], "how it is started, as /proc does not show it; up will not start it")
			continue
		}
		root := m.rootOf(p.program, observed)
		if families[root.pid] == nil {
			roots = append(roots, root)
		}
		families[root.pid] = append(families[root.pid], p)
	}
	for _, root := range roots {
		m.addFamily(root, families[root.pid], entries)
	}
	return entries
}

// rootOf returns the program whose start brings p with it. Pid 0 stands for Command.
func (m *model) rootOf(p *program, observed map[int]*process) *program {
	if p.ours && m.Command != nil {
		dir, _ := os.Getwd() // without it the command would not have started
		return &program{args: m.Command, dir: dir, env: m.Env, ours: true}
	}
	// up marks all that descends from one of its processes. We may be among them, in a shell that it runs.
	mark := p.env.Get(markVariable)
	marked := mark != "" && mark != m.Env.Get(markVariable)
	return cmp.Or(p.outermost(func(above *program) bool {
		return above.isLaunch() || observed[above.pid] != nil || marked && above.env.Get(markVariable) == mark
	}), p)
}

func (m *model) addFamily(root *program, members []*process, entries map[*process]*config.Process) {
	isRoot := func(p *program) bool { return p != nil && (p.pid == root.pid || root.pid == 0 && p.parent == nil) }
	head := slices.IndexFunc(members, func(p *process) bool { return isRoot(p.program) })
	if len(members) == 1 && !root.isLaunch() {
		head = 0 // such as the node behind "ros2 run"
	}
	name := filepath.Base(root.args[0])
	if root.isLaunch() {
		name = launchName(root.args)
	} else if head >= 0 {
		name = members[head].String()
	}
	if root.pid != 0 && root.env.Get(markVariable) != m.Env.Get(markVariable) {
		name = cmp.Or(root.manifestName(), name)
	}
	starter := m.addEntry(name, root)
	if !root.describe(starter, m.dir, m.Env) {
		m.remark(starter, "how it is started, as it is another user's or its program is gone; up will not start it")
	}
	configurable := takesPrefix(starter)
	matched := map[roslaunch.Pattern]bool{}
	for i, p := range members {
		if i == head {
			entries[p] = starter
			continue
		}
		entry := m.addEntry(p.String(), p.program)
		entries[p], m.starters[entry] = entry, starter
		pattern := patternOf(p.program)
		if configurable && isRoot(p.program.parent) && !matched[pattern] {
			entry.LaunchedBy, entry.Node, entry.Executable, matched[pattern] = starter, pattern.Node, pattern.Executable, true
		} else {
			entry.Comment = "Started by " + starter.Name + "."
		}
	}
}

func patternOf(p *program) roslaunch.Pattern {
	identity := roslaunch.Identify(p.args)
	if identity.Node != "" {
		return roslaunch.Pattern{Node: identity.Node}
	}
	return roslaunch.Pattern{Executable: identity.Executable}
}

var launchFile = regexp.MustCompile(`([._]launch)?\.(py|xml|yaml|yml|launch)$`)

func launchName(args []string) string {
	for _, arg := range args {
		if launchFile.MatchString(arg) && !strings.Contains(arg, ":=") {
			return launchFile.ReplaceAllString(filepath.Base(arg), "")
		}
	}
	return "launch"
}

// takesPrefix reports whether up can give settings to the processes that an entry launches.
func takesPrefix(entry *config.Process) bool {
	args := entry.Command
	if entry.Launch != "" {
		args = append([]string{"ros2", "launch"}, entry.Args...)
	}
	if !roslaunch.Is(args) {
		return false
	}
	_, err := roslaunch.WithPrefix(args, nil)
	return err == nil
}
