package ddsbridge

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"maps"
	"os"
	"slices"

	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/rmwshm"
)

// A GUID identifies a DDS participant, reader or writer.
type GUID = ddsc.GUID

// A Transport is a way that messages travel.
type Transport string

// The transports.
const (
	SharedMemory     Transport = "shared memory"
	Network          Transport = "network"
	UnknownTransport Transport = "unknown"
)

// A Snapshot is what a [Graph] knew at one time.
type Snapshot struct {
	Processes []*Process
	// Endpoints are sorted by name, publishers first.
	Endpoints []Endpoint
}

// A Process is a DDS participant. Host, PID and Name are known only for those that use Cyclone DDS.
type Process struct {
	GUID GUID
	Host string
	// Local says that it has this machine's host name, or shares memory with us.
	Local bool
	PID   int
	// Name is the executable's.
	Name string
	// Nodes holds full names, sorted.
	Nodes []string
}

// An Endpoint is a DDS reader or writer. A service or client has one of each.
type Endpoint struct {
	rosname.Channel
	GUID    GUID
	Role    qos.Role
	QoS     qos.Profile
	Process *Process
	// Node is the full name of its node, or empty.
	Node string
	// Transport is SharedMemory if the endpoint uses this machine's RouDi, which it does with every
	// peer that does too. Otherwise Reason says why not.
	Transport Transport
	Reason    string
}

// Snapshot returns what is known now, without the graph's own reader. It is empty after Close.
func (g *Graph) Snapshot() Snapshot {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.directory == nil {
		return Snapshot{}
	}
	g.update()
	sharing := map[GUID]bool{}
	for _, e := range g.directory.Endpoints {
		if e.Shared {
			sharing[e.GUID.Participant()] = true
		}
	}
	processes, owners := g.processes(sharing)
	var s Snapshot
	for _, e := range g.directory.Endpoints {
		process := processes[e.GUID.Participant()]
		if process == nil || e.GUID == g.reader.guid() {
			continue
		}
		endpoint := Endpoint{GUID: e.GUID, Role: e.Role, QoS: e.QoS, Process: process, Node: owners[e.GUID]}
		endpoint.Kind, endpoint.Name = rosname.FromDDSTopic(e.Topic)
		endpoint.Type, _ = rosname.FromDDSType(e.Type)
		endpoint.Transport, endpoint.Reason = judge(e, process, sharing[process.GUID], g.session.whyNoShm)
		s.Endpoints = append(s.Endpoints, endpoint)
	}
	slices.SortFunc(s.Endpoints, func(a, b Endpoint) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Role, b.Role),
			cmp.Compare(a.Node, b.Node), bytes.Compare(a.GUID[:], b.GUID[:]))
	})
	s.Processes = slices.SortedFunc(maps.Values(processes), func(a, b *Process) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.PID, b.PID), bytes.Compare(a.GUID[:], b.GUID[:]))
	})
	return s
}

// processes returns the processes by participant, and the nodes' names by endpoint.
func (g *Graph) processes(sharing map[GUID]bool) (map[GUID]*Process, map[GUID]string) {
	processes, owners := map[GUID]*Process{}, map[GUID]string{}
	host, _ := os.Hostname() // without it, only shared memory shows who is local
	for guid, m := range g.directory.Members {
		p := &Process{GUID: guid, Host: m.Host, Local: sharing[guid] || m.Host == host && host != "", PID: m.PID, Name: m.Program}
		if a := g.announcements[guid]; a != nil {
			maps.Insert(owners, a.owners())
			for _, node := range a.nodes {
				p.Nodes = append(p.Nodes, node.fullName())
			}
			slices.Sort(p.Nodes)
		} else if guid == g.session.dds.GUID {
			continue
		}
		processes[guid] = p
	}
	return processes, owners
}

// owners yields each endpoint with its node's name.
func (a *announcement) owners() iter.Seq2[GUID, string] {
	return func(yield func(GUID, string) bool) {
		for _, node := range a.nodes {
			for _, guid := range slices.Concat(node.readers, node.writers) {
				if !yield(guid, node.fullName()) {
					return
				}
			}
		}
	}
}

// judge names an endpoint's transport. That it shares memory is Cyclone's own verdict; the reasons
// against are tried from the most certain. weLack says why this process has no shared memory.
func judge(e ddsc.Endpoint, process *Process, processShares bool, weLack error) (Transport, string) {
	obstacles := e.QoS.Obstacles(e.Role)
	switch {
	case e.Shared:
		return SharedMemory, ""
	case process.Host == "" && !process.Local:
		return Network, "its process does not use Cyclone DDS"
	case !process.Local:
		return Network, "it is on another host, " + process.Host
	case len(obstacles) > 0:
		return Network, obstacles[0].Reason
	case errors.Is(weLack, rmwshm.ErrNoDaemon):
		return Network, "no RouDi is running"
	case weLack != nil:
		return UnknownTransport, "only a process with shared memory can tell, and here " + weLack.Error()
	case processShares && e.Role == qos.Reader:
		return Network, "it ignores local publications, or its type cannot go into a chunk" // discovery carries neither
	case processShares:
		return Network, "its type cannot go into a chunk"
	}
	return Network, "its process has shared memory off, or on under another iceoryx address"
}
