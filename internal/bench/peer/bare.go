package peer

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// bareDescriptor is what the two ends of a bare run inherit: a shared page, or one end of a socket pair.
const bareDescriptor = 3

// runBare measures what the machine can do without a transport.
func runBare(s *Spec, pings bool, out io.Writer) error {
	var send, await func(number uint64) error
	if s.Mode == "socket" {
		send, await = overSocket(s.Size)
	} else {
		page, err := unix.Mmap(bareDescriptor, 0, os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			return os.NewSyscallError("map the inherited page", err)
		}
		mine, theirs := (*uint32)(unsafe.Pointer(&page[0])), (*uint32)(unsafe.Pointer(&page[256]))
		if pings {
			mine, theirs = theirs, mine
		}
		send, await = overLines(mine, theirs, s.Mode == "futex")
	}
	if pings {
		return timeRounds(out, s.Rounds, func(number uint64) error {
			if err := send(number); err != nil {
				return err
			}
			return await(number)
		})
	}
	for number := range uint64(s.Rounds) {
		if err := await(number); err != nil {
			return err
		}
		if err := send(number); err != nil {
			return err
		}
	}
	return nil
}

func overLines(mine, theirs *uint32, sleeps bool) (send, await func(uint64) error) {
	const futexWait, futexWake = 0, 1
	// Raw calls keep Go's scheduler out of the floor. Their outcome shows in the words.
	send = func(number uint64) error {
		*mine = uint32(number) + 1
		if sleeps {
			_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(mine)), futexWake, 1)
		}
		return nil
	}
	await = func(number uint64) error {
		for atomic.LoadUint32(theirs) == uint32(number) {
			if sleeps {
				_, _, _ = unix.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(theirs)), futexWait, uintptr(number), 0, 0, 0)
			}
		}
		return nil
	}
	return send, await
}

func overSocket(size int) (send, await func(uint64) error) {
	socket, buffer := os.NewFile(bareDescriptor, "socket"), make([]byte, size)
	send = func(number uint64) error {
		binary.NativeEndian.PutUint64(buffer, number)
		_, err := socket.Write(buffer)
		return err
	}
	await = func(number uint64) error {
		_, err := io.ReadFull(socket, buffer)
		if err == nil && binary.NativeEndian.Uint64(buffer) != number {
			err = errors.New("the socket delivered another round")
		}
		return err
	}
	return send, await
}
