package cpu

import (
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These sleeps give up the goroutine's processor first. Otherwise the runtime's monitor thread wakes some sixty
// times to find out that it should, at twenty times the cost of the sleep. They may end early, and a nil limit
// is none.

// SleepOnFutex sleeps while the low half of a shared word is value.
//
//go:nosplit
//go:norace
func SleepOnFutex(word *atomic.Uint64, value uint32, limit *unix.Timespec) {
	const futexWait = 0
	entersyscallblock()
	_, _, _ = syscall.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), uintptr(unsafe.Pointer(limit)), 0, 0)
	exitsyscall()
}

// SleepOnFile sleeps until a descriptor is ready.
//
//go:nosplit
//go:norace
func SleepOnFile(file *unix.PollFd, limit *unix.Timespec) {
	entersyscallblock()
	_, _, _ = syscall.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(file)), 1, uintptr(unsafe.Pointer(limit)), 0, 0, 0)
	exitsyscall()
}

// The runtime undertakes to keep these two for packages like this one: see go.dev/issue/67401.

//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

//go:linkname exitsyscall runtime.exitsyscall
func exitsyscall()
