package learn

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/qoscheck"
)

// Options say how a manifest is made.
type Options struct {
	// Path is where it will be kept.
	Path string
	// Existing is the manifest that is there already, or nil.
	Existing *config.System
	// Headroom is the percentage by which messages may differ from those seen.
	Headroom uint64
}

// A Result is a manifest and an account of it. Its texts hold names as the processes chose them.
type Result struct {
	Text   []byte         `json:"-"`
	System *config.System `json:"-"`
	// Changed is false if Text is the existing manifest.
	Changed bool `json:"changed"`
	// Changes say what is new in an existing manifest.
	Changes []string `json:"changes"`
	// Gaps are what could not be observed. Each is marked in the entry that it concerns.
	Gaps     []Gap    `json:"not_observed"`
	Warnings []string `json:"warnings"`
	// Findings are the errors for which up will refuse the manifest.
	Findings []finding.Finding `json:"findings"`
}

// A Gap is something about a topic or process that could not be observed.
type Gap struct {
	Subject string `json:"subject"`
	What    string `json:"what"`
}

const header = `Written by shmctl learn from a running system. Edit it freely: another run keeps your changes,
adds what is new, and raises only what the system has outgrown.`

// Manifest returns a manifest that describes what was observed.
func (o *Observation) Manifest(options Options) (*Result, error) {
	dir, err := filepath.Abs(filepath.Dir(options.Path))
	if err != nil {
		return nil, err
	}
	var interfaces []string
	if options.Existing != nil {
		interfaces = options.Existing.Interfaces
	}
	m, err := o.model(options, dir, interfaces)
	if err != nil {
		return nil, err
	}
	r := &Result{Changed: true, Changes: []string{}, Gaps: []Gap{}, Warnings: o.warnings(), Findings: []finding.Finding{}}
	if options.Existing == nil {
		r.Text, r.Gaps = config.Marshal(header, m.System), append(r.Gaps, m.gaps...)
		r.System, err = config.Parse(options.Path, r.Text)
	} else {
		err = m.update(r)
	}
	if err == nil {
		err = r.tolerateMismatches(options.Existing)
	}
	if err != nil {
		return nil, fmt.Errorf("what was learnt does not make a valid manifest, so nothing is written: %w", err)
	}
	return r, nil
}

func (o *Observation) warnings() []string {
	warnings := []string{}
	for _, size := range o.dry {
		warnings = append(warnings, fmt.Sprintf("the pool of %s ran out of chunks, so the system may not have done all it does; learn again with this manifest", config.FormatSize(uint64(size))))
	}
	if o.discovery.Problem != "" {
		warnings = append(warnings, "endpoints on the network are left out: "+o.discovery.Problem)
	}
	return warnings
}

// tolerated are the rules against QoS that the system evidently runs with.
var tolerated = []string{"qos-incompatible", "mixed-eligibility"}

// tolerateMismatches turns into warnings the errors that learning has brought to light, since up would
// refuse to start a system that ran until now.
func (r *Result) tolerateMismatches(existing *config.System) error {
	var known []finding.Finding
	if existing != nil {
		known = errorsOf(existing)
	}
	found := errorsOf(r.System)
	editor, set := config.Edit(r.System), map[*config.Topic]bool{}
	var again bool
	for _, f := range found {
		topic := topicAt(r.System, f.Position)
		if topic == nil || !slices.Contains(tolerated, f.Rule) || slices.ContainsFunc(known, func(k finding.Finding) bool { return k.Message == f.Message }) {
			continue
		}
		if _, chosen := topic.Rules[f.Rule]; !chosen && !set[topic] {
			editor.SetRule(topic.Source, f.Rule, finding.Warning)
			r.Warnings, set[topic], again = append(r.Warnings, f.Message+"; the topic's rules make this a warning, so that up starts"), true, true
		}
	}
	if !again {
		r.Findings = append(r.Findings, found...)
		return nil
	}
	text, system, err := editor.Text()
	if err != nil {
		return err
	}
	r.Changed, r.Text, r.System = r.Changed || !bytes.Equal(text, r.Text), text, system
	return r.tolerateMismatches(existing)
}

func errorsOf(system *config.System) []finding.Finding {
	findings := qoscheck.ForLaunch(system, qoscheck.Setup{}).Findings
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Severity != finding.Error })
}

// topicAt returns the topic of the endpoint whose QoS is decided at a position, or nil.
func topicAt(system *config.System, at finding.Position) *config.Topic {
	keys := []string{"history", "depth", "reliability", "durability", "liveliness", "deadline", "lease", "ignore_local"}
	for _, topic := range system.Topics {
		for _, e := range slices.Concat(topic.Subscriptions, topic.Publishers) {
			if e.Position == at || slices.ContainsFunc(keys, func(key string) bool { return e.WhereQoS(key) == at }) {
				return topic
			}
		}
	}
	return nil
}
