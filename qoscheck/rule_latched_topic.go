package qoscheck

import (
	"fmt"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
)

var latchedTopic = &Rule{
	Name:    "latched-topic",
	Summary: "Under iox-roudi, a late transient_local subscription misses the latched messages.",
	Explanation: `iox-roudi delivers the history while the subscription is still being created, and nothing wakes it
afterwards. /tf_static, /robot_description and /map then never arrive. shmctl's daemon cures this, so
the rule applies only to a project that says it runs iox-roudi.

It is an error, or a warning where the code may choose another QoS. shmctl up keeps a process with
shm = "auto" off shared memory instead.`,
	apply: func(c *checker) {
		if !c.Setup.StockDaemon {
			return
		}
		for _, topic := range c.topics {
			for _, route := range topic.Routes {
				for _, reader := range route.Subscriptions {
					if len(route.Publishers) == 0 && wantsHistory(reader) || len(route.Publishers) > 0 && latched(route.Publishers[0], reader) {
						reportLatched(c, route, reader)
					}
				}
			}
		}
	},
}

func wantsHistory(reader *Endpoint) bool {
	return !reader.plain() && reader.shared() && reader.QoS.Durability == qos.TransientLocal
}

// latched reports whether a pair relies on the history that the daemon delivers.
func latched(writer, reader *Endpoint) bool {
	return wantsHistory(reader) && writer.shared() && writer.QoS.Latched() > 0
}

func reportLatched(c *checker, route *Route, reader *Endpoint) {
	c.report(reader.scope(), finding.Finding{
		Severity: errorIf(reader.certain()),
		Position: reader.where("durability"),
		Message:  fmt.Sprintf("%sunder iox-roudi, %s misses what %s has latched before it starts", reader.hedge(), reader.who(), reader.Topic),
		Related:  notes(route.Publishers, "durability"),
		Fix:      `run shmctl's daemon, or give the subscription's process shm = "off"`,
	})
}
