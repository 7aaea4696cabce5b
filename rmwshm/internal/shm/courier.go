package shm

import (
	"errors"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Courier sends datagrams and has the kernel itself note each success in a shared file. Whoever finds
// the sender dead can then tell whether its last datagram went.
//
// sendmmsg writes the length it sent behind the message's header. That header ends a private page, where no
// other process can redirect it, and the length starts a shared one.
type Courier struct{ pages Region }

type envelope struct {
	address unix.RawSockaddrUnix
	part    unix.Iovec
	message [1024]byte
	header  unix.Msghdr
}

// NewCourier returns a Courier whose receipt is the 32-bit word at a page's start in f.
func NewCourier(f *File, receiptAt uint64) (*Courier, error) {
	const access = unix.PROT_READ | unix.PROT_WRITE
	page := os.Getpagesize()
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(2*page), access, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	c := &Courier{unsafe.Slice((*byte)(start), 2*page)}
	if _, err := unix.MmapPtr(int(f.file.Fd()), int64(receiptAt), unsafe.Add(start, page), uintptr(page), access, unix.MAP_SHARED|unix.MAP_FIXED); err != nil {
		return nil, errors.Join(os.NewSyscallError("mmap", err), c.Close())
	}
	// A dying process takes no page fault, so the receipt's page must be there already.
	c.pages[page+4] = 0
	return c, nil
}

// Send sends a message from socket to the one at path. It fails with unix.EAGAIN instead of waiting.
func (c *Courier) Send(socket int, path string, message []byte) error {
	e := (*envelope)(unsafe.Pointer(&c.pages[len(c.pages)/2-int(unsafe.Sizeof(envelope{}))]))
	if len(path) >= len(e.address.Path) || len(message) > len(e.message) {
		return unix.EINVAL
	}
	e.address = unix.RawSockaddrUnix{Family: unix.AF_UNIX}
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&e.address.Path)), len(path)), path)
	e.part.Base, e.part.Len = &e.message[0], uint64(copy(e.message[:], message))
	e.header = unix.Msghdr{Name: (*byte)(unsafe.Pointer(&e.address)), Namelen: unix.SizeofSockaddrUnix, Iov: &e.part, Iovlen: 1}
	if _, _, errno := unix.Syscall6(unix.SYS_SENDMMSG, uintptr(socket), uintptr(unsafe.Pointer(&e.header)), 1, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// Close unmaps the pages.
func (c *Courier) Close() error { return unmap(c.pages) }
