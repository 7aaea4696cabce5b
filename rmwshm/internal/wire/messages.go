package wire

import (
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Type is a runtime::IpcMessageType. A request's reply is the next number, or Refused.
type Type uint8

// The types. Those between Register and KeepAlive create a port; see Create.
const (
	Register      Type = 1
	KeepAlive     Type = 17
	Terminate     Type = 18
	PrepareToStop Type = 20
	Refused       Type = 22
	// Unused is no request of any daemon, so a registered runtime gets Unsupported for it.
	Unused      Type = 23
	Unsupported Type = 26
)

const firstCreate = 3

// Create returns the type of the request for a kind of port.
func Create(kind port.Kind) Type { return firstCreate + 2*Type(kind) }

// Creates reports whether t asks for a port.
func (t Type) Creates() bool { return t >= firstCreate && t < KeepAlive && t%2 == 1 }

// Kind returns what a request that Creates asks for.
func (t Type) Kind() port.Kind { return port.Kind((t - firstCreate) / 2) }

// Done returns the type of the reply that grants request t.
func (t Type) Done() Type { return t + 1 }

// A Refusal is a runtime::IpcMessageErrorType.
type Refusal uint8

// Refusals that hold for one kind only.
const (
	DuplicatePublisher Refusal = 2
	ReservedService    Refusal = 3
)

// NoWritableSegment returns the refusal of a sender whose user may write no segment.
func NoWritableSegment(kind port.Kind) Refusal {
	return [port.Kinds]Refusal{port.Publisher: 6, port.Client: 11, port.Server: 14}[kind]
}

// Exhausted returns the refusal for want of room. A second server of a service gets it too.
func Exhausted(kind port.Kind) Refusal {
	return [port.Kinds]Refusal{port.Publisher: 17, port.Subscriber: 18, port.Client: 19, port.Server: 20, port.ConditionVariable: 21, port.Interface: 1, port.Node: 23}[kind]
}

// A Version is a version::VersionInfo.
type Version struct {
	Major, Minor, Patch, Tweak uint16
	BuildDate, Commit          string
}

// NativeCommit in a Version marks a client that is written with this module.
const NativeCommit = "shmctl"

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch) }

// A Request goes from a runtime to the daemon. Every request names its runtime in Spec.
type Request struct {
	Type Type
	Spec port.Spec

	// The rest is for Register. The reply repeats the Token.
	Pid, UID uint32
	Token    uint64
	Version  Version
}

// Encode returns the datagram for r.
func (r *Request) Encode() []byte { return encode(r.walk) }

// DecodeRequest reads a datagram.
func DecodeRequest(message []byte) (Request, error) {
	var r Request
	err := decode(message, r.walk)
	return r, err
}

func (r *Request) walk(c *codec) {
	number(c, &r.Type)
	c.text(&r.Spec.Runtime, limits.NameLength)
	switch {
	case r.Type == Register:
		number(c, &r.Pid)
		number(c, &r.UID)
		number(c, &r.Token)
		c.nested(r.Version.walk)
	case r.Type.Creates():
		r.Spec.Kind = r.Type.Kind()
		walkSpec(c, &r.Spec)
	case r.Type != KeepAlive && r.Type != Terminate && r.Type != PrepareToStop:
		c.in = "" // whatever follows, the answer is Unsupported
	}
}

func (v *Version) walk(c *codec) {
	for _, n := range []*uint16{&v.Major, &v.Minor, &v.Patch, &v.Tweak} {
		number(c, n)
	}
	c.text(&v.BuildDate, MaxMessage)
	c.text(&v.Commit, MaxMessage)
}

func walkSpec(c *codec, s *port.Spec) {
	switch s.Kind {
	case port.ConditionVariable:
	case port.Interface:
		number(c, &s.Service.Interface)
		c.text(&s.Node, limits.NameLength)
	case port.Node:
		c.nested(func(c *codec) {
			c.text(&s.Node, limits.NameLength)
			number(c, new(uint64)) // the device, which stock ignores too
		})
	default:
		c.nested(func(c *codec) { walkService(c, &s.Service) })
		c.nested(func(c *codec) { walkOptions(c, s) })
		c.nested(func(c *codec) {
			for range 3 { // port type, device and memory type, which nothing reads
				number(c, new(uint32))
			}
		})
	}
}

func walkService(c *codec, s *port.Service) {
	for _, part := range []*string{&s.Name, &s.Instance, &s.Event} {
		c.text(part, limits.NameLength)
	}
	for i := range s.Hash {
		number(c, &s.Hash[i])
	}
	number(c, &s.Scope)
	number(c, &s.Interface)
}

func walkOptions(c *codec, s *port.Spec) {
	receives := s.Kind != port.Publisher
	if receives {
		number(c, &s.Capacity)
	}
	if s.Kind == port.Publisher || s.Kind == port.Subscriber {
		number(c, &s.History)
	}
	c.text(&s.Node, limits.NameLength)
	c.flag(&s.Active)
	if receives {
		c.blocking(&s.BlockingQueue)
	}
	if s.Kind == port.Subscriber {
		c.flag(&s.NeedsHistory)
	} else {
		c.blocking(&s.Patient)
	}
}

// A Reply goes from the daemon to a runtime.
type Reply struct {
	Type Type
	// Offset locates the new port, or the segment manager, in the segment with this id.
	Offset, Segment uint64
	// Size, of the management segment, and Token answer Register.
	Size, Token uint64
	Refusal     Refusal
}

// Encode returns the datagram for r.
func (r *Reply) Encode() []byte { return encode(r.walk) }

// DecodeReply reads a datagram.
func DecodeReply(message []byte) (Reply, error) {
	var r Reply
	err := decode(message, r.walk)
	return r, err
}

func (r *Reply) walk(c *codec) {
	number(c, &r.Type)
	switch {
	case r.Type == Register.Done():
		for _, n := range []*uint64{&r.Size, &r.Offset, &r.Token, &r.Segment} {
			number(c, n)
		}
	case (r.Type - 1).Creates():
		number(c, &r.Offset)
		number(c, &r.Segment)
	case r.Type == Refused:
		number(c, &r.Refusal)
	}
}
