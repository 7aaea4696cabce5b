package cpu

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A Lock is a mutex for short stays that rarely meet. Nobody is woken, so where the processor allows it
// Unlock is a plain store, and a pair costs half of what a sync.Mutex's does.
type Lock struct{ held uint32 }

// Lock takes the lock.
func (l *Lock) Lock() {
	if !atomic.CompareAndSwapUint32(&l.held, 0, 1) {
		l.lockSlowly()
	}
}

func (l *Lock) lockSlowly() {
	for pause := (Backoff{}); atomic.LoadUint32(&l.held) != 0 || !atomic.CompareAndSwapUint32(&l.held, 0, 1); {
		pause.Wait()
	}
}

// Unlock frees the lock.
func (l *Lock) Unlock() {
	if StoresInOrder && !raceDetector {
		l.held = 0
	} else {
		atomic.StoreUint32(&l.held, 0)
	}
}

// StoresInOrder says that other cores see every store after the loads and stores before it.
const StoresInOrder = runtime.GOARCH == "amd64"

// A Backoff paces a wait for something that wakes nobody.
type Backoff struct{ rounds int }

// Wait spins at first, then yields, then sleeps for up to a millisecond.
func (b *Backoff) Wait() {
	const spins, yields = 100, 200
	switch b.rounds++; {
	case b.rounds < spins:
		Pause()
	case b.rounds < yields:
		runtime.Gosched()
	default:
		time.Sleep(min(time.Duration(b.rounds-yields)*10*time.Microsecond, time.Millisecond))
	}
}
