package supervise

import (
	"cmp"
	"time"
)

// Backoff paces restarts: the wait doubles for as long as runs stay short.
type Backoff struct {
	// First and Longest bound the wait. Zero means 100 ms and 10 s.
	First, Longest time.Duration
	// Limit is the most restarts in a row. Zero means no limit.
	Limit int

	delay  time.Duration
	inARow int
}

const (
	firstDelay   = 100 * time.Millisecond
	longestDelay = 10 * time.Second
	// steadyRun is how long a run must last for earlier failures to be forgotten.
	steadyRun = 10 * time.Second
)

// next returns the wait after a run, or false once the limit is reached.
func (b *Backoff) next(ranFor time.Duration) (time.Duration, bool) {
	if ranFor >= steadyRun {
		b.delay, b.inARow = 0, 0
	}
	longest := cmp.Or(b.Longest, max(longestDelay, b.First))
	b.delay = min(max(2*b.delay, cmp.Or(b.First, firstDelay)), longest)
	b.inARow++
	return b.delay, b.Limit == 0 || b.inARow <= b.Limit
}
