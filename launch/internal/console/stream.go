package console

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	// quietTime is the silence after which an unfinished line is shown.
	quietTime = 500 * time.Millisecond
	// afterlife bounds what is read once a run has ended. It is more than a pipe or a terminal holds,
	// so only a stranger who was handed the descriptor can reach it.
	afterlife = 2 << 20
)

// A stream carries output from a process to us. A slow reader slows the writer, so no line is lost
// and no queue grows.
type stream struct {
	ours, theirs *os.File
	released     atomic.Bool
	drained      chan struct{}
}

func openPipe() (*stream, error) {
	ours, theirs, err := os.Pipe()
	return &stream{ours: ours, theirs: theirs, drained: make(chan struct{})}, err
}

// openTerminal makes a stream that programs take for a terminal, and so flush after each line.
func openTerminal() (*stream, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("open a pseudo-terminal (is /dev/pts mounted?): %w", err)
	}
	defer master.Close()
	// Only a descriptor that is non-blocking when it is wrapped honours deadlines.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err = errors.Join(err, unix.SetNonblock(fd, true), keepNewlines(slave)); err != nil {
		return nil, errors.Join(err, slave.Close(), unix.Close(fd))
	}
	return &stream{ours: os.NewFile(uintptr(fd), "pty"), theirs: slave, drained: make(chan struct{})}, nil
}

func keepNewlines(tty *os.File) error {
	return changeModes(tty, func(modes *unix.Termios) { modes.Oflag &^= unix.OPOST })
}

func changeModes(tty *os.File, change func(*unix.Termios)) error {
	modes, err := unix.IoctlGetTermios(int(tty.Fd()), unix.TCGETS)
	if err != nil {
		return err
	}
	change(modes)
	return unix.IoctlSetTermios(int(tty.Fd()), unix.TCSETS, modes)
}

// pump calls deliver with what arrives, and with nothing after a silence and at the end.
func (s *stream) pump(deliver func([]byte)) {
	defer close(s.drained)
	defer s.ours.Close()
	defer deliver(nil)
	buffer := make([]byte, 32<<10)
	for late, quiet := 0, true; late < afterlife; {
		deadline := time.Time{}
		if !quiet {
			deadline = time.Now().Add(quietTime)
		}
		_ = s.ours.SetReadDeadline(deadline) // pipes and terminals take one
		released := s.released.Load()
		if released {
			s.hangUpSoon()
		}
		n, err := s.ours.Read(buffer)
		if quiet = errors.Is(err, os.ErrDeadlineExceeded); err != nil && (!quiet || (released && !s.pending())) {
			return // a terminal's end is EIO
		}
		deliver(buffer[:n])
		if released {
			late += n
		}
	}
}

// pending guards against a deadline that passed while this process was not scheduled.
func (s *stream) pending() (some bool) {
	if raw, err := s.ours.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			n, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
			some = n > 0
		})
	}
	return some
}

func (s *stream) hangUpSoon() { _ = s.ours.SetReadDeadline(time.Now().Add(quietTime)) }

// Release ends the stream once what was written to it has been delivered.
func (s *stream) Release() <-chan struct{} {
	s.released.Store(true)
	_ = s.theirs.Close()
	s.hangUpSoon()
	return s.drained
}
