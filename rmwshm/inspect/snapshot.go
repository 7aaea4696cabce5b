package inspect

import (
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Snapshot is one look at a system that keeps running meanwhile, so its numbers are each true at
// slightly different moments. It holds no pointer into shared memory. Names are what clients chose and
// may contain any bytes.
type Snapshot struct {
	Time      time.Time
	Daemon    Daemon
	Pools     []*Pool
	Ports     []*Port
	Processes []*Process
	// Skipped counts the ports that were half made, or whose queues are of a kind that we cannot read.
	Skipped int
	// Departed are the senders that have gone since the previous Snapshot, with what their last samples
	// left behind. Only Kind, ID, Service and Samples are set.
	Departed []*Port
}

// Daemon describes the RouDi that made the segments.
type Daemon struct {
	// Stock is true for iox-roudi.
	Stock bool
	// Pid is 0 if the daemon cannot be seen from this PID namespace.
	Pid int
	// Stopped says that the daemon has ended, and this is what it left. Connected clients go on without it.
	Stopped bool
	// Generation counts the sets of segments that the Inspector has seen. Port ids start again with each.
	Generation int
	Limits     limits.Build
}

// A Pool is the chunks of one size in one segment.
type Pool struct {
	// Segment is the name of the segment's writer group.
	Segment string
	// Size is as in roudi.toml: without the chunk header.
	Size, Count, Used uint32
	// LeastFree is the low-water mark since the pool was made.
	LeastFree uint32
	// Holders have the most chunks first. A chunk with several holders counts for each.
	Holders []*Holder
	// Held is how many different chunks the holders have. The rest of Used is on the move or leaked.
	Held uint32
	// Unreadable says that this user may not read the segment, so the sizes of its samples are unknown.
	Unreadable bool
}

// A Holder is a port that keeps chunks of a pool from being free.
type Holder struct {
	Port *Port
	// Chunks is how many different chunks it holds, and Alone how many of them no other port does.
	Chunks, Alone int
	Holdings
}

// Holdings counts chunks by why they are held. A publisher's latest chunk is often in its history too.
type Holdings struct {
	// Loaned chunks are being filled. Latest is the one a sender keeps for its next loan, and History
	// those it keeps for late subscribers.
	Loaned, Latest, History int
	// Queued chunks wait to be taken. Taken ones are not yet released.
	Queued, Taken int
}

// A Kind is a sort of port. Its String is its name in lower case.
type Kind = port.Kind

// The kinds.
const (
	Publisher  = port.Publisher
	Subscriber = port.Subscriber
	Client     = port.Client
	Server     = port.Server
)

// A Service is what a port sends or receives. Ports match when all three parts are equal.
type Service struct{ Name, Instance, Event string }

// A Port is a publisher, subscriber, client or server. The daemon's own are left out.
type Port struct {
	Kind    Kind
	ID      uint64
	Service Service
	Process *Process
	Node    string
	Options Options
	// Active says that it offers, subscribes or connects at present.
	Active bool
	// Holdings covers all pools.
	Holdings Holdings

	// Sent counts the samples of a publisher, client or server.
	Sent uint64
	// Links are the ports that it delivers to.
	Links []*Port
	// Samples is nil until the port has sent one that this user may read.
	Samples *Samples

	// Lost counts the samples that senders pushed out of the port's full queue. It is never too high,
	// and is too low only by a push under way and by each refused TryPublish that had found room here.
	Lost uint64
	// Watcher tells apart the wait sets and listeners that queues are attached to. It is 0 for none.
	Watcher uint64
}

// Options are what a port was made with.
type Options struct {
	// History is what a publisher keeps or a subscriber asks for.
	History       int
	QueueCapacity int
	// BlockingQueue makes senders with Backpressure wait for room.
	BlockingQueue, Backpressure bool
	RequireHistory              bool
}

// Samples describes what a port has sent, from the headers that are still in the pools. A chunk keeps its
// header until it is loaned again, so these reach back before the first Snapshot, with gaps.
type Samples struct {
	// Latest, Smallest and Largest are payload sizes.
	Latest, Smallest, Largest uint32
	// LargestChunk is the Size of the largest pool that they lie in. A sender reuses its chunk for a
	// smaller sample, so this can tell of a sample whose own header is gone.
	LargestChunk              uint32
	UserHeaderSize, Alignment uint32
	// Encoding and Writer, a DDS GUID in network order, are read from a user header that has the shape of
	// Cyclone DDS's. They mean something only if the service is Cyclone's.
	Encoding Encoding
	Writer   [16]byte
}

// An Encoding says what Cyclone DDS put in a chunk.
type Encoding uint32

// The encodings, with Cyclone's values.
const (
	UnknownEncoding Encoding = iota
	Raw
	Serialized
)

// A Process is a runtime that is registered with the daemon.
type Process struct {
	// Name is the runtime name.
	Name string
	// Pid is in this PID namespace if Visible. Otherwise it is what the process says of itself, or 0.
	Pid     int
	Visible bool
	Ports   []*Port
}
