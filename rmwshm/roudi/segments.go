package roudi

import (
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Pool is a set of equal chunks. A loan uses the smallest pool that fits and no other.
type Pool struct {
	// Size is the bytes of a chunk after its header: user header, padding and payload.
	Size uint32
	// Count is the number of chunks.
	Count uint32
}

// A Segment is one file of pools in /dev/shm, named after its writer group.
type Segment struct {
	// Reader and Writer name the groups with access. Empty means the daemon's effective group.
	Reader, Writer string
	// Pools are in strictly increasing order of size.
	Pools []Pool
}

// DefaultSegments returns the pools that iox-roudi reserves when it has no configuration.
func DefaultSegments() []Segment {
	return []Segment{{Pools: []Pool{
		{Size: 128, Count: 10000},
		{Size: 1 << 10, Count: 5000},
		{Size: 16 << 10, Count: 1000},
		{Size: 128 << 10, Count: 200},
		{Size: 512 << 10, Count: 50},
		{Size: 1 << 20, Count: 30},
		{Size: 4 << 20, Count: 10},
	}}}
}

// Validate reports why a daemon cannot have these segments. It does not look at the machine.
func Validate(segments []Segment) error {
	if len(segments) == 0 || len(segments) > limits.Segments {
		return fmt.Errorf("there are %d segments; declare from 1 to %d", len(segments), limits.Segments)
	}
	for i, segment := range segments {
		if err := validatePools(segment.Pools); err != nil {
			return fmt.Errorf("segment %d: %w", i+1, err)
		}
	}
	return nil
}

func validatePools(pools []Pool) error {
	if len(pools) == 0 || len(pools) > limits.PoolsPerSegment {
		return fmt.Errorf("there are %d pools; declare from 1 to %d", len(pools), limits.PoolsPerSegment)
	}
	var chunks uint64
	for i, p := range pools {
		switch chunks += uint64(p.Count); {
		case p.Size == 0 || p.Size%limits.ChunkAlignment != 0:
			return fmt.Errorf("the pool size %d is not a positive multiple of %d", p.Size, limits.ChunkAlignment)
		case p.Count == 0:
			return fmt.Errorf("the pool of size %d has a count of 0; remove it or give it chunks", p.Size)
		case i > 0 && p.Size <= pools[i-1].Size:
			return fmt.Errorf("the pool of size %d follows one of size %d; list each size once, smallest first", p.Size, pools[i-1].Size)
		case p.bytes() > limits.PoolBytes:
			return fmt.Errorf("the pool of size %d takes 4 GiB or more, which stock clients cannot address; lower its count", p.Size)
		case (chunks+spareRecords)*recordStride > limits.PoolBytes:
			return fmt.Errorf("there are over %d chunks, which stock clients cannot address; lower the counts", limits.PoolBytes/recordStride-spareRecords)
		}
	}
	return nil
}

func (p Pool) blockSize() uint64 { return uint64(p.Size) + limits.ChunkHeaderSize }
func (p Pool) bytes() uint64     { return p.blockSize() * uint64(p.Count) }
