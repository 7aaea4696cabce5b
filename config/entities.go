package config

import "github.com/shmctl/shmctl/ddsbridge/qos"

// Entities counts the things in a ROS 2 process that create endpoints out of the programmer's sight.
type Entities struct {
	// Nodes are ordinary rclcpp nodes, components included.
	Nodes       int
	PythonNodes int
	// LifecycleNodes are rclcpp's.
	LifecycleNodes int
	// Container makes the process a component container.
	Container bool
	// SimTime sets use_sim_time in every node.
	SimTime bool

	Services, Clients            int
	ActionServers, ActionClients int
	// TFListeners share a node; TFListenerNodes make one of their own.
	TFListeners, TFListenerNodes int
}

// AllNodes returns the number of nodes of every kind. Without any, the process does not run ROS.
func (e Entities) AllNodes() int {
	nodes := e.Nodes + e.PythonNodes + e.LifecycleNodes
	if e.Container {
		nodes++
	}
	return nodes
}

// Hidden is a group of endpoints that ROS creates by itself and that get shared memory.
type Hidden struct {
	// Cause is a phrase such as "rclcpp nodes".
	Cause string
	// Count is how many of the cause there are. Readers and Writers are for them all.
	Count, Readers, Writers int
}

// Hidden returns the hidden endpoints of a process, by cause. /rosout and the reader of the node
// graph are left out, since their QoS keeps them on the network.
func (e Entities) Hidden() []Hidden {
	nodes := e.AllNodes()
	var groups []Hidden
	for _, each := range []Hidden{
		{"the node graph", min(nodes, 1), 0, 1},
		{"rclcpp nodes", e.Nodes, 7, 7},
		{"rclpy nodes", e.PythonNodes, 6, 7},
		{"lifecycle nodes", e.LifecycleNodes, 12, 13},
		{"the component container", countIf(e.Container, 1), 4, 3},
		{"nodes on simulated time", countIf(e.SimTime, nodes), 1, 0},
		{"services", e.Services, 1, 1},
		{"clients", e.Clients, 1, 1},
		{"action servers", e.ActionServers, 3, 5},
		{"action clients", e.ActionClients, 5, 3},
		{"tf2 listeners", e.TFListeners, 2, 0},
		{"tf2 listeners with their own node", e.TFListenerNodes, 3, 0},
	} {
		if each.Count > 0 {
			groups = append(groups, Hidden{each.Cause, each.Count, each.Count * each.Readers, each.Count * each.Writers})
		}
	}
	return groups
}

// Ports returns the total of the hidden endpoints.
func (e Entities) Ports() (readers, writers int) {
	for _, group := range e.Hidden() {
		readers += group.Readers
		writers += group.Writers
	}
	return readers, writers
}

// Ports returns how many iceoryx subscribers and publishers the process makes, hidden ones included.
func (p *Process) Ports() (readers, writers int) {
	if p.Shm != ShmOff {
		readers, writers = p.Entities.Ports()
	}
	for _, endpoint := range p.Endpoints {
		readers += countIf(endpoint.Shared() && endpoint.Role == qos.Reader, 1)
		writers += countIf(endpoint.Shared() && endpoint.Role == qos.Writer, 1)
	}
	return readers, writers
}

func countIf(condition bool, count int) int {
	if condition {
		return count
	}
	return 0
}
