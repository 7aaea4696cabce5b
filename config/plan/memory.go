package plan

import (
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
	return sizeFor(payload, uint64(topic.UserHeader), uint64(max(topic.Alignment, limits.ChunkAlignment)))
}

func cycloneSize(payload uint64) uint64 {
	return sizeFor(payload, cycloneHeader, limits.ChunkAlignment)
}

// sizeFor follows iceoryx's ChunkSettings, which allows for the worst padding.
func sizeFor(payload, userHeader, alignment uint64) uint64 {
	overhead := alignment - limits.ChunkAlignment
	if userHeader > 0 {
		overhead = alignUp(userHeader, 4) + alignment
	}
	return alignUp(max(overhead+payload, 1), limits.ChunkAlignment)
}

// chunkCost is the memory that one more chunk in a pool of size takes.
func chunkCost(size uint64) uint64 { return size + limits.ChunkHeaderSize + bookkeeping }

// mostChunks is the largest count that a pool of size can have.
func mostChunks(size uint64) uint64 { return limits.PoolBytes / (size + limits.ChunkHeaderSize) }

// Footprint returns the bytes of /dev/shm that a daemon takes for segments.
func Footprint(daemon config.Daemon, segments []roudi.Segment) uint64 {
	total := uint64(4 << 20)
	if daemon == config.StockDaemon {
		total = 65_719_112
	}
	for _, segment := range segments {
		for _, pool := range segment.Pools {
			total += uint64(pool.Count)*chunkCost(uint64(pool.Size)) + 16
		}
	}
	return total
}

// DockerSize returns the MiB to give to Docker's --shm-size for a footprint. It leaves a margin for
// what else lives in /dev/shm and for other builds of iceoryx.
func DockerSize(footprint uint64) uint64 {
	const margin, step = 8 << 20, 16 << 20
	return alignUp(footprint+margin, step) >> 20
}

func alignUp(n, alignment uint64) uint64 { return (n + alignment - 1) / alignment * alignment }
