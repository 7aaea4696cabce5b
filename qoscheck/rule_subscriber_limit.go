package qoscheck

import (
	"fmt"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

var subscriberLimit = &Rule{
	Name:    "subscriber-limit",
	Summary: "A publisher has more than 256 subscribers on shared memory.",
	Explanation: `An iceoryx publisher delivers to 256 queues, and the subscribers after those get nothing. Every rclcpp
node reads /parameter_events, every node on simulated time /clock and every tf2 listener /tf, so a
large system reaches the limit on those first.

It is an error.`,
	apply: func(c *checker) {
		report := func(about scope, at finding.Position, topic string, readers int) {
			if readers > limits.SubscribersPerPublisher {
				c.report(about, finding.Finding{
					Severity: finding.Error,
					Position: at,
					Message:  fmt.Sprintf("%s has %d shared-memory subscribers, and a publisher serves %d", topic, readers, limits.SubscribersPerPublisher),
					Fix:      `give some of their processes shm = "off"`,
				})
			}
		}
		hidden := map[string]int{}
		for _, process := range c.onSharedMemory() {
			entities := process.Entities
			hidden["/parameter_events"] += entities.AllNodes() - entities.PythonNodes + entities.TFListenerNodes
			hidden["/tf"] += entities.TFListeners + entities.TFListenerNodes
			if entities.SimTime {
				hidden["/clock"] += entities.AllNodes()
			}
		}
		for name, readers := range hidden {
			if c.declared[name] == nil {
				report(scope{}, c.System.Position, name, readers)
			}
		}
		for _, topic := range c.declared {
			readers, published := hidden[topic.Name], false
			for _, e := range topic.endpoints {
				switch {
				case !e.shared():
				case e.Role == qos.Writer:
					published = true
				case e.assumed:
					readers += topic.declared.OtherSubscriptions
				default:
					readers++
				}
			}
			if published {
				report(scope{topic: topic.declared}, topic.declared.Position, topic.Name, readers)
			}
		}
	},
}
