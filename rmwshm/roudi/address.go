package roudi

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

// ErrRunning says that the domain has a daemon already.
var ErrRunning = errors.New("a RouDi is already running")

// An Address is the socket and lock files that make a process the daemon of a domain.
//
// Stock clients never reconnect. A supervisor that holds the Address and hands it to each daemon it
// starts lets them go on across restarts; their requests wait in the socket meanwhile.
type Address struct {
	domain shm.Domain
	socket *os.File
	locks  []*os.File
	// What was inherited is its giver's to remove.
	inheritedSocket, inheritedLocks bool
}

// Claim takes the address of a domain, or fails with [ErrRunning].
func Claim(domain string) (*Address, error) {
	a, err := newAddress(domain)
	if err != nil {
		return nil, err
	}
	if err = a.lock(); err == nil {
		if a.socket, err = wire.Bind(a.domain.Socket(shm.DaemonName)); errors.Is(err, wire.ErrLocked) {
			err = running(a.domain.Socket(shm.DaemonName))
		}
	}
	return a.finish(err)
}

// Inherit returns the address that systemd or another supervisor passed by LISTEN_FDS: the socket, or
// all of [Address.Files]. It returns nil if there is none.
func Inherit(domain string) (*Address, error) {
	const firstDescriptor = 3
	count, _ := strconv.Atoi(os.Getenv("LISTEN_FDS")) // zero when unset
	if pid := os.Getenv("LISTEN_PID"); count <= 0 || pid != "" && pid != strconv.Itoa(os.Getpid()) {
		return nil, nil
	}
	a, err := newAddress(domain)
	if err != nil {
		return nil, err
	}
	path := a.domain.Socket(shm.DaemonName)
	name, _ := unix.Getsockname(firstDescriptor) // nil for anything but a socket
	kind, _ := unix.GetsockoptInt(firstDescriptor, unix.SOL_SOCKET, unix.SO_TYPE)
	if bound, ok := name.(*unix.SockaddrUnix); !ok || bound.Name != path || kind != unix.SOCK_DGRAM {
		return nil, fmt.Errorf("LISTEN_FDS is set, but descriptor %d is not a datagram socket at %s", firstDescriptor, path)
	}
	a.socket, a.inheritedSocket = os.NewFile(firstDescriptor, path), true
	if a.inheritedLocks = count == 1+len(a.lockPaths()); !a.inheritedLocks {
		return a.finish(a.lock())
	}
	for i, path := range a.lockPaths() {
		a.locks = append(a.locks, os.NewFile(uintptr(firstDescriptor+1+i), path))
	}
	return a.finish(nil)
}

func newAddress(name string) (*Address, error) {
	domain, err := shm.ChooseDomain(name)
	return &Address{domain: domain}, err
}

func (a *Address) lockPaths() []string {
	return []string{a.domain.DaemonLock(), a.domain.Lock(shm.DaemonName)}
}

func (a *Address) lock() error {
	for _, path := range a.lockPaths() {
		file, err := wire.Lock(path)
		switch {
		case errors.Is(err, wire.ErrLocked):
			return running(path)
		case errors.Is(err, os.ErrPermission):
			return fmt.Errorf("another user's RouDi is running or has left its files; stop it, or remove them as that user: %w", err)
		case err != nil:
			return err
		}
		a.locks = append(a.locks, file)
	}
	return nil
}

func running(holds string) error {
	return fmt.Errorf("%w (it holds %s); use that one, stop it, or give this one a domain", ErrRunning, holds)
}

// finish has the kernel say who sends each request, or undoes a claim that failed.
func (a *Address) finish(err error) (*Address, error) {
	if err == nil {
		fd := int(a.socket.Fd())
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PASSPIDFD, 1) // new in Linux 6.5; we can do without
		err = os.NewSyscallError("setsockopt", unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PASSCRED, 1))
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Files returns the descriptors to pass to a daemon as 3, 4 and 5, with LISTEN_FDS=3 in its environment.
func (a *Address) Files() []*os.File { return append([]*os.File{a.socket}, a.locks...) }

// RemoveSegments removes the domain's files from /dev/shm, whichever daemon made them. Call it only while
// no daemon uses the address.
func (a *Address) RemoveSegments() error {
	var err error
	for _, name := range a.segmentNames() {
		err = errors.Join(err, wire.Remove(a.domain.Segment(name)))
	}
	return errors.Join(err, wire.Remove(a.domain.Management()))
}

// segmentNames lists the payload segments of a management segment of our own user, if it can be read.
func (a *Address) segmentNames() []string {
	management, err := shm.Open(a.domain.Management(), false)
	if err != nil {
		return nil
	}
	defer management.Close()
	l := defaultLayout() // the segment manager depends on no build option
	if management.Owner != uint32(os.Geteuid()) {
		return nil
	}
	manager := management.Part(catalog.SegmentsAt(management.Region, l), l.Memory.Size)
	if manager == nil {
		return nil
	}
	var names []string
	for i := range manager.Len(l.Memory.Segments) {
		name := manager.Element(l.Memory.Segments, i).Text(l.Memory.Segment.File)
		// Clients can write that list, so believe it only about files that could be segments.
		if _, err := lookUpGroup(name); name != "" && err == nil {
			names = append(names, name)
		}
	}
	return names
}

// Close gives the address up.
func (a *Address) Close() error {
	var err error
	if a.socket != nil {
		if !a.inheritedSocket {
			err = wire.Remove(a.socket.Name())
		}
		err = errors.Join(err, a.socket.Close())
	}
	for _, file := range a.locks {
		if a.inheritedLocks {
			err = errors.Join(err, file.Close())
		} else {
			err = errors.Join(err, wire.Unlock(file))
		}
	}
	a.socket, a.locks = nil, nil
	return err
}
