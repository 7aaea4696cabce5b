// Package plan sizes iceoryx's pools for a system.
//
// A loan is served by the smallest pool that fits and by no other, so a pool must have room for every
// topic that can land in it, with all their readers stalled. [Measure] finds the range of each topic's
// sizes, and [New] counts the chunks that its endpoints can hold and chooses the cheapest pools.
package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm/limits"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// A Plan is the pools for a system and the arithmetic behind them.
type Plan struct {
	System *config.System
	// Pools are in order of segment and size.
	Pools []Pool
	// Topics are in the manifest's order.
	Topics []Topic
}

// A Topic is one topic's share of a plan.
type Topic struct {
	*config.Topic
	Size Size
	// Writers, Readers and Tools are the most chunks that each can hold, in every pool that the topic
	// can land in. Typical is what is held while readers keep up.
	Writers, Readers, Tools, Typical uint64
	// Pools is how many pools that is, and Bytes the memory in them all.
	Pools int
	Bytes uint64

	// chunkBytes is the cost of one more chunk in every pool of the topic, and spread the part of
	// Bytes that is in pools too small for its largest messages.
	chunkBytes, spread uint64
}

// Worst returns the topic's count in each of its pools.
func (t *Topic) Worst() uint64 { return t.Writers + t.Readers + t.Tools }

// idlePoolSize is for a segment that nothing uses, since RouDi refuses one without a pool.
const idlePoolSize = 128

// New plans the pools of a system. Its error is a [*config.Error].
func New(system *config.System) (*Plan, error) {
	sizes, findings := Measure(system)
	if len(findings) > 0 {
		return nil, &config.Error{Findings: findings}
	}
	p := &Plan{System: system, Topics: make([]Topic, len(system.Topics))}
	shares := make(map[*config.Topic]*Topic, len(system.Topics))
	for i, topic := range system.Topics {
		p.Topics[i] = Topic{Topic: topic, Size: sizes[topic]}
		shares[topic] = &p.Topics[i]
	}
	all := demands(system, sizes)
	for index, segment := range system.Segments {
		poolSizes, ok := choose(all[segment], limits.PoolsPerSegment)
		if !ok {
			return nil, &config.Error{Findings: quoted(system, *tooLarge(system, all[segment]))}
		}
		if len(poolSizes) == 0 {
			poolSizes = []uint64{idlePoolSize}
		}
		for _, pool := range fill(index, poolSizes, all[segment]) {
			pool.Count = uint32(max(pool.Allowed, 1))
			p.Pools = append(p.Pools, pool)
		}
		for _, d := range all[segment] {
			if d.topic != nil {
				shares[d.topic].add(d, poolSizes)
			}
		}
	}
	return p, nil
}

func (t *Topic) add(d demand, poolSizes []uint64) {
	t.Writers, t.Readers, t.Tools, t.Typical = max(t.Writers, d.writers), d.readers, d.allowance, max(t.Typical, d.typical)
	first, last := d.reach(poolSizes)
	for i, size := range poolSizes[first : last+1] {
		t.Pools++
		t.chunkBytes += chunkCost(size)
		t.Bytes += d.chunks() * chunkCost(size)
		if first+i < last {
			t.spread += d.chunks() * chunkCost(size)
		}
	}
}

// tooLarge blames the demand that would take the most memory by itself.
func tooLarge(system *config.System, demands []demand) *finding.Finding {
	weight := func(d demand) float64 { return float64(d.chunks()) * float64(d.most) }
	worst := slices.MaxFunc(demands, func(a, b demand) int { return cmp.Compare(weight(a), weight(b)) })
	name, at := "built-in traffic", system.At("plan", "builtin")
	if worst.topic != nil {
		name, at = worst.topic.Name, worst.topic.Position
	}
	const fix = "lower depths or sizes, set tools = 0 or min_size on large topics, or spread their publishers over segments"
	need := fmt.Sprintf("%d chunks of %s", worst.chunks(), config.FormatSize(worst.most))
	if worst.chunks() > mostChunks(worst.most) {
		return problem(RuleTooLarge, at, fix, "%s needs %s, and a pool must stay under 4 GiB", name, need)
	}
	return problem(RuleTooLarge, at, fix, "the topics do not fit in %d pools of under 4 GiB each; the largest, %s, needs %s", limits.PoolsPerSegment, name, need)
}

// Segments returns the plan in the form that the daemon takes.
func (p *Plan) Segments() []roudi.Segment {
	segments := make([]roudi.Segment, len(p.System.Segments))
	for i, segment := range p.System.Segments {
		segments[i] = roudi.Segment{Reader: segment.Reader, Writer: segment.Writer}
	}
	for _, pool := range p.Pools {
		segments[pool.Segment].Pools = append(segments[pool.Segment].Pools, roudi.Pool{Size: pool.Size, Count: pool.Count})
	}
	return segments
}

// Bytes returns how much of /dev/shm the running system takes under a daemon.
func (p *Plan) Bytes(daemon config.Daemon) uint64 {
	bytes := Footprint(daemon, p.Segments())
	if daemon == config.OurDaemon {
		bytes += portBytes(p.System)
	}
	return bytes
}

// CheckBudget returns an error if the plan, under the system's daemon, is over the system's budget.
func (p *Plan) CheckBudget() error {
	need, budget := p.Bytes(p.System.Daemon), p.System.Plan.Budget
	if budget == 0 || need <= budget {
		return nil
	}
	advice := ""
	if savings := p.Savings(1); len(savings) > 0 {
		advice = fmt.Sprintf("; to save %s, %s", config.FormatSize(savings[0].Bytes), savings[0].Change)
	}
	return fmt.Errorf("the plan needs %s of /dev/shm, %s over the budget of %s%s", config.FormatSize(need), config.FormatSize(need-budget), config.FormatSize(budget), advice)
}
