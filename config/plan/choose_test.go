package plan

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// A fixed seed makes a failure repeat. -rapid.seed=0 tries new cases.
func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
}

// bytesFor prices pools by asking, for every size that a message can have, where iceoryx would put it.
// All sizes are multiples of unit.
func bytesFor(sizes []uint64, demands []demand, unit uint64) (total uint64, ok bool) {
	counts := make([]uint64, len(sizes))
	for _, d := range demands {
		paid := map[int]bool{}
		for need := d.least; need <= d.most; need += unit {
			pool := slices.IndexFunc(sizes, func(size uint64) bool { return size >= need })
			if pool < 0 {
				return 0, false
			}
			if !paid[pool] {
				paid[pool] = true
				counts[pool] += d.chunks()
			}
		}
	}
	for i, size := range sizes {
		if counts[i]*(size+40) >= 1<<32 {
			return 0, false
		}
		total += counts[i] * chunkCost(size)
	}
	return total, true
}

func TestChoiceIsAsGoodAsBruteForce(t *testing.T) {
	const grid = 9
	rapid.Check(t, func(t *rapid.T) {
		// The largest unit brings pools up to their limit.
		unit := rapid.SampledFrom([]uint64{8, 4096, 8 << 20}).Draw(t, "unit")
		limit := rapid.IntRange(1, 6).Draw(t, "limit")
		demands := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) demand {
			most := rapid.Uint64Range(1, grid).Draw(t, "most")
			spread := rapid.Uint64Max(most-1).Draw(t, "spread")
			return demand{least: (most - spread) * unit, most: most * unit, readers: rapid.Uint64Range(1, 60).Draw(t, "chunks")}
		}), 1, 12).Draw(t, "demands")

		fewest := uint64(impossible)
		for subset := range 1 << grid {
			var sizes []uint64
			for i := range uint64(grid) {
				if subset>>i&1 == 1 {
					sizes = append(sizes, (i+1)*unit)
				}
			}
			if len(sizes) <= limit {
				if total, ok := bytesFor(sizes, demands, unit); ok {
					fewest = min(fewest, total)
				}
			}
		}

		sizes, ok := choose(demands, limit)
		if ok != (fewest != impossible) {
			t.Fatalf("found a plan: %v, but brute force gives %d", ok, fewest)
		}
		if total, valid := bytesFor(sizes, demands, unit); ok && (!valid || total != fewest || len(sizes) > limit) {
			t.Fatalf("pools %v take %d bytes (valid: %v), but %d is possible", sizes, total, valid, fewest)
		}
	})
}
