package watch

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

// A Sight is one look at a system, with what shared memory and DDS discovery know of each process put
// together. Its names are as the processes chose them, and not safe to print.
type Sight struct {
	*inspect.Snapshot
	Discovery Discovery
	Parties   []*Party
}

// A Party is a process with endpoints.
type Party struct {
	// Pid and Visible are as in [inspect.Process].
	Pid     int
	Visible bool
	// Runtime is empty for a process that only DDS discovery knows.
	Runtime string
	// Program is the name that it gives itself in DDS, and Host is set if it runs on another machine.
	Program, Host string
	Cyclone       bool
	// AnnouncedNodes are those that discovery knows of.
	AnnouncedNodes []string
	Ends           []*End
}

// An End is an endpoint of a Party.
type End struct {
	Topic Name
	Role  qos.Role
	// QoS is exact if Announced. Otherwise it has what iceoryx knows, which is a subscription's depth up
	// to the longest queue, and durability with a publisher's depth.
	QoS       qos.Profile
	Announced bool
	// Port is nil for an endpoint that uses the network, and Reason then says why.
	Port   *inspect.Port
	Reason string
}

// A Source looks at a system. It is not safe for concurrent use.
type Source struct {
	inspector *inspect.Inspector
	network   network
}

// OpenSource starts to watch. The daemon may come later.
func OpenSource(options Options) (*Source, error) {
	inspector, err := inspect.Open(options.Domain)
	return &Source{inspector: inspector, network: network{off: options.NoDiscovery, env: os.Environ()}}, err
}

// Close lets go of the system.
func (s *Source) Close() error { return errors.Join(s.inspector.Close(), s.network.close()) }

// Look has the errors of [inspect.Inspector.Snapshot].
func (s *Source) Look() (*Sight, error) {
	s.network.refresh()
	snapshot, err := s.inspector.Snapshot()
	if err != nil {
		return nil, err
	}
	sight := sightOf(snapshot)
	s.network.add(sight)
	return sight, nil
}

const cycloneRuntime = "iceoryx_rt_"

func sightOf(snapshot *inspect.Snapshot) *Sight {
	sight := &Sight{Snapshot: snapshot}
	for _, process := range snapshot.Processes {
		party := &Party{Pid: process.Pid, Visible: process.Visible, Runtime: process.Name, Cyclone: strings.HasPrefix(process.Name, cycloneRuntime)}
		for _, port := range process.Ports {
			party.Ends = append(party.Ends, &End{Topic: NameOf(port), Role: EndOf(port), QoS: impliedQoS(port), Port: port})
		}
		sight.Parties = append(sight.Parties, party)
	}
	return sight
}

func impliedQoS(port *inspect.Port) qos.Profile {
	profile := qos.Default()
	if port.Options.History > 0 {
		profile = qos.Latching(port.Options.History)
	}
	if port.Kind != inspect.Publisher {
		profile.Depth = port.Options.QueueCapacity
	}
	return profile
}

// NodesWith returns the full names of the party's nodes that have a sign, in order.
func (p *Party) NodesWith(sign NodeSign) []string {
	var nodes []string
	for _, end := range p.Ends {
		if node, ok := end.Topic.Node(sign); ok && end.Role == qos.Writer {
			nodes = append(nodes, node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// Nodes returns the full names of the party's nodes. Only discovery knows those that run without
// parameter services.
func (p *Party) Nodes() []string {
	nodes := slices.Concat(p.NodesWith(OfNode), p.NodesWith(OfContainer), p.AnnouncedNodes)
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
