package qoscheck

import (
	"fmt"
	"strings"

	"github.com/shmctl/shmctl/internal/finding"
)

var overrideIgnored = &Rule{
	Name:    "override-ignored",
	Summary: "A parameter file overrides a policy that the code does not let it change.",
	Explanation: `ROS reads qos_overrides only for the policies that an endpoint lists in its QosOverridingOptions, and
skips the rest in silence. The verdicts use the code's value for those.

It is a warning.`,
	apply: func(c *checker) {
		for _, o := range c.Source.Overrides {
			addressed := o.addressed(c.found[o.Topic])
			ignored := o.QoS.Known
			for _, e := range addressed {
				ignored &^= e.Site.Overridable
			}
			if len(addressed) > 0 && ignored != 0 && !o.Test {
				c.report(scope{topic: addressed[0].declared}, finding.Finding{
					Severity: finding.Warning,
					Position: o.Position,
					Message:  fmt.Sprintf("the %s of %s takes no override of %s", o.Role, o.Topic, strings.Join(ignored.keys(), ", ")),
					Related:  notes(addressed, ""),
					Fix:      "list the policy in the endpoint's qos_overriding_options",
				})
			}
		}
	},
}
