package pool

import "sync/atomic"

// A Census is one look at a pool's free list while others may be using it.
type Census struct {
	// Free marks every block that stayed free throughout, and perhaps some that were free a moment.
	Free []bool
	// Drift is by how much the count of used blocks exceeded the truth, or 0 if the pool was too busy to
	// tell. An operation under way looks like drift too.
	Drift int32
}

// Census walks the free list. It fails if traffic keeps cutting the walk short.
func (p *Pool) Census() (Census, bool) {
	const attempts = 100
	c := Census{Free: make([]bool, p.Count)}
	for range attempts {
		head, used, out := p.shared.Head.Load(), p.shared.Used.Load(), p.Count
		// A stale link leads to what was the head during the walk, so it skips no block that stayed.
		index := uint32(head)
		for ; index < p.Count && out > 0; out-- {
			c.Free[index] = true
			index = atomic.LoadUint32(&p.links[index])
		}
		if index != p.Count {
			continue
		}
		if head == p.shared.Head.Load() {
			c.Drift = int32(used - out)
		}
		return c, true
	}
	return c, false
}

// CorrectDrift mends the count of used blocks, which a process that dies in mid-step leaves wrong.
func (p *Pool) CorrectDrift(drift int32) { p.shared.Used.Add(uint32(-drift)) }

// Reclaim returns a block that a dead process left neither free nor in use.
func (p *Pool) Reclaim(index uint32) {
	atomic.StoreUint32(&p.links[index], p.Count+1)
	p.Put(index)
}
