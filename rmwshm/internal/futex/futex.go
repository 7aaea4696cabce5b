// Package futex speaks glibc's process-shared mutex and semaphore.
package futex

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	opWait = 0
	opWake = 1

	// Forever is the timeout of a wait without one.
	Forever = time.Duration(math.MaxInt64)
)

// wait sleeps while the low half of word is value. It may return early.
func wait(word *atomic.Uint64, value uint32, timeout time.Duration) {
	var limit *unix.Timespec
	if timeout != Forever {
		limit = new(unix.NsecToTimespec(int64(timeout)))
	}
	// Every outcome sends the caller back to look at the word.
	_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), opWait, uintptr(value), uintptr(unsafe.Pointer(limit)), 0, 0)
}

// wake never blocks, so the scheduler need not hear of it.
func wake(word *atomic.Uint64, waiters int32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), opWake, uintptr(waiters))
}
