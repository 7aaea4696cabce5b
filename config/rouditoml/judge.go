package rouditoml

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/shmctl/shmctl/rmwshm/limits"
)

const (
	maxSegments = limits.Segments
	maxPools    = limits.PoolsPerSegment
	// maxSize is the largest size whose chunk, header included, still counts in 32 bits.
	maxSize = (math.MaxUint32 - limits.ChunkHeaderSize) / limits.ChunkAlignment * limits.ChunkAlignment
	// largeChunk is a size at which a chunk is wasted on the discovery and parameter traffic of ROS.
	largeChunk = 16 << 10
)

func aligned(size uint32) uint64 {
	return (uint64(size) + limits.ChunkAlignment - 1) / limits.ChunkAlignment * limits.ChunkAlignment
}

// judgeSegment reports what goes wrong after RouDi has read a segment and begins to build it.
func (r *reader) judgeSegment(s segment) {
	for i, p := range s.pools {
		size := r.at(p.table.fields["size"])
		bytes := (uint64(p.Size) + limits.ChunkHeaderSize) * uint64(p.Count)
		switch {
		case p.Size > maxSize:
			r.Error(size, "roudi-value", fmt.Sprintf("RouDi aborts on a size of %d", p.Size), fmt.Sprintf("use at most %d", uint32(maxSize)))
		case uint64(p.Size) != aligned(p.Size):
			r.Error(size, "pool-alignment", fmt.Sprintf("RouDi aborts on the size %d, which is not a multiple of %d", p.Size, limits.ChunkAlignment), fmt.Sprintf("write size = %d", aligned(p.Size)))
		case bytes > limits.PoolBytes:
			r.Warn(size, "pool-over-4gib", fmt.Sprintf("the pool takes %s, and iceoryx locates a chunk in 32 bits: chunks past 4 GiB overlap the first ones", humanize.IBytes(bytes)),
				fmt.Sprintf("lower count to at most %d", limits.PoolBytes/(uint64(p.Size)+limits.ChunkHeaderSize)))
		}
		if i == 0 {
			continue
		}
		if before := s.pools[i-1]; p.Size == before.Size {
			r.Error(size, "pool-order", fmt.Sprintf("RouDi aborts on a second pool of size %d", p.Size), "merge the two by adding their counts", r.at(before.table).Note("the first one"))
		} else if p.Size < before.Size {
			r.Error(size, "pool-order", fmt.Sprintf("RouDi aborts on the size %d after the larger %d", p.Size, before.Size), "list the pools by increasing size", r.at(before.table).Note("the larger pool"))
		}
	}
	if len(s.pools) == 1 && s.complete && s.pools[0].Size >= largeChunk {
		r.Info(r.at(s.pools[0].table), "single-large-pool", fmt.Sprintf("every message, however small, takes a chunk of %s from the only pool", humanize.IBytes(uint64(s.pools[0].Size))),
			"add a pool of many small chunks in front; shmctl plan works out the counts")
	}
	// A missing writer group stops RouDi, so only a reader group of its own can go unnoticed.
	if s.reader != "" && s.reader != s.writer {
		r.Warn(r.at(s.table.fields["reader"]), "roudi-group", fmt.Sprintf("where the group %.60q does not exist, RouDi starts all the same and grants it nothing", s.reader),
			"make sure that getent group finds it on every machine that uses this file")
	}
}

func (r *reader) judgeWriters() {
	first := map[string]*node{}
	for _, s := range r.segments {
		if other, taken := first[s.writer]; taken {
			r.Warn(r.at(s.table), "shared-writer", "two segments have the same writer group: RouDi gets ready, and then every client aborts",
				"merge the segments, or give each its own writer", r.at(other).Note("the other segment"))
		} else {
			first[s.writer] = s.table
		}
	}
}
