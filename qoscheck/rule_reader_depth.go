package qoscheck

import (
	"fmt"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

var readerDepth = &Rule{
	Name:    "reader-depth",
	Summary: "A shared-memory subscription is deeper than 256.",
	Explanation: `Each message that waits in a subscription's history holds its chunk, and a subscriber may hold 256. One
that falls that far behind logs TOO_MANY_CHUNKS_HELD_IN_PARALLEL and loses messages, whatever its depth.
The topics that ROS itself creates with a depth of 1,000 are left out.

It is an error on a topic of the manifest, and otherwise a warning.`,
	apply: func(c *checker) {
		for _, e := range c.endpoints {
			if e.Role != qos.Reader || !e.shared() || e.QoS.Depth <= limits.QueueCapacity || e.Topic == "/parameter_events" || e.Topic == "/rosout" {
				continue
			}
			c.report(e.scope(), finding.Finding{
				Severity: errorIf(e.meantForSharedMemory()),
				Position: e.where("depth"),
				Message:  fmt.Sprintf("%sa subscription to %s has a depth of %d, and shared memory holds %d messages for it", e.hedge(), e.topicName(), e.QoS.Depth, limits.QueueCapacity),
				Fix:      fmt.Sprintf("use a depth of at most %d", limits.QueueCapacity),
			})
		}
	},
}
