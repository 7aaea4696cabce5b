package qoscheck

import "github.com/shmctl/shmctl/config/validate"

var noPool = &Rule{
	Name:    "no-pool",
	Summary: "A topic's largest message fits none of the project's own pools.",
	Explanation: `Publishing it fails, and rclcpp throws. The message does not fall back to the network. The rule applies
to a roudi.toml that the manifest names, that lies beside it, or that is named on the command line.

It is an error.`,
	apply: func(c *checker) {
		for _, topic := range c.pools.Homeless {
			c.report(scope{topic: topic}, validate.NoPool(topic, c.pools.sizes, c.pools.file))
		}
	},
}
