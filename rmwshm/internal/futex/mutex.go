package futex

import (
	"math"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
)

// A Mutex is a recursive, process-shared pthread mutex that Go takes without recursion.
//
// Go has no fixed thread to name as owner. It puts a Tag where glibc keeps the recursion count, in
// the same step that takes the lock, so the holder is known even if it dies at once.
type Mutex layout.Mutex

// A Tag names a holder that is written in Go.
type Tag uint32

const tagBit = 1 << 31 // no recursion count gets this high

// DaemonTag is the daemon's.
const DaemonTag Tag = math.MaxUint32

// TagOf returns the tag of a port.
func TagOf(portID uint64) Tag { return tagBit | Tag(portID%(tagBit-1)) }

const (
	held      = 1
	contended = 2
)

// Init makes zeroed memory a free mutex.
func (m *Mutex) Init() { m.Kind = layout.SharedRecursiveMutex }

// Lock takes the mutex, or gives up after patience. It pairs with pthread_mutex_lock.
func (m *Mutex) Lock(tag Tag, patience time.Duration) bool {
	return m.State.CompareAndSwap(0, uint64(tag)<<32|held) || m.lockSlowly(tag, patience)
}

func (m *Mutex) lockSlowly(tag Tag, patience time.Duration) bool {
	const spins = 200 // outlasts a stock publisher's stay
	for range spins {
		cpu.Pause()
		if m.State.Load() == 0 && m.State.CompareAndSwap(0, uint64(tag)<<32|held) {
			return true
		}
	}
	for start := time.Now(); ; {
		state := m.State.Load()
		if uint32(state) == 0 {
			if m.State.CompareAndSwap(state, uint64(tag)<<32|contended) {
				return true
			}
			continue
		}
		// Marking comes before giving up: we may have used the wake-up that another waiter needs.
		marked := m.State.CompareAndSwap(state, state&^math.MaxUint32|contended)
		left := patience - time.Since(start)
		if left <= 0 && marked {
			return false
		}
		if marked {
			wait(&m.State, contended, left, Brief)
		}
	}
}

// Unlock frees the mutex. It pairs with pthread_mutex_unlock.
func (m *Mutex) Unlock() {
	if uint32(m.State.Swap(0)) != held {
		wake(&m.State, 1)
	}
}

// A Holder says who has a mutex. Both fields are zero while a C thread is on its way in or out.
type Holder struct {
	Tag    Tag
	Thread uint32
}

// Holder returns who has the mutex, if anyone has.
func (m *Mutex) Holder() (holder Holder, isHeld bool) {
	state := m.State.Load()
	if tag := Tag(state >> 32); tag&tagBit != 0 {
		return Holder{Tag: tag}, uint32(state) != 0
	}
	return Holder{Thread: m.Owner.Load()}, uint32(state) != 0
}

// Break frees a mutex whose holder is dead.
func (m *Mutex) Break() {
	m.Owner.Store(0)
	m.Users = 0
	m.State.Store(0)
	m.WakeAll()
}

// WakeAll makes every waiter look again, in case a process died owing one a wake-up.
func (m *Mutex) WakeAll() { wake(&m.State, math.MaxInt32) }
