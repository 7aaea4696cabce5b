package roudi

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// events waits for everything that can wake the server: mail, deaths and the doorbell.
type events struct {
	epoll   int
	socket  int
	bell    int // an eventfd
	watched map[int32]*process
	buffer  [64]unix.EpollEvent

	doorbell *port.Condition
	closing  atomic.Bool
	relaying sync.WaitGroup
}

type happenings struct {
	died       []*process
	mail, rung bool
}

func newEvents(socket int, doorbell *port.Condition) (*events, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create", err)
	}
	e := &events{epoll: epoll, socket: socket, watched: map[int32]*process{}, doorbell: doorbell}
	e.bell, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err = errors.Join(err, e.add(socket), e.add(e.bell)); err != nil {
		return nil, errors.Join(err, e.close())
	}
	e.relaying.Go(e.relay)
	return e, nil
}

func (e *events) add(fd int) error {
	return unix.EpollCtl(e.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)})
}

// watch reports the death of p, whose pidfd is fd.
func (e *events) watch(p *process, fd int) bool {
	if e.add(fd) != nil {
		return false
	}
	e.watched[int32(fd)] = p
	return true
}

func (e *events) unwatch(fd int) {
	delete(e.watched, int32(fd))
	_ = unix.EpollCtl(e.epoll, unix.EPOLL_CTL_DEL, fd, nil) // it was added, so this cannot fail
}

// relay turns posts of the doorbell, which epoll cannot watch, into rings.
func (e *events) relay() {
	debug.SetPanicOnFault(true)
	defer func() { _ = recover() }() // the sweeps go on without a doorbell
	for semaphore := e.doorbell.Semaphore; !e.closing.Load(); {
		// The timeout only matters if a client has scribbled on the semaphore.
		semaphore.Wait(time.Minute, futex.Long)
		if semaphore.Posted() {
			semaphore.Drain()
			e.ring()
		}
	}
}

func (e *events) ring() {
	_, _ = unix.Write(e.bell, binary.NativeEndian.AppendUint64(nil, 1)) // fails only if it is rung already
}

// wait returns when something has happened, or at the deadline unless that is zero.
func (e *events) wait(deadline time.Time) (happened happenings) {
	var limit *unix.Timespec
	if !deadline.IsZero() {
		limit = new(unix.NsecToTimespec(max(0, int64(time.Until(deadline)))))
	}
	cpu.SleepOnFile(&unix.PollFd{Fd: int32(e.epoll), Events: unix.POLLIN}, limit) // epoll's own timeout is too coarse
	ready, _ := unix.EpollWait(e.epoll, e.buffer[:], 0)                           // without waiting it cannot fail
	for _, event := range e.buffer[:max(ready, 0)] {
		switch int(event.Fd) {
		case e.socket:
			happened.mail = true
		case e.bell:
			_, _ = unix.Read(e.bell, make([]byte, 8)) // only to reset it
			happened.rung = true
		default:
			happened.died = append(happened.died, e.watched[event.Fd])
		}
	}
	return happened
}

func (e *events) close() error {
	if e == nil {
		return nil
	}
	e.closing.Store(true)
	func() {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		defer func() { _ = recover() }() // then the relay has met the same fault, or soon will
		e.doorbell.Semaphore.Interrupt()
	}()
	e.relaying.Wait()
	return errors.Join(unix.Close(e.epoll), unix.Close(e.bell))
}
