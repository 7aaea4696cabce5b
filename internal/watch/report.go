package watch

import (
	"time"

	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A Report is the state of a system under its users' names. Every text in it is safe to print. A nil
// number is unknown.
type Report struct {
	Time      time.Time  `json:"time"`
	Daemon    Daemon     `json:"daemon"`
	Discovery Discovery  `json:"discovery"`
	Pools     []*Pool    `json:"pools"`
	Topics    []*Topic   `json:"topics"`
	Processes []*Process `json:"processes"`
}

// Daemon is the RouDi that is watched.
type Daemon struct {
	// Name is "shmctl" or "iox-roudi".
	Name    string `json:"name"`
	Pid     *int   `json:"pid"`
	Running bool   `json:"running"`
	// Restarts counts the daemons that have taken the place of another while we watched.
	Restarts int `json:"restarts"`
	// UnreadablePorts are left out of the report. They could not be read in this look or the one before.
	UnreadablePorts int `json:"unreadable_ports"`
}

// Discovery says whether the endpoints that use the network are known.
type Discovery struct {
	Active bool `json:"active"`
	// Problem says why they are not, though there may be some.
	Problem string `json:"problem,omitempty"`
}

// A Pool is the chunks of one size.
type Pool struct {
	Segment   string `json:"segment"`
	Size      uint32 `json:"size"`
	Count     uint32 `json:"count"`
	Used      uint32 `json:"used"`
	LeastFree uint32 `json:"least_free"`
	// Unowned chunks were in use and in no port, in this look and the one before: they have leaked.
	Unowned uint32    `json:"unowned"`
	Holders []*Holder `json:"holders"`
	// Unreadable says that this user may not read the segment, so the sizes of its samples are unknown.
	Unreadable bool `json:"unreadable"`
}

// A Holder is an endpoint with chunks of a pool. See [inspect.Holder] for the counts.
type Holder struct {
	Topic   string `json:"topic"`
	Kind    Kind   `json:"kind"`
	Process string `json:"process"`
	Pid     *int   `json:"pid"`
	Role    string `json:"role"`
	Chunks  int    `json:"chunks"`
	Alone   int    `json:"alone"`
	Loaned  int    `json:"loaned"`
	Latest  int    `json:"latest"`
	History int    `json:"history"`
	Queued  int    `json:"queued"`
	Taken   int    `json:"taken"`

	Endpoint *Endpoint `json:"-"`
}

// A Transport is the way that samples travel.
type Transport string

// The transports. Mixed is for a topic with endpoints on both.
const (
	SharedMemory Transport = "shm"
	Network      Transport = "network"
	Mixed        Transport = "mixed"
)

// A Topic is a stream of samples.
type Topic struct {
	Name
	// Builtin marks what every ROS node has, such as its parameter services.
	Builtin   bool      `json:"builtin"`
	Transport Transport `json:"transport"`
	// Reason says why some endpoints use the network.
	Reason string `json:"reason,omitempty"`
	// Encoding is "raw", "serialized", "mixed" if the publishers differ, or nil.
	Encoding *string `json:"encoding"`
	Traffic
	// MaxSize is the largest sample seen.
	MaxSize *uint32 `json:"max_size"`
	// Backlog is that of the fullest subscription.
	Backlog
	Publishers    []*Endpoint `json:"publishers"`
	Subscriptions []*Endpoint `json:"subscriptions"`
}

// Traffic is what went through shared memory.
type Traffic struct {
	// Rate is samples a second over the last few seconds, and Bandwidth that times the latest Size.
	Rate      *float64 `json:"rate"`
	Bandwidth *float64 `json:"bandwidth"`
	Size      *uint32  `json:"size"`
	// Sent counts samples, and Lost those that were pushed out of a full iceoryx queue. A topic's counts
	// keep those of the endpoints that left while we watched.
	Sent uint64 `json:"sent"`
	Lost uint64 `json:"lost"`
	// LossRate is how fast Lost grows.
	LossRate *float64 `json:"loss_rate"`
}

// Losing reports whether Lost has grown in the last few seconds.
func (t Traffic) Losing() bool { return t.LossRate != nil && *t.LossRate > 0 }

// A Backlog is the samples that a subscription has not finished with.
type Backlog struct {
	// Queued samples wait in iceoryx's queue, which holds Capacity.
	Queued   int `json:"queued"`
	Capacity int `json:"queue_capacity"`
	// Taken samples are with the program, or in Cyclone DDS's cache of the same capacity.
	Taken int `json:"taken"`
	// CacheFull says that Cyclone's cache has stayed full since the look before. Each new sample then
	// pushes an old one out, which nothing outside the process can count.
	CacheFull bool `json:"cache_full"`
}

// An Endpoint is one end of a topic.
type Endpoint struct {
	// Role is "publisher", "subscription", "client" or "server".
	Role      string    `json:"role"`
	Process   string    `json:"process"`
	Pid       *int      `json:"pid"`
	Transport Transport `json:"transport"`
	Reason    string    `json:"reason,omitempty"`
	// Depth is a subscription's queue, or what a publisher keeps for late subscriptions.
	Depth int `json:"depth"`
	Traffic
	Backlog
	Chunks int `json:"chunks"`

	Topic *Topic   `json:"-"`
	Owner *Process `json:"-"`
	// End tells the two lists of the topic apart.
	End qos.Role `json:"-"`
}

// A Process is a client of the daemon, or a DDS participant on this machine.
type Process struct {
	Name string `json:"name"`
	Pid  *int   `json:"pid"`
	// Runtime is its iceoryx name, and empty if it has shared memory off.
	Runtime string   `json:"runtime"`
	Nodes   []string `json:"nodes"`
	// Readers and Writers count its ports on shared memory.
	Readers int `json:"readers"`
	Writers int `json:"writers"`
	// ReaderLimit is nil unless all its readers share one listener, as Cyclone DDS's do.
	ReaderLimit *int `json:"reader_limit"`
	// Chunks and Bytes are what its ports hold. A chunk counts for each port that holds it.
	Chunks int    `json:"chunks"`
	Bytes  uint64 `json:"bytes"`
	Lost   uint64 `json:"lost"`

	Endpoints []*Endpoint `json:"-"`
}
