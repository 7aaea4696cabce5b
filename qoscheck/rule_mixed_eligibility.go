package qoscheck

import (
	"fmt"

	"github.com/shmctl/shmctl/internal/finding"
)

var mixedEligibility = &Rule{
	Name:    "mixed-eligibility",
	Summary: "A publisher is off shared memory, and a reliable subscription of its topic is on it.",
	Explanation: `The messages go by UDP, and between two processes with shared memory Cyclone DDS sends its heartbeats
and acknowledgements to the wrong address. The subscription gets nothing, with no error. The Cyclone
configuration that shmctl generates cures this.

It is an error for a project whose own Cyclone configuration lacks the cure. Otherwise it is
information in a manifest, and a warning in source code, which does not say how it will be run.`,
	apply: func(c *checker) {
		c.eachBrokenPair(func(r *Route) bool { return r.mixed }, func(r *Route, reader *Endpoint, certain bool) {
			obstacle := r.Publishers[0].obstacles()[0]
			f := finding.Finding{
				Severity: finding.Warning,
				Position: reader.Position,
				Related:  notes(r.Publishers, obstacle.Key),
				Fix:      "change the publisher's " + obstacle.Key + ", or run both with the Cyclone configuration of shmctl plan or shmctl up",
			}
			outcome := "arrives only with the Cyclone configuration that shmctl generates"
			if c.Setup.Uncured {
				f.Severity, outcome = errorIf(certain), "is not delivered"
			} else if reader.declared != nil {
				f.Severity, f.Fix = finding.Info, ""
			}
			f.Message = fmt.Sprintf("%s %s: %s is reliable and on shared memory, but for the publisher %s", reader.Topic, outcome, reader.who(), obstacle.Reason)
			c.report(reader.scope(), f)
		})
	},
}
