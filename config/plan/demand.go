package plan

import (
	"math"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A demand is the chunks that one topic, or one allowance, can hold in one segment. Its messages may
// all have any size in their range, so it counts in full in every pool that the range reaches.
type demand struct {
	// topic is nil for built-in traffic.
	topic *config.Topic
	// least and most are the pool sizes that its smallest and largest messages need.
	least, most uint64
	// writers and readers are the worst case of the manifest's endpoints, and allowance is for others.
	writers, readers, allowance uint64
	// typical is what is held while every reader keeps up.
	typical uint64
}

// chunks saturates at a count that fits no pool, which keeps sums of counts from overflowing.
func (d demand) chunks() uint64 { return min(d.writers+d.readers+d.allowance, math.MaxUint32) }

// A holder is a group of alike endpoints of a topic.
type holder struct {
	// endpoint is nil for those outside the listed processes.
	endpoint    *config.Endpoint
	role        qos.Role
	profile     qos.Profile
	held, count int
	plain       bool
}

// worst is the most chunks that the group can hold at once.
func (h holder) worst() uint64 {
	var each int
	switch depth := h.profile.Kept(); {
	case h.role == qos.Writer:
		// A publisher keeps its history, or else its last chunk for reuse.
		each = max(min(h.profile.Latched(), limits.History), 1) + h.held
	case h.plain:
		// One more is on its way from the queue to the program.
		each = h.profile.QueueCapacity() + h.held + 1
	default:
		// Behind the queue is Cyclone's cache of the same depth. iceoryx lets a subscriber take one
		// chunk past its limit, and pops another before it refuses.
		each = h.profile.QueueCapacity() + min(depth+h.held+1, limits.QueueCapacity+2)
	}
	return uint64(each) * uint64(h.count)
}

// holders returns the endpoints of a topic in one role that use shared memory.
func holders(topic *config.Topic, role qos.Role) []holder {
	listed, others := topic.Publishers, holder{held: topic.Loans, count: topic.OtherPublishers}
	if role == qos.Reader {
		listed, others = topic.Subscriptions, holder{held: topic.Held, count: topic.OtherSubscriptions}
	}
	var groups []holder
	for _, endpoint := range listed {
		if endpoint.Shared() {
			groups = append(groups, holder{endpoint, role, endpoint.QoS, endpoint.Held, 1, topic.Plain})
		}
	}
	if others.count > 0 && (topic.Plain || topic.QoS.Eligible(role)) {
		others.role, others.profile, others.plain = role, topic.QoS, topic.Plain
		groups = append(groups, others)
	}
	return groups
}

// heldBack is the chunks that our daemon can queue for readers that have not yet discovered a writer.
// It does so for latched samples and for calls, with a queue for each writer. A reader that waits for
// the only writer holds nothing itself, so then its own share covers that queue.
func heldBack(topic *config.Topic) uint64 {
	var writers, deepest int
	for _, writer := range holders(topic, qos.Writer) {
		if isCall(topic) || writer.profile.Latched() > 0 {
			writers += writer.count
		}
	}
	if topic.Plain || writers < 2 {
		return 0
	}
	for _, reader := range holders(topic, qos.Reader) {
		if isCall(topic) || reader.profile.HistoryRequest() > 0 {
			deepest = max(deepest, reader.profile.QueueCapacity())
		}
	}
	return uint64(writers) * uint64(deepest)
}

// isCall reports whether the topic is the requests or the replies of a service.
func isCall(topic *config.Topic) bool {
	kind := topic.Channel().Kind
	return !topic.Plain && (kind == rosname.Request || kind == rosname.Reply)
}

func tools(system *config.System, topic *config.Topic) holder {
	return holder{role: qos.Reader, profile: qos.Profile{Depth: system.Plan.ToolDepth}, held: 1, count: topic.Tools, plain: topic.Plain}
}

// writersBySegment is empty for a topic that takes no chunks.
func writersBySegment(topic *config.Topic) map[*config.Segment][]holder {
	writers := map[*config.Segment][]holder{}
	for _, writer := range holders(topic, qos.Writer) {
		segment := topic.Segment
		if writer.endpoint != nil {
			segment = writer.endpoint.Process.Segment
		}
		writers[segment] = append(writers[segment], writer)
	}
	return writers
}

// demands returns what each segment must hold. A reader may fill up from any of its topic's
// publishers, so it counts in each of their segments.
func demands(system *config.System, sizes Sizes) map[*config.Segment][]demand {
	all := map[*config.Segment][]demand{}
	carriesROS := map[*config.Segment]bool{}
	for _, topic := range system.Topics {
		carriesROS[topic.Segment] = carriesROS[topic.Segment] || !topic.Plain && topic.OtherPublishers+topic.OtherSubscriptions > 0
		size := sizes[topic]
		if !size.Known {
			continue
		}
		d := demand{topic: topic, least: poolSize(topic, size.Min), most: poolSize(topic, size.Max), allowance: tools(system, topic).worst()}
		var inHand uint64
		for _, reader := range holders(topic, qos.Reader) {
			d.readers += reader.worst()
			inHand += uint64(reader.held) * uint64(reader.count)
		}
		d.readers += heldBack(topic)
		for segment, writers := range writersBySegment(topic) {
			d.writers = 0
			for _, writer := range writers {
				d.writers += writer.worst()
			}
			d.typical = d.writers + inHand
			all[segment] = append(all[segment], d)
		}
	}
	for _, process := range system.Processes {
		carriesROS[process.Segment] = carriesROS[process.Segment] || nodesIn(process) > 0
	}
	for _, segment := range system.Segments {
		if carriesROS[segment] || system.Plan.Nodes > 0 {
			all[segment] = append(all[segment], builtin(system)...)
		}
	}
	return all
}

func builtin(system *config.System) []demand {
	nodes := countNodes(system)
	var allowances []demand
	var smallest uint64
	for _, allowance := range system.Plan.Builtin {
		if chunks := allowanceChunks(allowance, nodes); chunks > 0 {
			allowances = append(allowances, demand{least: cycloneSize(min(smallest, allowance.MaxSize)), most: cycloneSize(allowance.MaxSize), allowance: chunks})
		}
		// Messages that round up to this allowance's size share its pools.
		smallest = alignUp(allowance.MaxSize, limits.ChunkAlignment) + 1
	}
	return allowances
}

func allowanceChunks(allowance config.Allowance, nodes int) uint64 {
	return uint64(allowance.Chunks) + uint64(allowance.PerNode)*uint64(nodes)
}

func countNodes(system *config.System) int {
	nodes := system.Plan.Nodes
	for _, process := range system.Processes {
		nodes += nodesIn(process)
	}
	return nodes
}

func nodesIn(process *config.Process) int {
	if process.Shm == config.ShmOff {
		return 0
	}
	return process.Entities.AllNodes()
}
