package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config/internal/tomltree"
	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// maxVariables bounds an env table, since every process gets a copy of the top-level one.
const maxVariables = 256

func readProcess(t *table) {
	p := t.system.AddProcess("")
	p.Source = t.source(t.value)
	if v := t.get("name"); t.require("name") {
		p.Name = t.name(v)
		if other := t.processes[p.Name]; other != nil {
			t.fail(v, "process %q is already declared on line %d", p.Name, other.Line)
		}
		t.processes[p.Name] = p
	}
	readProgram(t, p)
	readSupervision(t, p)
	set(t, "shm", &p.Shm, oneOf(t.decoder, ShmAuto, ShmOn, ShmOff))
	set(t, "loans", &p.Loans, t.flag)
	set(t, "segment", &p.Segment, t.segment)
	set(t, "rules", &p.Rules, t.rules)
	t.each("publishes", func(v *value) { t.endpoint(v, p, qos.Writer) })
	t.each("subscribes", func(v *value) { t.endpoint(v, p, qos.Reader) })
	readEntities(t, p)
}

func readProgram(t *table, p *Process) {
	set(t, "command", &p.Command, func(v *value) []string {
		if v.Kind == tomltree.String && !strings.ContainsAny(v.Text, " \t\n") {
			return []string{t.name(v)}
		}
		if v.Kind == tomltree.Array && (len(v.Items) == 0 || v.Items[0].Text == "") {
			t.fail(v, "command needs a program")
		}
		return t.words(v)
	})
	set(t, "package", &p.Package, t.name)
	set(t, "executable", &p.Executable, t.name)
	if p.Package == "" {
		set(t, "launch", &p.Launch, t.path)
	} else {
		set(t, "launch", &p.Launch, t.name)
	}
	set(t, "args", &p.Args, t.words)
	set(t, "node", &p.Node, t.name)
	set(t, "cwd", &p.Dir, t.path)
	set(t, "env", &p.Env, t.environment)
	if p.Env == nil {
		p.Env = t.env
	}

	t.exclusive("command", "executable", "launch")
	t.exclusive("command", "package")
	if t.get("launched_by") != nil {
		t.forbid("is up to the launch file that starts this process", "command", "launch", "args", "cwd", "after", "ready", "restart", "required", "stop_timeout")
		return
	}
	t.forbid("is for a process with launched_by", "node")
	switch {
	case len(p.Command) > 0:
		p.Command, p.Args = append(p.Command, p.Args...), nil
	case p.Executable != "" && p.Package == "":
		t.failWithFix(t.value.Get("executable"), "add package, or use command", "executable needs its package")
	case p.Executable == "" && p.Launch == "" && t.value.Get("command") == nil:
		t.forbid("needs executable or launch", "package", "args")
	}
}

// environment returns the top-level variables with those of v over them.
func (d *decoder) environment(v *value) map[string]string {
	env := map[string]string{}
	maps.Copy(env, d.env)
	if !d.is(v, tomltree.Table) {
		return env
	}
	if len(v.Items) > maxVariables {
		d.fail(v, "env has more than %d variables", maxVariables)
		return env
	}
	for _, variable := range v.Items {
		if variable.Key == "" || strings.ContainsAny(variable.Key, "=\x00") {
			d.fail(variable, "%q is not a variable's name", variable.Key)
		}
		env[variable.Key] = d.word(variable)
	}
	return env
}

func readSupervision(t *table, p *Process) {
	t.get("after") // linkProcesses reads it
	t.nested("ready", func(t *table) {
		set(t, "output", &p.Ready.Output, t.pattern)
		set(t, "topic", &p.Ready.Topic, func(v *value) string { return t.topicName(v, t.topics[v.Text] != nil) })
		set(t, "exited", &p.Ready.Exited, t.flag)
		set(t, "delay", &p.Ready.Delay, t.duration)
		set(t, "timeout", &p.Ready.Timeout, t.duration)
		t.exclusive("output", "topic", "exited")
	})
	when := oneOf(t.decoder, Never, OnFailure, Always)
	if v := t.get("restart"); v != nil && v.Kind != tomltree.Table {
		p.Restart.When = when(v)
	} else if v != nil {
		p.Restart.When = OnFailure
		t.table(v, "restart", func(t *table) {
			set(t, "when", &p.Restart.When, when)
			set(t, "delay", &p.Restart.Delay, t.duration)
			set(t, "max_delay", &p.Restart.MaxDelay, t.duration)
			set(t, "limit", &p.Restart.Limit, t.between(1, maxCount))
		})
	}
	set(t, "required", &p.Required, t.flag)
	set(t, "stop_timeout", &p.StopTimeout, t.duration)
}

func (d *decoder) pattern(v *value) *regexp.Regexp {
	pattern, err := regexp.Compile(d.name(v))
	if err != nil {
		d.fail(v, "%s: %v", v.Key, err)
	}
	return pattern
}

// An entityCount pairs a count in Entities with its key.
type entityCount struct {
	key   string
	count *int
}

// counts leaves out Nodes, whose default depends on the others.
func (e *Entities) counts() []entityCount {
	return []entityCount{
		{"python_nodes", &e.PythonNodes}, {"lifecycle_nodes", &e.LifecycleNodes},
		{"services", &e.Services}, {"clients", &e.Clients},
		{"action_servers", &e.ActionServers}, {"action_clients", &e.ActionClients},
		{"tf_listeners", &e.TFListeners}, {"tf_listener_nodes", &e.TFListenerNodes},
	}
}

func readEntities(t *table, p *Process) {
	for _, entity := range p.Entities.counts() {
		set(t, entity.key, entity.count, t.count)
	}
	set(t, "container", &p.Entities.Container, t.flag)
	set(t, "sim_time", &p.Entities.SimTime, t.flag)
	p.Entities.Nodes = p.defaultNodes()
	set(t, "nodes", &p.Entities.Nodes, t.count)
}

// defaultNodes assumes one rclcpp node unless the process is known to be something else.
func (p *Process) defaultNodes() int {
	otherKinds := p.Entities.PythonNodes > 0 || p.Entities.LifecycleNodes > 0 || p.Entities.Container
	onlyPlain := len(p.Endpoints) > 0 && !slices.ContainsFunc(p.Endpoints, func(e *Endpoint) bool { return !e.Topic.Plain })
	return countIf(!otherKinds && !onlyPlain, 1)
}

// linkProcesses resolves the keys that name other processes, which may stand later in the file.
func (d *decoder) linkProcesses() {
	for _, p := range d.system.Processes {
		if v := p.value.Get("launched_by"); v != nil {
			d.linkLauncher(p, v)
		}
		if v := p.value.Get("after"); v != nil {
			for _, name := range elements(v) {
				if other := d.startedProcess(name); other != nil {
					p.After = append(p.After, other)
				}
			}
		}
	}
	finished := map[*Process]bool{}
	for _, p := range d.system.Processes {
		d.findCycle([]*Process{p}, finished)
	}
}

// linkLauncher gives p what it inherits from its launch file's process, unless it says otherwise.
func (d *decoder) linkLauncher(p *Process, v *value) {
	if p.LaunchedBy = d.startedProcess(v); p.LaunchedBy == nil {
		return
	}
	if p.value.Get("shm") == nil {
		p.Shm = p.LaunchedBy.Shm
	}
	if p.value.Get("segment") == nil {
		p.Segment = p.LaunchedBy.Segment
	}
}

func (d *decoder) startedProcess(v *value) *Process {
	p := d.processes[d.name(v)]
	switch {
	case p == nil:
		d.unknown(v, "process", v.Text, func() []string { return slices.Sorted(maps.Keys(d.processes)) }, "")
	case !p.Startable() || p.value.Get("launched_by") != nil:
		d.fail(v, "%s must name a process with its own command, executable or launch, and %q has none", v.Key, p.Name)
	default:
		return p
	}
	return nil
}

// findCycle searches depth first from the end of path. In finished, false marks a process on the path.
func (d *decoder) findCycle(path []*Process, finished map[*Process]bool) {
	p := path[len(path)-1]
	done, seen := finished[p]
	if done || d.givenUp() {
		return
	}
	if seen {
		var names []string
		for _, member := range path[slices.Index(path, p):] {
			names = append(names, member.Name)
		}
		d.fail(p.value.Get("after"), "these processes wait for each other: %s", strings.Join(names, " after "))
		return
	}
	finished[p] = false
	for _, next := range p.After {
		d.findCycle(append(path, next), finished)
	}
	finished[p] = true
}
