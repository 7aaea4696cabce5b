package qoscheck

import (
	"fmt"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

var listenerLimit = &Rule{
	Name:    "listener-limit",
	Summary: "A process has more than 256 readers on shared memory.",
	Explanation: `Cyclone DDS attaches every shared-memory reader of a process to one iceoryx listener, which takes 256.
The next subscription fails, and the process hangs when it exits. ROS creates readers of its own: 7 for
an rclcpp node, 6 for an rclpy node, 12 for a lifecycle node, and one or more for each service, client,
action and tf2 listener. So one rclcpp node fits 249 subscriptions, and one process 36 empty nodes.

It is an error. In source code it counts what one class or function is sure to create, loops of
constant length included.`,
	apply: func(c *checker) {
		for _, process := range c.onSharedMemory() {
			if readers, _ := process.Ports(); readers > limits.Notifiers && process.Entities.AllNodes() > 0 {
				hidden, _ := process.Entities.Ports()
				reportReaders(c, scope{process: process}, finding.Error, process.Position, process.Name, readers-hidden, process.Entities)
			}
		}
		for _, node := range c.nodeLoads() {
			if hidden, _ := node.entities.Ports(); hidden+node.subscriptions > limits.Notifiers {
				reportReaders(c, scope{}, errorIf(!node.last.Test), node.last.Position, "this node", node.subscriptions, node.entities)
			}
		}
	},
}

func reportReaders(c *checker, about scope, severity finding.Severity, at finding.Position, who string, subscriptions int, entities config.Entities) {
	total, parts := subscriptions, []string{}
	if subscriptions > 0 {
		parts = append(parts, fmt.Sprintf("%d for its subscriptions", subscriptions))
	}
	for _, group := range entities.Hidden() {
		if group.Readers > 0 {
			total, parts = total+group.Readers, append(parts, fmt.Sprintf("%d for %s", group.Readers, group.Cause))
		}
	}
	c.report(about, finding.Finding{
		Severity: severity,
		Position: at,
		Message:  fmt.Sprintf("%s has %d shared-memory readers (%s), and a process can have %d", who, total, strings.Join(parts, ", "), limits.Notifiers),
		Fix:      `split it into several processes, or give it shm = "off"`,
	})
}

// A nodeLoad is what one node of the source code is sure to create.
type nodeLoad struct {
	entities      config.Entities
	subscriptions int
	last          *Place
}

func (c *checker) nodeLoads() []*nodeLoad {
	var loads []*nodeLoad
	byNode := map[*Node]*nodeLoad{}
	loadOf := func(place *Place) *nodeLoad {
		if byNode[place.Node] == nil {
			load := &nodeLoad{last: place, entities: config.Entities{Nodes: 1}}
			if place.Node.Python {
				load.entities = config.Entities{PythonNodes: 1}
			} else if place.Node.Lifecycle {
				load.entities = config.Entities{LifecycleNodes: 1}
			}
			byNode[place.Node], loads = load, append(loads, load)
		}
		return byNode[place.Node]
	}
	offSharedMemory := map[*Site]bool{}
	for _, e := range c.endpoints {
		offSharedMemory[e.Site] = offSharedMemory[e.Site] || !e.shared()
	}
	for _, site := range c.Source.Sites {
		if site.Role == qos.Reader && site.Times > 0 && !offSharedMemory[site] {
			load := loadOf(&site.Place)
			load.subscriptions += site.Times
			if site.Times >= load.last.Times {
				load.last = &site.Place
			}
		}
	}
	for _, service := range c.Source.Services {
		entities := &loadOf(&service.Place).entities
		counts := map[ServiceKind]*int{Server: &entities.Services, Client: &entities.Clients, ActionServer: &entities.ActionServers, ActionClient: &entities.ActionClients}
		*counts[service.Kind] += service.Times
	}
	return loads
}
