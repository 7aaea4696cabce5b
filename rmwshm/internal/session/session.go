// Package session is a runtime's conversation with its daemon: registering, asking for ports, staying
// alive and leaving.
package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// Errors that callers tell apart.
var (
	ErrNoDaemon  = errors.New("no RouDi is running")
	ErrNoAnswer  = errors.New("RouDi does not answer")
	ErrNameInUse = errors.New("the runtime name is in use")
	ErrRefused   = errors.New("RouDi refused")
)

const (
	// answerTimeout outlasts a supervisor's restart of the daemon.
	answerTimeout = 10 * time.Second
	leaveTimeout  = time.Second
)

// A Session is safe for concurrent use.
type Session struct {
	Name  string
	Space *pool.Space
	// Doorbell wakes our daemon. It is nil under iox-roudi, which only polls.
	Doorbell *port.Condition
	// Version is what the daemon accepted.
	Version wire.Version

	domain shm.Domain
	lock   *os.File
	socket *os.File
	fd     int

	// Replies carry no id, so one request is outstanding at a time.
	asking  sync.Mutex
	spinner cpu.Spinner
	buffer  [wire.MaxMessage + 1]byte
	// abandoned counts the requests for ports that were given up before their answer came.
	abandoned atomic.Int32
	forgotten bool
}

// Open registers a runtime. Under iox-roudi, build must be the limits it was compiled with.
func Open(ctx context.Context, domain shm.Domain, name string, build limits.Build) (*Session, error) {
	if err := domain.CheckRuntime(name); err != nil {
		return nil, err
	}
	s := &Session{Name: name, domain: domain}
	if err := s.findDaemon(); err != nil {
		return nil, err
	}
	if err := s.claimName(); err != nil {
		return nil, err
	}
	s.fd = int(s.socket.Fd())
	welcome, err := s.register(ctx)
	if errors.Is(err, ErrRefused) {
		return nil, errors.Join(err, s.removeFiles())
	} else if err != nil {
		s.tell(wire.Terminate) // a daemon that is only slow will yet register us
		return nil, errors.Join(err, s.removeFiles())
	}
	if err := s.mapSegments(welcome, build); err != nil {
		return nil, errors.Join(err, s.Leave())
	}
	return s, nil
}

func (s *Session) findDaemon() error {
	path := s.domain.Socket(shm.DaemonName)
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSymlink {
		return fmt.Errorf("%w: %s is a symbolic link, which is not followed; remove it", ErrNoDaemon, path)
	}
	if err := wire.Probe(path); err != nil {
		return s.explain(err)
	}
	return nil
}

func (s *Session) claimName() (err error) {
	if s.lock, err = wire.Lock(s.domain.Lock(s.Name)); err == nil {
		if s.socket, err = wire.Bind(s.domain.Socket(s.Name)); err != nil {
			_ = wire.Unlock(s.lock) // the first error is the one to mend
		}
	}
	switch {
	case errors.Is(err, wire.ErrLocked):
		return fmt.Errorf("%w: a running process has %s; stop it or choose another name", ErrNameInUse, s.domain.Socket(s.Name))
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w: another user's process has it, or has left its files (%w); choose another name", ErrNameInUse, err)
	}
	return err
}

func (s *Session) mapSegments(welcome wire.Reply, build limits.Build) error {
	management, err := shm.Open(s.domain.Management(), true)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("RouDi answers, but its segment is missing; share /dev/shm with it, or restart it if the file was deleted: %w", err)
	} else if err != nil {
		return err
	}
	l, ours, err := catalog.Identify(management.Region, build)
	if err == nil && welcome.Size != uint64(len(management.Region)) {
		err = fmt.Errorf("%s is not the segment of the RouDi that answers; share /tmp and /dev/shm with the same one", management.Path)
	}
	if err != nil {
		return errors.Join(err, management.Close())
	}
	if s.Space, err = pool.Open(l, s.domain, management, welcome.Offset); err == nil && ours != nil {
		s.Doorbell = port.OpenCondition(s.Space, ours.DoorbellAt)
	}
	return err
}

// explain turns a failure to reach the daemon's socket into advice.
func (s *Session) explain(err error) error {
	path := s.domain.Socket(shm.DaemonName)
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ECONNREFUSED):
		return fmt.Errorf("%w at %s; start one with shmctl roudi, or run this program under shmctl up", ErrNoDaemon, path)
	case errors.Is(err, unix.EACCES):
		return fmt.Errorf("%s: %w; run as RouDi's user or join its group", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// KeepAlive tells the daemon that this process runs. A daemon that is away misses nothing.
func (s *Session) KeepAlive() {
	if s.Space.Management.Current() {
		s.tell(wire.KeepAlive)
	}
	if s.abandoned.Load() > 0 && s.asking.TryLock() {
		defer s.asking.Unlock()
		_, _, _ = s.receive(func(wire.Reply) bool { return false }) // the next request reports a broken socket
	}
}

// Forgotten reports whether a daemon that is serving has dropped this runtime.
//
// iox-roudi answers a request that it does not know only if it knows the sender, and reads one message at a
// time. So once it has read the next one too, silence is an answer, and a slow daemon is not mistaken.
func (s *Session) Forgotten(ctx context.Context) bool {
	if !s.Space.Management.Current() {
		return false
	}
	s.asking.Lock()
	defer s.asking.Unlock()
	deadline := time.Now().Add(answerTimeout)
	for _, kind := range []wire.Type{wire.Unused, wire.KeepAlive} {
		if s.send(ctx, &wire.Request{Type: kind}, deadline) != nil {
			return false
		}
	}
	for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
		unread := wire.Unread(s.fd)
		if _, known, err := s.receive(func(r wire.Reply) bool { return r.Type == wire.Unsupported }); known || err != nil {
			return false
		}
		if !unread {
			// A daemon that dies leaves nothing unread either.
			s.forgotten = s.Space.Management.Current() && s.findDaemon() == nil
			return s.forgotten
		}
	}
	return false
}

// Leave says goodbye and removes the runtime's files. It leaves the segments mapped.
func (s *Session) Leave() error {
	// Without an answer the daemon is away, and learns of our leaving from the missing socket.
	if !s.forgotten && (s.Space == nil || s.Space.Management.Current()) {
		_, _ = s.ask(context.Background(), &wire.Request{Type: wire.Terminate}, leaveTimeout, func(r wire.Reply) bool {
			return r.Type == wire.Terminate.Done()
		})
	}
	return s.removeFiles()
}

func (s *Session) removeFiles() error {
	s.asking.Lock()
	defer s.asking.Unlock()
	s.fd = -1
	return errors.Join(wire.Remove(s.socket.Name()), s.socket.Close(), wire.Unlock(s.lock))
}
