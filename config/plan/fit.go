package plan

import (
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// A Pool is a pool and the chunks that a system can hold in it.
type Pool struct {
	// Segment is an index into the segments.
	Segment int    `json:"segment"`
	Size    uint32 `json:"size"`
	Count   uint32 `json:"count"`
	// Needed is the worst case of the declared endpoints, with every reader stalled.
	Needed uint64 `json:"needed"`
	// Allowed is Needed plus the allowances for tools and built-in traffic.
	Allowed uint64 `json:"allowed"`
	// Typical is what the declared endpoints hold while readers keep up with the largest messages.
	Typical uint64 `json:"typical"`
	// Topics are those whose messages can land here, in the manifest's order.
	Topics []string `json:"topics"`
	// Builtin says whether the pool has chunks for built-in traffic.
	Builtin bool `json:"builtin"`
}

// Bytes returns the memory that the pool takes, bookkeeping included.
func (p Pool) Bytes() uint64 { return uint64(p.Count) * chunkCost(uint64(p.Size)) }

// A Fitting is how a system fits pools that were chosen elsewhere.
type Fitting struct {
	Pools []Pool
	// Homeless are the topics whose largest message fits no pool.
	Homeless []*config.Topic
}

// Fit puts a system's topics into given pools. A declared segment is served by the given one with the
// same writer group, or else by the first.
func Fit(system *config.System, sizes Sizes, segments []roudi.Segment) Fitting {
	if len(segments) == 0 {
		segments = []roudi.Segment{{}}
	}
	all := demands(system, sizes)
	assigned := make([][]demand, len(segments))
	for _, declared := range system.Segments {
		index := max(slices.IndexFunc(segments, func(s roudi.Segment) bool { return s.Writer == declared.Writer }), 0)
		assigned[index] = append(assigned[index], all[declared]...)
	}
	var fitting Fitting
	homeless := map[*config.Topic]bool{}
	for index, segment := range segments {
		poolSizes := make([]uint64, len(segment.Pools))
		for i, pool := range segment.Pools {
			poolSizes[i] = uint64(pool.Size)
		}
		for i, pool := range fill(index, poolSizes, assigned[index]) {
			pool.Count = segment.Pools[i].Count
			fitting.Pools = append(fitting.Pools, pool)
		}
		for _, d := range assigned[index] {
			if _, last := d.reach(poolSizes); last == len(poolSizes) && d.topic != nil && !homeless[d.topic] {
				homeless[d.topic], fitting.Homeless = true, append(fitting.Homeless, d.topic)
			}
		}
	}
	return fitting
}

// fill returns pools of these sizes with the demands counted in, and no Count.
func fill(segment int, sizes []uint64, demands []demand) []Pool {
	pools := make([]Pool, len(sizes))
	for i, size := range sizes {
		pools[i] = Pool{Segment: segment, Size: uint32(size), Topics: []string{}}
	}
	for _, d := range demands {
		first, last := d.reach(sizes)
		for i := first; i <= min(last, len(pools)-1); i++ {
			pool := &pools[i]
			pool.Needed += d.writers + d.readers
			pool.Allowed += d.chunks()
			if i == last {
				pool.Typical += d.typical
			}
			if d.topic == nil {
				pool.Builtin = true
			} else {
				pool.Topics = append(pool.Topics, d.topic.Name)
			}
		}
	}
	return pools
}
