package qoscheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/internal/finding"
)

var undeclaredTopic = &Rule{
	Name:    "undeclared-topic",
	Summary: "The code uses a topic that the manifest does not have.",
	Explanation: `The topic uses shared memory all the same, out of the allowance for small messages. If its messages are
larger than that, they take chunks that were planned for others, or fit no pool. A relative name counts
as declared if some topic of the manifest ends with it.

It is a warning, once for each topic, and only when a manifest and source code are checked together.`,
	apply: func(c *checker) {
		if c.System.File == "" {
			return
		}
		endings := map[string]bool{}
		for name := range c.declared {
			for i := range name {
				endings[name[i:]] = name[i] == '/'
			}
		}
		for _, topic := range c.found {
			first := slices.IndexFunc(topic.endpoints, func(e *Endpoint) bool {
				return e.declared == nil && e.Site.Via != "tf2" && len(e.obstacles()) == 0 &&
					(e.absolute() || !endings["/"+strings.TrimPrefix(e.Topic, "~/")])
			})
			if first >= 0 {
				c.report(scope{}, finding.Finding{
					Severity: finding.Warning,
					Position: topic.endpoints[first].Position,
					Message:  fmt.Sprintf("%s is not in the manifest, so no pool is planned for it", topic.Name),
					Fix:      "add a [[topic]] for it",
				})
			}
		}
	},
}
