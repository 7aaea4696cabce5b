package qoscheck

import (
	"fmt"

	"github.com/shmctl/shmctl/internal/finding"
)

var noPool = &Rule{
	Name:    "no-pool",
	Summary: "A topic's largest message fits none of the project's own pools.",
	Explanation: `Publishing it fails, and rclcpp throws. The message does not fall back to the network. The rule applies
when the manifest names a pool configuration of its own, with config under [roudi].

It is an error.`,
	apply: func(c *checker) {
		for _, topic := range c.pools.Homeless {
			c.report(scope{topic: topic}, finding.Finding{
				Severity: finding.Error,
				Position: topic.Position,
				Message:  fmt.Sprintf("a message of %s can have %d bytes, and with its header it fits no pool of %s", topic.Name, c.pools.sizes[topic].Max, c.pools.file),
				Fix:      "add a larger pool; shmctl plan gives its size and its count",
			})
		}
	},
}
