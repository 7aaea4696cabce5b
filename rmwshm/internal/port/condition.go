package port

import (
	"math/bits"
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A Condition is a view of a popo::ConditionVariableData: a flag for each source, and a semaphore to
// sleep on. It is safe for concurrent use.
type Condition struct {
	At        uint64
	Semaphore *futex.Semaphore
	// Destroy is set by the owner when it is done with the condition.
	Destroy shm.Flag

	layout    *layout.Condition
	region    shm.Region
	notifiers uint64
}

// OpenCondition returns the condition at an offset in the management segment, or nil.
func OpenCondition(space *pool.Space, at uint64) *Condition {
	l := &space.Layout.Condition
	r := space.Management.Part(at, l.Size)
	if r == nil {
		return nil
	}
	return &Condition{
		At: at, Semaphore: shm.At[futex.Semaphore](r, l.Semaphore), Destroy: r.Flag(l.Destroy),
		layout: l, region: r, notifiers: uint64(space.Layout.Build.Notifiers),
	}
}

// Init makes the memory a new condition.
func (c *Condition) Init(runtime string) {
	clear(c.region)
	c.region[c.layout.Initialised], c.region[c.layout.Shared] = 1, 1
	c.Semaphore.Init()
	c.region.SetText(c.layout.Runtime, runtime)
}

// Runtime returns the owner's name.
func (c *Condition) Runtime() string { return c.region.Text(c.layout.Runtime) }

// Notify raises a source's flag and wakes the waiter. It pairs with ConditionNotifier::notify.
func (c *Condition) Notify(index uint64) {
	if index < c.notifiers {
		c.region.Flag(c.layout.Notifiers + index).Set(true)
	}
	c.Semaphore.Post()
}

// Lower forgets a source's flag.
func (c *Condition) Lower(index uint64) { c.region.Flag(c.layout.Notifiers + index).Set(false) }

// Collect lowers the raised flags among the first count and appends their indexes to raised.
func (c *Condition) Collect(count int, raised []int) []int {
	const lowBits = 0x0101010101010101
	first := c.layout.Notifiers
	for at := first &^ 7; at < first+uint64(count); at += 8 {
		word := c.region.Word(at)
		flags := atomic.LoadUint64(word) & lowBits
		if at < first {
			flags &= lowBits << (8 * (first - at))
		}
		if beyond := at + 8 - (first + uint64(count)); beyond < 8 {
			flags &= lowBits >> (8 * beyond)
		}
		if flags == 0 {
			continue
		}
		atomic.AndUint64(word, ^flags)
		for ; flags != 0; flags &= flags - 1 {
			raised = append(raised, int(at-first)+bits.TrailingZeros64(flags)/8)
		}
	}
	return raised
}
