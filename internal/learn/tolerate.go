package learn

import (
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/qoscheck"
)

// tolerated are the rules about how programs are written, which no manifest can mend.
var tolerated = []string{
	qos.RuleKeepAll, qos.RuleDurability, qos.RuleLatchedDepth, qos.RuleDeadline, qos.RuleLiveliness, qos.RuleIgnoreLocal,
	"qos-incompatible", "mixed-eligibility", "reader-depth", "name-too-long",
}

// tolerate turns into warnings the errors that learning has brought to light, since up would refuse to
// start a system that ran until now. Errors that the manifest had before stay.
func (r *Result) tolerate(existing *config.System) error {
	known := map[string]bool{}
	if existing != nil {
		for _, f := range errorsOf(existing) {
			known[f.Message] = true
		}
	}
	// Each round sets one rule of each entry.
	for {
		found, entries := errorsOf(r.System), entriesByPosition(r.System)
		editor, edited := config.Edit(r.System), map[finding.Position]bool{}
		for _, f := range found {
			entry, ok := entries[f.Position]
			if _, chosen := entry.rules[f.Rule]; !ok || chosen || edited[entry.Position] || known[f.Message] || !slices.Contains(tolerated, f.Rule) {
				continue
			}
			editor.SetRule(entry.Source, f.Rule, finding.Warning)
			r.Warnings, edited[entry.Position] = append(r.Warnings, f.Message+"; the manifest makes "+f.Rule+" a warning there, so that up starts"), true
		}
		if len(edited) == 0 {
			r.Findings = append(r.Findings, found...)
			return nil
		}
		var err error
		if r.Text, r.System, err = editor.Text(); err != nil {
			return err
		}
		r.Changed = true
	}
}

func errorsOf(system *config.System) []finding.Finding {
	findings := qoscheck.ForLaunch(system, qoscheck.Setup{}).Findings
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Severity != finding.Error })
}

// An entry is a topic or a process.
type entry struct {
	config.Source
	rules config.Rules
}

// entriesByPosition returns whose rules apply to a finding about a name or a QoS.
func entriesByPosition(system *config.System) map[finding.Position]entry {
	entries := map[finding.Position]entry{}
	for _, p := range system.Processes {
		entries[p.At("node")] = entry{p.Source, p.Rules}
	}
	for _, topic := range system.Topics {
		own := entry{topic.Source, topic.Rules}
		entries[topic.Position], entries[topic.At("name")] = own, own
		for _, key := range []string{"history", "depth", "reliability", "durability", "liveliness", "deadline", "lease", "ignore_local"} {
			entries[topic.At("qos", key)] = own
			for _, e := range slices.Concat(topic.Publishers, topic.Subscriptions) {
				entries[e.Position], entries[e.WhereQoS(key)] = own, own
			}
		}
	}
	return entries
}
