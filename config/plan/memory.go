package plan

import (
	"cmp"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/rmwshm/limits"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

const (
	// cycloneHeader is the user header that Cyclone DDS puts before every payload.
	cycloneHeader = 56
	// bookkeeping is the management memory of a chunk: its record and two free-list entries.
	bookkeeping = 64
)

// poolSize returns the least size of a pool that takes a payload of the topic.
func poolSize(topic *config.Topic, payload uint64) uint64 {
	if !topic.Plain {
		return cycloneSize(payload)
	}
	return sizeFor(payload, uint64(topic.UserHeader), cmp.Or(uint64(topic.Alignment), limits.ChunkAlignment))
}

func cycloneSize(payload uint64) uint64 {
	return sizeFor(payload, cycloneHeader, limits.ChunkAlignment)
}

func sizeFor(payload, userHeader, alignment uint64) uint64 {
	return alignUp(max(payload+limits.PayloadOverhead(userHeader, alignment), 1), limits.ChunkAlignment)
}

// chunkCost is the memory that one more chunk in a pool of size takes.
func chunkCost(size uint64) uint64 { return size + limits.ChunkHeaderSize + bookkeeping }

// mostChunks is the largest count that a pool of size can have.
func mostChunks(size uint64) uint64 { return limits.PoolBytes / (size + limits.ChunkHeaderSize) }

// Footprint returns the bytes of /dev/shm that a daemon takes when it starts with segments.
func Footprint(daemon config.Daemon, segments []roudi.Segment) uint64 {
	if daemon == config.StockDaemon {
		return roudi.StockFootprint(segments)
	}
	return roudi.Footprint(segments)
}

// portBytes returns what our daemon adds to its footprint as the system connects. Nodes outside the
// listed processes are taken to have a process each.
func portBytes(system *config.System) uint64 {
	processes := len(system.Processes) + system.Plan.Nodes
	readers, writers := config.Entities{Nodes: 1}.Ports()
	readers, writers = readers*system.Plan.Nodes, writers*system.Plan.Nodes
	for _, process := range system.Processes {
		r, w := process.Ports()
		readers, writers = readers+r, writers+w
	}
	for _, topic := range system.Topics {
		readers, writers = readers+topic.OtherSubscriptions+topic.Tools, writers+topic.OtherPublishers
	}
	return roudi.PortFootprint(min(processes, limits.Processes), min(writers, limits.Publishers), min(readers, limits.Subscribers))
}

// DockerSize returns the MiB to give to Docker's --shm-size for a footprint. It leaves a margin for
// what else lives in /dev/shm and for other builds of iceoryx.
func DockerSize(footprint uint64) uint64 {
	const margin, step = 8 << 20, 16 << 20
	return alignUp(footprint+margin, step) >> 20
}

func alignUp(n, alignment uint64) uint64 { return (n + alignment - 1) / alignment * alignment }
