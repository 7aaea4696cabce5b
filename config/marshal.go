package config

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/terminal"
)

// Marshal returns a manifest with the system's topics and processes under a comment, and the settings
// that a command's flags can give. It writes what can be observed of a system:
// sizes, QoS, programs, nodes and endpoints. Defaults are
// left out, and paths are written as they are.
func Marshal(header string, system *System) []byte {
	var w writer
	w.comment(header)
	w.key("version", "1")
	w.list("interfaces", system.Interfaces)
	defaults := New()
	if system.Daemon != defaults.Daemon {
		w.text("roudi.daemon", string(system.Daemon))
	}
	if system.Cyclone.Version != defaults.Cyclone.Version {
		w.text("cyclone.version", system.Cyclone.Version)
	}
	w.text("cyclone.base", system.Cyclone.Base)
	w.text("cyclone.interface", system.Cyclone.Interface)
	w.size("plan.budget", system.Plan.Budget)
	w.Write(MarshalEntries(system.Topics, system.Processes))
	return w.Bytes()
}

// MarshalEntries returns topics and processes as text that can be appended to any manifest.
func MarshalEntries(topics []*Topic, processes []*Process) []byte {
	var w writer
	for _, topic := range topics {
		w.topic(topic)
	}
	for _, process := range processes {
		w.process(process)
	}
	return w.Bytes()
}

type writer struct{ bytes.Buffer }

func (w *writer) topic(t *Topic) {
	w.open("topic", t.Comment)
	w.text("name", t.Name)
	if t.Plain {
		w.text("transport", "iceoryx")
	}
	w.text("type", t.Type)
	var bounds []string
	for _, path := range slices.Sorted(maps.Keys(t.Bounds)) {
		bounds = append(bounds, fmt.Sprintf("%s = %d", quoteKey(path), t.Bounds[path]))
	}
	w.key("bounds", inline(bounds))
	w.size("min_size", t.MinSize)
	w.size("max_size", t.MaxSize)
	w.number("user_header", int(t.UserHeader), 0)
	w.number("alignment", int(t.Alignment), 0)
	w.flag("zero_copy", t.ZeroCopy)
	w.key("qos", inline(qosKeys(t.QoS, defaultQoS(t.Plain))))
	w.number("loans", t.Loans, 1)
	w.number("held", t.Held, 1)
	w.number("publishers", t.OtherPublishers, countIf(len(t.Publishers) == 0, 1))
	w.number("subscriptions", t.OtherSubscriptions, countIf(len(t.Subscriptions) == 0, 1))
}

func (w *writer) process(p *Process) {
	w.open("process", p.Comment)
	w.text("name", p.Name)
	if p.LaunchedBy != nil {
		w.text("launched_by", p.LaunchedBy.Name)
	}
	w.text("node", p.Node)
	w.list("command", p.Command)
	w.text("package", p.Package)
	w.text("executable", p.Executable)
	w.text("launch", p.Launch)
	w.list("args", p.Args)
	if p.Dir != "." {
		w.text("cwd", p.Dir)
	}
	var env []string
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		env = append(env, quoteKey(name)+" = "+quote(p.Env[name]))
	}
	w.key("env", inline(env))
	if p.Shm != ShmAuto {
		w.text("shm", string(p.Shm))
	}
	w.flag("loans", p.Loans)
	w.flag("required", p.Required)
	w.number("nodes", p.Entities.Nodes, p.defaultNodes())
	for _, entity := range p.Entities.counts() {
		w.number(entity.key, *entity.count, 0)
	}
	w.flag("container", p.Entities.Container)
	w.flag("sim_time", p.Entities.SimTime)
	w.endpoints("publishes", p, qos.Writer)
	w.endpoints("subscribes", p, qos.Reader)
}

func (w *writer) endpoints(key string, p *Process, role qos.Role) {
	var items []string
	for _, e := range p.Endpoints {
		if e.Role != role {
			continue
		}
		keys := []string{"topic = " + quote(e.Topic.Name)}
		if changes := qosKeys(e.QoS, e.Topic.QoS); len(changes) > 0 {
			keys = append(keys, "qos = "+inline(changes))
		}
		if e.Held != e.Topic.held(role) {
			keys = append(keys, fmt.Sprintf("%s = %d", heldKey(role), e.Held))
		}
		if len(keys) == 1 {
			items = append(items, quote(e.Topic.Name))
		} else {
			items = append(items, inline(keys))
		}
	}
	w.array(key, items)
}

// qosKeys returns the keys that turn base into profile.
func qosKeys(profile, base qos.Profile) []string {
	var keys []string
	add := func(changed bool, key, value string) {
		if changed {
			keys = append(keys, key+" = "+value)
		}
	}
	period := func(d time.Duration) string {
		if d == 0 {
			return `"infinite"`
		}
		return quote(d.String())
	}
	// A depth alone would also mean keep_last.
	add(profile.History != base.History || profile.History == qos.KeepAll && profile.Depth != base.Depth, "history", quote(profile.History.String()))
	add(profile.Depth != base.Depth, "depth", fmt.Sprint(profile.Depth))
	add(profile.Reliability != base.Reliability, "reliability", quote(profile.Reliability.String()))
	add(profile.Durability != base.Durability, "durability", quote(profile.Durability.String()))
	add(profile.Liveliness != base.Liveliness, "liveliness", quote(profile.Liveliness.String()))
	add(profile.Deadline != base.Deadline, "deadline", period(profile.Deadline))
	add(profile.Lifespan != base.Lifespan, "lifespan", period(profile.Lifespan))
	add(profile.Lease != base.Lease, "lease", period(profile.Lease))
	add(profile.IgnoreLocal != base.IgnoreLocal, "ignore_local", fmt.Sprint(profile.IgnoreLocal))
	return keys
}

func (w *writer) open(table, comment string) {
	w.WriteByte('\n')
	w.comment(comment)
	fmt.Fprintf(w, "[[%s]]\n", table)
}

func (w *writer) comment(text string) {
	for line := range strings.Lines(text) {
		fmt.Fprintln(w, strings.TrimSpace("# "+terminal.Text(strings.TrimSuffix(line, "\n"))))
	}
}

// key writes nothing for an empty value.
func (w *writer) key(key, value string) {
	if value != "" {
		fmt.Fprintf(w, "%s = %s\n", key, value)
	}
}

func (w *writer) text(key, text string) {
	if text != "" {
		w.key(key, quote(text))
	}
}

func (w *writer) flag(key string, on bool) {
	if on {
		w.key(key, "true")
	}
}

func (w *writer) number(key string, n, fallback int) {
	if n != fallback {
		w.key(key, fmt.Sprint(n))
	}
}

func (w *writer) size(key string, bytes uint64) {
	switch {
	case bytes == 0:
	case bytes%(1<<20) == 0:
		w.text(key, fmt.Sprintf("%d MiB", bytes>>20))
	case bytes%(1<<10) == 0:
		w.text(key, fmt.Sprintf("%d KiB", bytes>>10))
	default:
		w.key(key, fmt.Sprint(bytes))
	}
}

func (w *writer) list(key string, texts []string) {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = quote(text)
	}
	w.array(key, items)
}

// array puts items on lines of their own once they are too long for one.
func (w *writer) array(key string, items []string) {
	const width = 80
	if line := strings.Join(items, ", "); len(line) > width {
		w.key(key, "[\n  "+strings.Join(items, ",\n  ")+",\n]")
	} else if line != "" {
		w.key(key, "["+line+"]")
	}
}

func inline(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return "{ " + strings.Join(keys, ", ") + " }"
}

// quote replaces bytes that are not UTF-8, since TOML has no way to write them.
func quote(text string) string {
	quoted, _ := toml.Marshal(strings.ToValidUTF8(text, "\uFFFD")) // a string always encodes
	return string(quoted)
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func quoteKey(key string) string {
	if bareKey.MatchString(key) {
		return key
	}
	return quote(key)
}
