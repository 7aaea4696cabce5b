package plan

import (
	"math"
	"slices"
)

// choose returns the sizes, at most limit of them, whose pools serve the demands in the fewest bytes.
// It returns false if every choice needs a pool over the size that iceoryx allows.
//
// Only a demand's largest size is worth a pool: any other could shrink to the next of those below it.
// With these candidates in order, a pool of size j above a pool of size i holds the demands that have
// started by j less those that have ended by i. That cost is Monge, so the best i never falls as j
// grows, and each round of the dynamic program takes n log n steps.
func choose(demands []demand, limit int) ([]uint64, bool) {
	c := newCandidates(demands)
	last := len(c.sizes) - 1
	// best[j] is the fewest bytes for the demands up to size j, in the pools allowed so far.
	best := slices.Repeat([]uint64{impossible}, len(c.sizes))
	best[0] = 0
	var rounds []round
	for range limit {
		r := round{candidates: c, before: best, best: slices.Clone(best), below: slices.Repeat([]int{unchanged}, len(best))}
		r.solve(1, last, 0, last-1)
		if slices.Equal(r.best, best) {
			break
		}
		rounds, best = append(rounds, r), r.best
	}
	if best[last] == impossible {
		return nil, false
	}
	var sizes []uint64
	top := last
	for _, r := range slices.Backward(rounds) {
		if below := r.below[top]; below != unchanged {
			sizes, top = append(sizes, c.sizes[top]), below
		}
	}
	slices.Reverse(sizes)
	return sizes, true
}

const (
	impossible = math.MaxUint64
	unchanged  = -1
)

// candidates has an element for each pool size worth having, after one that stands for no pool.
type candidates struct {
	sizes []uint64
	// started and ended are the chunks of the demands whose least, or most, is within the size.
	started, ended []uint64
	// capacity is the most chunks in a pool of the size.
	capacity []uint64
}

func newCandidates(demands []demand) *candidates {
	sizes := []uint64{0}
	for _, d := range demands {
		sizes = append(sizes, d.most)
	}
	slices.Sort(sizes)
	sizes = slices.Compact(sizes)
	c := &candidates{sizes, make([]uint64, len(sizes)), make([]uint64, len(sizes)), make([]uint64, len(sizes))}
	for _, d := range demands {
		first, last := d.reach(sizes)
		c.started[first] += d.chunks()
		c.ended[last] += d.chunks()
	}
	for j := 1; j < len(sizes); j++ {
		c.started[j] += c.started[j-1]
		c.ended[j] += c.ended[j-1]
		c.capacity[j] = mostChunks(sizes[j])
	}
	return c
}

// reach returns the first and the last of the pools of these sizes that d's messages go to. An index
// past the end means that no pool is large enough.
func (d demand) reach(sizes []uint64) (first, last int) {
	first, _ = slices.BinarySearch(sizes, d.least)
	last, _ = slices.BinarySearch(sizes, d.most)
	return first, last
}

// A round allows one more pool than the round before.
type round struct {
	*candidates
	before, best []uint64
	// below is the size of the next pool down, where the extra pool helped.
	below []int
}

// solve handles the sizes from low to high, whose next pool down lies between lowBelow and highBelow.
func (r *round) solve(low, high, lowBelow, highBelow int) {
	if low > high {
		return
	}
	j := (low + high) / 2
	fewest, below, cost := uint64(impossible), unchanged, chunkCost(r.sizes[j])
	for i := lowBelow; i <= min(highBelow, j-1); i++ {
		count := r.started[j] - r.ended[i]
		if r.before[i] != impossible && count <= r.capacity[j] && r.before[i]+count*cost < fewest {
			fewest, below = r.before[i]+count*cost, i
		}
	}
	if below == unchanged {
		// What cannot be served up to j cannot be served beyond it.
		r.solve(low, j-1, lowBelow, highBelow)
		return
	}
	if fewest < r.best[j] {
		r.best[j], r.below[j] = fewest, below
	}
	r.solve(low, j-1, lowBelow, below)
	r.solve(j+1, high, below, highBelow)
}
