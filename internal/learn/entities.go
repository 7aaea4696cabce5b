package learn

import (
	"maps"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/watch"
)

// A manifest counts a process's nodes, services and actions, whose small messages the planner allows for.
// Only what carries large ones is listed as topics.

// largestCounted is the largest message of a service or action that is still only counted.
const largestCounted = 16 << 10

// interfaceOf returns the service or action that a stream is part of, or "".
func interfaceOf(name watch.Name) (interfaceName string, isAction bool) {
	if action, _, isAction := strings.Cut(name.Name, "/_action/"); isAction {
		return action, true
	}
	if name.Kind == watch.Request || name.Kind == watch.Reply {
		return name.Name, false
	}
	return "", false
}

// listedStreams says of each stream that the system uses whether its endpoints go into the manifest.
func (o *Observation) listedStreams() map[*stream]bool {
	large := map[string]bool{}
	for _, s := range o.streams {
		if name, _ := interfaceOf(s.name); s.proven() > largestCounted {
			large[name] = true
		}
	}
	listed := map[*stream]bool{}
	for _, p := range o.members() {
		for key := range p.ends {
			name, _ := interfaceOf(key.stream.name)
			listed[key.stream] = !key.stream.name.Builtin() && (name == "" || large[name])
		}
	}
	return listed
}

var (
	containerServices = []string{"/_container/load_node", "/_container/unload_node", "/_container/list_nodes"}
	lifecycleServices = []string{"/change_state", "/get_state", "/get_available_states", "/get_available_transitions", string(watch.OfLifecycle)}
)

// entities counts what the process has on shared memory beside its listed endpoints.
func (p *process) entities(listed map[*stream]bool) config.Entities {
	var e config.Entities
	var nodes, eventReaders int
	var isROS bool
	for key, group := range p.ends {
		name, n := key.stream.name, len(group.ends)
		_, isAction := interfaceOf(name)
		isROS = isROS || name.Builtin()
		switch sends := key.role == qos.Writer; {
		case listed[key.stream]:
		case isAction && strings.HasSuffix(name.Name, "/_action/status") && sends:
			e.ActionServers += n
		case isAction && strings.HasSuffix(name.Name, "/_action/status"):
			e.ActionClients += n
		case isAction:
		case name.Name == "/parameter_events" && !sends:
			eventReaders += n
		case name.Kind == watch.Request && sends:
			e.Clients += n
		case name.Kind == watch.Reply && sends && !name.Builtin():
			e.Services += n
		case name.Kind == watch.Reply && sends && strings.HasSuffix(name.Name, string(watch.OfNode)):
			nodes += n
		}
	}
	if p.answers(watch.OfContainer, listed) > 0 {
		e.Container, e.Services, eventReaders = true, max(e.Services-len(containerServices), 0), max(eventReaders-1, 0)
	}
	e.LifecycleNodes = min(p.answers(watch.OfLifecycle, listed), nodes)
	e.Services = max(e.Services-e.LifecycleNodes*len(lifecycleServices), 0)
	nodes, eventReaders = nodes-e.LifecycleNodes, max(eventReaders-e.LifecycleNodes, 0)
	// What sets rclpy's nodes apart is that they do not read /parameter_events.
	e.Nodes = min(nodes, eventReaders)
	if e.PythonNodes = nodes - e.Nodes; isROS && e.AllNodes() == 0 {
		e.Nodes = 1 // without parameter services
	}
	return e
}

func (p *process) answers(sign watch.NodeSign, listed map[*stream]bool) (nodes int) {
	for key, group := range p.ends {
		if _, ok := key.stream.name.Node(sign); ok && key.role == qos.Writer && !listed[key.stream] {
			nodes += len(group.ends)
		}
	}
	return nodes
}

// neverCalled returns the counted services and actions of the process that were never seen to answer.
func (p *process) neverCalled(listed map[*stream]bool) []string {
	answered := map[string]bool{}
	for key := range p.ends {
		s := key.stream
		name, _ := interfaceOf(s.name)
		standard := slices.ContainsFunc(slices.Concat(containerServices, lifecycleServices), func(suffix string) bool { return strings.HasSuffix(name, suffix) })
		if s.name.Kind == watch.Reply && key.role == qos.Writer && !listed[s] && !s.name.Builtin() && !standard {
			answered[name] = answered[name] || s.seen
		}
	}
	maps.DeleteFunc(answered, func(_ string, seen bool) bool { return seen })
	return slices.Sorted(maps.Keys(answered))
}
