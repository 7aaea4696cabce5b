package qoscheck

import (
	"fmt"
	"strings"

	"github.com/shmctl/shmctl/internal/finding"
)

var qosIncompatible = &Rule{
	Name:    "qos-incompatible",
	Summary: "A subscription asks for more than a publisher of its topic offers.",
	Explanation: `DDS does not match a best_effort publisher with a reliable subscription, nor a volatile one with a
transient_local one, nor one whose deadline or liveliness is weaker. Nothing is delivered. Shared
memory ignores most of this matching, so such a pair can work until the day one end is on the network.

` + pairSeverity,
	apply: func(c *checker) {
		c.eachBrokenPair(func(r *Route) bool { return len(r.mismatches) > 0 }, func(r *Route, reader *Endpoint, certain bool) {
			mismatch := r.mismatches[0]
			var fixes []string
			for _, m := range r.mismatches {
				fixes = append(fixes, fmt.Sprintf("make the publisher's %s %s, or the subscription's %s", m.Key, m.Requested, m.Offered))
			}
			outcome := "is not delivered"
			if r.Verdict == Copy || r.Verdict == ZeroCopy {
				outcome = "is delivered only as long as shared memory hides a mismatch"
			}
			c.report(reader.scope(), finding.Finding{
				Severity: errorIf(certain),
				Position: reader.where(mismatch.Key),
				Message:  fmt.Sprintf("%s%s %s: %s", reader.hedge(), reader.Topic, outcome, r.whyMismatched()),
				Related:  notes(r.Publishers, mismatch.Key),
				Fix:      strings.Join(fixes, "\n"),
			})
		})
	},
}
