package qoscheck

import (
	"fmt"

	"github.com/shmctl/shmctl/internal/finding"
)

var typeMismatch = &Rule{
	Name:    "type-mismatch",
	Summary: "One topic has two types.",
	Explanation: `The type is part of a topic's name in DDS and in iceoryx, so the two ends never meet, and neither says so.

` + pairSeverity,
	apply: func(c *checker) {
		c.eachBrokenPair(func(r *Route) bool { return r.typesDiffer }, func(r *Route, reader *Endpoint, certain bool) {
			c.report(reader.scope(), finding.Finding{
				Severity: errorIf(certain),
				Position: reader.Position,
				Message:  fmt.Sprintf("%s is not delivered: %s", reader.Topic, r.Reason),
				Related:  notes(r.Publishers, "type"),
				Fix:      "use one type at both ends, or two topics",
			})
		})
		for _, e := range c.endpoints {
			if e.Site == nil || e.declared == nil || e.Type == "" {
				continue
			}
			if message := c.message(e.declared.Type); message != nil && message.Name != e.Type {
				c.report(e.scope(), finding.Finding{
					Severity: errorIf(e.describedByManifest()),
					Position: e.Position,
					Message:  fmt.Sprintf("%s is %s here and %s in the manifest", e.Topic, e.Type, message.Name),
					Related:  []finding.Note{{Position: e.declared.At("type"), Message: "the manifest's type"}},
					Fix:      "correct the type that is wrong: the pools are planned for the manifest's",
				})
			}
		}
	},
}
