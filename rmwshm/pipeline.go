package rmwshm

import (
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
)

// A pipeline speeds up the commonest shape of a node: take a sample, then publish a result. A take that
// knows which port its goroutine will loan from starts that port's cache misses together with its own. It
// is only a hint, learnt again now and then.
type pipeline struct {
	follower atomic.Pointer[cpu.Lines]
	takenBy  atomic.Uintptr
}

const relearnEvery = 1024 // takes

func (e *endpoint) seekFollower() {
	e.follower.Store(nil)
	e.takenBy.Store(cpu.Goroutine())
	e.rt.taker.Store(e)
}

func (e *endpoint) learnFollower(sender *endpoint) {
	if e.rt.taker.CompareAndSwap(e, nil) && e.takenBy.Load() == cpu.Goroutine() {
		e.follower.Store(&sender.writer.Next)
	}
}
