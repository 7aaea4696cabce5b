package config

import (
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Topic is a stream of messages and the sizes that they can have.
type Topic struct {
	Source
	// Name is a full ROS name such as /scan, or the DDS name of half a service such as rr/mapReply.
	// A Plain topic's name is free; by custom it is SERVICE/INSTANCE/EVENT.
	Name string
	// Type is a full ROS type name, or empty. With a MaxSize it may be any text.
	Type string
	// Plain marks a topic of iceoryx programs that do not go through Cyclone DDS.
	Plain bool
	// UserHeader and Alignment are in bytes, and only set for a Plain topic.
	UserHeader, Alignment uint32

	// Bounds are the most elements of unbounded fields, by dotted path, shorthands included.
	Bounds map[string]uint64
	// MinSize and MaxSize are a message's bytes. Zero leaves them to the type.
	MinSize, MaxSize uint64
	// ZeroCopy demands that messages are neither serialized nor copied.
	ZeroCopy bool

	// QoS, Loans and Held are the defaults of the topic's endpoints.
	QoS         qos.Profile
	Loans, Held int
	// Tools is how many occasional readers are planned for.
	Tools int
	// Segment is where publishers outside the listed processes write.
	Segment *Segment
	Rules   Rules

	// Publishers and Subscriptions are the endpoints in the listed processes.
	Publishers, Subscriptions []*Endpoint
	// OtherPublishers and OtherSubscriptions count the endpoints in no listed process. Unless the
	// manifest says otherwise, a topic has one at each end that no process declares.
	OtherPublishers, OtherSubscriptions int

	// Comment is written above the topic by [Marshal].
	Comment string
}

// AddTopic appends a ROS topic with every default set, for the caller to fill in.
func (s *System) AddTopic(name string) *Topic {
	topic := &Topic{
		Name: name, QoS: defaultQoS(false), Loans: 1, Held: 1, Tools: s.Plan.Tools,
		Segment: s.Segments[0], OtherPublishers: 1, OtherSubscriptions: 1,
	}
	s.Topics = append(s.Topics, topic)
	return topic
}

// SetPlain makes a new topic one of plain iceoryx, with iceoryx's defaults.
func (t *Topic) SetPlain() { t.Plain, t.Tools, t.QoS = true, 0, defaultQoS(true) }

// defaultQoS gives a plain subscriber the queue that iceoryx does: the longest.
func defaultQoS(plain bool) qos.Profile {
	if plain {
		return qos.Profile{Depth: limits.QueueCapacity}
	}
	return qos.Default()
}

// Channel returns the names under which DDS and iceoryx know a topic that is not Plain.
func (t *Topic) Channel() rosname.Channel {
	kind, name := rosname.FromDDSTopic(t.Name)
	if kind == rosname.Plain && len(name) > 0 && name[0] == '/' {
		kind = rosname.Topic
	}
	return rosname.Channel{Kind: kind, Name: name, Type: t.Type}
}

func (t *Topic) held(role qos.Role) int {
	if role == qos.Writer {
		return t.Loans
	}
	return t.Held
}

// An Endpoint is one publisher or subscription in a process.
type Endpoint struct {
	Source
	Role    qos.Role
	Topic   *Topic
	Process *Process
	QoS     qos.Profile
	// Held is how many messages the program has in its hands at once: a publisher's open loans, or a
	// subscription's samples in callbacks or kept by them.
	Held int
}

// Connect adds an endpoint with its topic's defaults to the process and to the topic. The topic's
// first one in a role replaces the endpoint that was assumed.
func (p *Process) Connect(role qos.Role, topic *Topic) *Endpoint {
	endpoint := &Endpoint{Role: role, Topic: topic, Process: p, QoS: topic.QoS, Held: topic.held(role)}
	listed, others, key := &topic.Publishers, &topic.OtherPublishers, "publishers"
	if role == qos.Reader {
		listed, others, key = &topic.Subscriptions, &topic.OtherSubscriptions, "subscriptions"
	}
	if _, stated := topic.Where(key); !stated && len(*listed) == 0 {
		*others = 0
	}
	*listed = append(*listed, endpoint)
	p.Endpoints = append(p.Endpoints, endpoint)
	return endpoint
}

// Shared reports whether the endpoint uses shared memory, taking shm = "auto" for on.
func (e *Endpoint) Shared() bool {
	return e.Topic.Plain || e.Process.Shm != ShmOff && e.QoS.Eligible(e.Role)
}

// WhereQoS returns the position that decides a QoS key such as "depth": the endpoint's own key or
// preset, else its topic's, else the endpoint.
func (e *Endpoint) WhereQoS(key string) finding.Position {
	for _, source := range []Source{e.Source, e.Topic.Source} {
		for _, name := range []string{key, "preset"} {
			if at, ok := source.Where("qos", name); ok {
				return at
			}
		}
	}
	return e.Position
}
