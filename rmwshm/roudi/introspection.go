package roudi

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"slices"
	"strconv"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// The samples of iceoryx's introspection have room for stock's limits. What does not fit is left out.

func (s *server) describePools(sample shm.Region) {
	l := &s.memory.Layout.Introspection.Pools
	*sample.Word(l.Segments.Count) = 0
	own := *s.memory.own
	own.Reader, own.Writer = uint32(os.Getegid()), uint32(os.Getegid())
	for id, segment := range append([]*pool.Segment{&own}, s.memory.Segments...) {
		entry := sample.Append(l.Segments)
		*shm.At[uint32](entry, l.ID) = uint32(id)
		entry.SetText(l.Reader, groupName(segment.Reader))
		entry.SetText(l.Writer, groupName(segment.Writer))
		for i, p := range segment.Pools {
			used, leastFree := p.Usage()
			*shm.At[layout.PoolInfo](entry, l.Pools.Element(uint64(i))) = layout.PoolInfo{
				Used: used, LeastFree: leastFree, Count: p.Count, ChunkSize: p.BlockSize, PayloadSize: p.BlockSize - limits.ChunkHeaderSize,
			}
		}
		*entry.Word(l.Pools.Count) = uint64(len(segment.Pools))
	}
}

func groupName(gid uint32) string {
	number := strconv.Itoa(int(gid))
	if found, err := user.LookupGroupId(number); err == nil {
		return found.Name
	}
	return number
}

func (s *server) describeProcesses(sample shm.Region) {
	l := &s.memory.Layout.Introspection.Processes
	*sample.Word(l.List.Count) = 0
	daemon := &process{name: shm.DaemonName}
	daemon.Pid = uint32(os.Getpid())
	clients := slices.SortedFunc(maps.Values(s.named), func(a, b *process) int { return cmp.Compare(a.name, b.name) })
	for _, p := range append([]*process{daemon}, clients...) {
		entry := sample.Append(l.List)
		if entry == nil {
			return
		}
		*shm.At[uint32](entry, l.Pid) = uint32(p.shownPid())
		entry.SetText(l.Name, p.name)
		var nodes []string
		for f := range p.fixtures {
			if f.spec.Kind == port.Node {
				nodes = append(nodes, f.spec.Node)
			}
		}
		slices.Sort(nodes)
		for _, name := range nodes[:min(uint64(len(nodes)), l.Nodes.Capacity)] {
			entry.Append(l.Nodes).SetText(l.Node, name)
		}
	}
}

func (s *server) describePorts(sample shm.Region) {
	l := &s.memory.Layout.Introspection.Ports
	for kind, list := range map[port.Kind]layout.Vector{port.Publisher: l.Publishers, port.Subscriber: l.Subscribers} {
		*sample.Word(list.Count) = 0
		for _, e := range s.inOrder(kind) {
			entry := sample.Append(list)
			if entry == nil {
				break
			}
			entry.SetText(l.Runtime, e.spec.Runtime)
			entry.SetText(l.Node, e.spec.Node)
			entry.SetText(l.Name, e.spec.Service.Name)
			entry.SetText(l.Instance, e.spec.Service.Instance)
			entry.SetText(l.Event, e.spec.Service.Event)
			if kind == port.Publisher {
				*entry.Word(l.ID), *shm.At[uint16](entry, l.Interface) = e.id, e.spec.Service.Interface
			}
		}
	}
}

func (s *server) describeQueues(sample shm.Region) {
	list := s.memory.Layout.Introspection.Queues.List
	*sample.Word(list.Count) = 0
	for _, e := range s.inOrder(port.Subscriber) {
		if entry := sample.Append(list); entry != nil {
			*shm.At[layout.QueueInfo](entry, 0) = layout.QueueInfo{
				Size: e.Receiver.Queue.Len(), Capacity: e.spec.Capacity, State: e.State(), Scope: e.spec.Service.Scope,
			}
		}
	}
}
