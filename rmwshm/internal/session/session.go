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
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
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
	asking sync.Mutex
	buffer [wire.MaxMessage + 1]byte
}

// Open registers a runtime. Under iox-roudi, build must be the limits it was compiled with.
func Open(ctx context.Context, domain shm.Domain, name string, build limits.Build) (*Session, error) {
	if err := domain.CheckRuntime(name); err != nil {
		return nil, err
	}
	s := &Session{Name: name, domain: domain}
	if err := wire.Probe(domain.Socket(shm.DaemonName)); err != nil {
		return nil, s.explain(err)
	}
	var err error
	if s.lock, err = wire.Lock(domain.Lock(name)); errors.Is(err, wire.ErrLocked) {
		return nil, fmt.Errorf("%w: a running process is connected as %q; stop it or choose another name", ErrNameInUse, name)
	} else if err != nil {
		return nil, err
	}
	if s.socket, err = wire.Bind(domain.Socket(name)); err != nil {
		return nil, errors.Join(err, wire.Unlock(s.lock))
	}
	s.fd = int(s.socket.Fd())
	welcome, err := s.register(ctx)
	if err != nil {
		return nil, errors.Join(err, s.removeFiles())
	}
	if err := s.mapSegments(welcome, build); err != nil {
		return nil, errors.Join(err, s.Leave())
	}
	return s, nil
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

// Create asks for a port. fits opens the port at an offset and says whether it is the one asked for, and
// not a late answer to an earlier request.
func (s *Session) Create(ctx context.Context, spec *port.Spec, fits func(at uint64) bool) error {
	if !s.Space.Management.Current() {
		return fmt.Errorf("%w: the one this runtime connected to has gone with its segments; connect again", ErrNoDaemon)
	}
	request := wire.Request{Type: wire.Create(spec.Kind), Spec: *spec}
	reply, err := s.ask(ctx, &request, answerTimeout, func(r wire.Reply) bool {
		return r.Type == wire.Refused || r.Type == request.Type.Done() && fits(r.Offset)
	})
	if err != nil || reply.Type != wire.Refused {
		return err
	}
	reason := fmt.Sprintf("error %d", reply.Refusal)
	switch reply.Refusal {
	case wire.DuplicatePublisher:
		reason = "it allows one publisher a topic"
	case wire.ReservedService:
		reason = "it publishes that service itself; choose another name"
	case wire.NoWritableSegment(spec.Kind):
		reason = "this user is in no segment's writer group; join one"
	case wire.Exhausted(spec.Kind):
		reason = "it has no room for another; close some, and see its log"
		if spec.Kind == port.Server {
			reason = "the service has a server already, or there is no room for another"
		}
	}
	return fmt.Errorf("%w: %s", ErrRefused, reason)
}

// KeepAlive tells the daemon that this process runs. A daemon that is away misses nothing.
func (s *Session) KeepAlive() {
	request := wire.Request{Type: wire.KeepAlive, Spec: port.Spec{Runtime: s.Name}}
	if s.Space.Management.Current() {
		_ = wire.Send(s.fd, s.domain.Socket(shm.DaemonName), request.Encode())
	}
}

// Forgotten reports whether a daemon that is serving has dropped this runtime.
func (s *Session) Forgotten(ctx context.Context) bool {
	_, err := s.ask(ctx, &wire.Request{Type: wire.Unused}, leaveTimeout, func(r wire.Reply) bool { return r.Type == wire.Unsupported })
	return errors.Is(err, ErrNoAnswer) && s.Space.Management.Current()
}

// Leave says goodbye and removes the runtime's files. It leaves the segments mapped.
func (s *Session) Leave() error {
	// Without an answer the daemon is away, and learns of our leaving from the missing socket.
	if s.Space == nil || s.Space.Management.Current() {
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
