// Package futex speaks glibc's process-shared mutex and semaphore.
package futex

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
)

const (
	opWait = 0
	opWake = 1

	// Forever is the timeout of a wait without one.
	Forever = time.Duration(math.MaxInt64)
)

// A Stay is how long a sleep is expected to last, which decides what becomes of the goroutine's processor.
type Stay bool

// The stays.
const (
	// Brief keeps the processor until the runtime needs it, which makes for the fastest return.
	Brief Stay = true
	// Long gives it up at once.
	Long Stay = false
)

// wait sleeps while the low half of word is value. It may return early, and every outcome sends the caller
// back to look at the word.
func wait(word *atomic.Uint64, value uint32, timeout time.Duration, stay Stay) {
	var limit *unix.Timespec
	if timeout != Forever {
		limit = new(unix.NsecToTimespec(int64(timeout)))
	}
	if stay == Long {
		cpu.SleepOnFutex(word, value, limit)
		return
	}
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), opWait, uintptr(value), uintptr(unsafe.Pointer(limit)), 0, 0)
}

// wake never blocks, so the scheduler need not hear of it.
func wake(word *atomic.Uint64, waiters int32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), opWake, uintptr(waiters))
}
