package port

import (
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/pool"
)

// Latest returns the chunk that the sender sent last, or layout.Null while it is on loan again.
func (s *Sender) Latest() pool.Ref { return atomic.LoadUint64(&s.last[0]) }

// Watcher returns the offset of the Condition that pushes notify, or 0.
func (r *Receiver) Watcher() uint64 {
	if !r.Attached() {
		return 0
	}
	return atomic.LoadUint64(&r.condition.Offset)
}
