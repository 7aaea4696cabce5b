package watch

import (
	"slices"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

// A Kind says what sort of name a topic has.
type Kind string

// The kinds. Request and Reply are the halves of a ROS service, DDS is a DDS topic outside ROS's
// convention, and Call is iceoryx's own request and response.
const (
	ROS     Kind = "topic"
	Request Kind = "request"
	Reply   Kind = "reply"
	DDS     Kind = "dds"
	Iceoryx Kind = "iceoryx"
	Call    Kind = "iceoryx-call"
)

var channelKinds = [...]Kind{rosname.Topic: ROS, rosname.Request: Request, rosname.Reply: Reply, rosname.Plain: DDS}

// A Name identifies a topic. Type is empty for plain iceoryx, which has no types.
type Name struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	Type string `json:"type"`
}

// NameOf returns the name under which the users of a port know its topic.
func NameOf(p *inspect.Port) Name {
	s, isCall := p.Service, p.Kind == inspect.Client || p.Kind == inspect.Server
	if channel, ok := rosname.FromIceoryx(s.Name, s.Instance, s.Event); ok && !isCall {
		return nameOfChannel(channel)
	}
	name := Name{Name: s.Name + "/" + s.Instance + "/" + s.Event, Kind: Iceoryx}
	if isCall {
		name.Kind = Call
	}
	return name
}

func nameOfChannel(c rosname.Channel) Name { return Name{c.Name, channelKinds[c.Kind], c.Type} }

// Channel reverses NameOf for a topic that goes through DDS.
func (n Name) Channel() (channel rosname.Channel, ok bool) {
	kind := slices.Index(channelKinds[:], n.Kind)
	return rosname.Channel{Kind: rosname.Kind(max(kind, 0)), Name: n.Name, Type: n.Type}, kind >= 0
}

func (n Name) printable() Name { return Name{terminal.Text(n.Name), n.Kind, terminal.Text(n.Type)} }

// Label returns the name, and which half it is of a service.
func (n Name) Label() string {
	if n.Kind == Request || n.Kind == Reply {
		return n.Name + " (" + string(n.Kind) + ")"
	}
	return n.Name
}

// EndOf returns the end of its topic that a port is at. A client counts as the one that publishes.
func EndOf(p *inspect.Port) qos.Role {
	if p.Kind == inspect.Publisher || p.Kind == inspect.Client {
		return qos.Writer
	}
	return qos.Reader
}

var nodeServices = []string{
	"describe_parameters", "get_parameter_types", "get_parameters", "list_parameters", "set_parameters",
	"set_parameters_atomically", "get_type_description", "get_logger_levels", "set_logger_levels",
}

// Builtin reports whether ROS makes the topic for every node.
func (n Name) Builtin() bool {
	switch n.Kind {
	case ROS:
		return n.Name == "/parameter_events" || n.Name == "/rosout"
	case Request, Reply:
		return slices.Contains(nodeServices, n.Name[strings.LastIndexByte(n.Name, '/')+1:])
	}
	return n.Kind == DDS && n.Name == rosname.Discovery
}

// A NodeSign is a service that gives away a node of the process that answers it.
type NodeSign string

// The signs. A lifecycle node has the sign of an ordinary one too.
const (
	OfNode      NodeSign = "/list_parameters"
	OfContainer NodeSign = "/_container/load_node"
	OfLifecycle NodeSign = "/get_transition_graph"
)

// Node returns the node whose sign the topic is, to a process that publishes it.
func (n Name) Node(sign NodeSign) (node string, ok bool) {
	node, ok = strings.CutSuffix(n.Name, string(sign))
	return node, ok && n.Kind == Reply
}
