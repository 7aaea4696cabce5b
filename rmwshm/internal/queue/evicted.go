package queue

// Evicted returns how many values pushes have displaced from a queue made with this capacity. It only
// reads, and works for stock's queues too.
//
// Every push advances the used ring's write position. Only one that found a free slot advances the free
// ring's read position, and does so first. So the difference is never too high. It is too low by pushes
// under way, and by each Unreserve and retired slot.
func (q *Queue) Evicted(capacity uint64) uint64 {
	const attempts = 4
	var most int64
	for range attempts {
		pushed := q.used.write.Load()
		most = max(most, int64(pushed-q.free.read.Load()-capacity))
		if pushed == q.used.write.Load() {
			break
		}
	}
	return uint64(most)
}
