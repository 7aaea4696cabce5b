package qoscheck

import (
	"fmt"

	"github.com/shmctl/shmctl/internal/finding"
)

var poolTooSmall = &Rule{
	Name:    "pool-too-small",
	Summary: "One of the project's own pools has fewer chunks than its topics can hold.",
	Explanation: `A message takes a chunk from the smallest pool that fits and from no other. When that pool is empty,
publishing fails for every topic in it. One slow subscription is enough: it holds up to twice its depth.

It is an error when the listed endpoints alone can empty the pool, and a warning when it takes the
allowances for tools and for ROS's own traffic as well.`,
	apply: func(c *checker) {
		for _, pool := range c.pools.Pools {
			if uint64(pool.Count) >= pool.Allowed {
				continue
			}
			f := finding.Finding{
				Severity: finding.Warning,
				Position: c.pools.where(pool.Size),
				Message:  fmt.Sprintf("the pool of size %d has %d chunks, and with tools and ROS's own traffic it can need %d", pool.Size, pool.Count, pool.Allowed),
				Fix:      fmt.Sprintf("set its count to %d", pool.Allowed),
			}
			if uint64(pool.Count) < pool.Needed {
				topics := finding.Some(pool.Topics, mostNotes)
				f.Severity, f.Message = finding.Error, fmt.Sprintf("the pool of size %d has %d chunks, and %s can hold %d", pool.Size, pool.Count, topics, pool.Needed)
			}
			c.report(scope{}, f)
		}
	},
}
