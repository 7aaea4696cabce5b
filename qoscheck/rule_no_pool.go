package qoscheck

import "github.com/shmctl/shmctl/config/validate"

var noPool = &Rule{
	Name:    "no-pool",
	Summary: "A topic's largest message fits none of the project's own pools.",
	Explanation: `Publishing it fails, and rclcpp throws. The message does not fall back to the network. The rule applies
when the manifest names a pool configuration of its own, with config under [roudi].

It is an error.`,
	apply: func(c *checker) {
		for _, topic := range c.pools.Homeless {
			c.report(scope{topic: topic}, validate.NoPool(topic, c.pools.sizes, c.pools.file))
		}
	},
}
