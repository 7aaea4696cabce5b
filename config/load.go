package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config/internal/tomltree"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/textfile"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// Limits of a manifest.
const (
	// MaxFileSize is about ten times a manifest of 10,000 topics.
	MaxFileSize = 16 << 20
	// maxCount bounds every count of nodes, endpoints, tools and chunks.
	maxCount = 1_000_000

	maxBytes = 1 << 40
)

// Load reads the manifest at path, or the shm.toml in that folder. For a file that is not a valid
// manifest the error is an [*Error].
func Load(path string) (*System, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, DefaultPath)
	}
	text, err := textfile.Read(path, MaxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; 'shmctl init' writes a manifest to start from", err)
	}
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse is Load for UTF-8 text in memory. The path names it, and anchors its relative paths.
func Parse(path string, text []byte) (*System, error) {
	system := New()
	system.File, system.Dir, system.text = path, filepath.Dir(path), text
	d := decoder{system: system, topics: map[string]*Topic{}, processes: map[string]*Process{}}
	root, err := tomltree.Parse(text)
	if syntax, ok := errors.AsType[*tomltree.Error](err); ok {
		d.failWithFix(&value{Place: syntax.Place}, syntax.Fix, "not valid TOML: %s", syntax.Message)
	} else {
		system.Source = d.source(root)
		d.table(root, "a manifest", readSystem)
	}
	if len(d.findings) > 0 {
		finding.Sort(d.findings)
		system.Quote(d.findings)
		return nil, &Error{d.findings}
	}
	return system, nil
}

// readSystem reads each section after those it refers to, wherever it stands in the file.
func readSystem(t *table) {
	s := t.system
	if v := t.get("version"); v != nil && v.Text != "1" {
		t.fail(v, "this shmctl reads manifests of version 1, not %s", describe(v))
	}
	set(t, "interfaces", &s.Interfaces, t.paths)
	set(t, "env", &t.env, t.environment)
	t.nested("roudi", func(t *table) {
		set(t, "daemon", &s.Daemon, oneOf(t.decoder, OurDaemon, StockDaemon))
		set(t, "config", &s.RouDiConfig, t.path)
	})
	t.nested("cyclone", func(t *table) {
		set(t, "version", &s.Cyclone.Version, oneOf(t.decoder, "0.10", "11"))
		set(t, "base", &s.Cyclone.Base, t.path)
		set(t, "interface", &s.Cyclone.Interface, t.name)
		set(t, "config", &s.Cyclone.Config, t.path)
		t.exclusive("base", "config")
	})
	t.nested("plan", readPlanning)
	t.nested("check", func(t *table) {
		set(t, "sources", &s.Check.Sources, t.paths)
		set(t, "rules", &s.Check.Rules, t.rules)
	})
	var segments []*Segment
	t.each("segment", func(v *value) {
		t.table(v, "a segment", func(t *table) { segments = readSegment(t, segments) })
	})
	if len(segments) > 0 {
		s.Segments = segments
	}
	t.each("topic", func(v *value) { t.table(v, "a topic", readTopic) })
	t.each("process", func(v *value) { t.table(v, "a process", readProcess) })
	t.linkProcesses()
}

func readPlanning(t *table) {
	p := &t.system.Plan
	set(t, "budget", &p.Budget, t.positiveSize)
	set(t, "tools", &p.Tools, t.count)
	set(t, "tool_depth", &p.ToolDepth, t.between(1, maxCount))
	set(t, "nodes", &p.Nodes, t.count)
	set(t, "builtin", &p.Builtin, func(v *value) (allowances []Allowance) {
		for _, element := range elements(v) {
			t.table(element, "an allowance", func(t *table) {
				var allowance Allowance
				set(t, "max_size", &allowance.MaxSize, t.positiveSize)
				set(t, "chunks", &allowance.Chunks, t.count)
				set(t, "per_node", &allowance.PerNode, t.count)
				if t.require("max_size") && len(allowances) > 0 && allowance.MaxSize <= allowances[len(allowances)-1].MaxSize {
					t.fail(element, "list the allowances by increasing max_size")
				}
				allowances = append(allowances, allowance)
			})
		}
		return allowances
	})
}

func readSegment(t *table, earlier []*Segment) []*Segment {
	segment := &Segment{Source: t.source(t.value)}
	set(t, "writer", &segment.Writer, t.name)
	set(t, "reader", &segment.Reader, t.name)
	segment.Name = segment.Writer
	set(t, "name", &segment.Name, t.name)
	if len(earlier) == limits.Segments {
		t.fail(t.value, "RouDi serves at most %d segments", limits.Segments)
		return earlier
	}
	for _, other := range earlier {
		if other.Writer == segment.Writer {
			t.failWithFix(t.value, "give each segment a writer group of its own", "the segment on line %d has the same writer group, and RouDi refuses a client that could write to two", other.Line)
		} else if other.Name == segment.Name {
			t.fail(t.value, "the segment on line %d is also called %q", other.Line, segment.Name)
		}
	}
	return append(earlier, segment)
}

func (d *decoder) segment(v *value) *Segment {
	var names []string
	for _, segment := range d.system.Segments {
		names = append(names, segment.Name)
	}
	index := slices.Index(names, d.name(v))
	if index < 0 {
		d.unknown(v, "segment", v.Text, func() []string { return names }, "declare it with [[segment]]")
	}
	return d.system.Segments[max(index, 0)]
}

func (d *decoder) rules(v *value) Rules {
	rules := Rules{}
	if d.is(v, tomltree.Table) {
		for _, rule := range v.Items {
			setting := RuleSetting{Position: d.source(rule).Position}
			if severity := oneOf(d, finding.Error, finding.Warning, finding.Info, "off")(rule); severity != "off" {
				setting.Severity = severity
			}
			rules[strings.ReplaceAll(rule.Key, "_", "-")] = setting
		}
	}
	return rules
}
