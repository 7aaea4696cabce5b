// Package inspect shows what is going on in the shared memory of a running system, under either daemon:
// pools and who holds their chunks, ports, and processes.
//
// It only reads. Segments are mapped read-only, no lock is taken and the daemon is sent nothing, so
// watching cannot block a client and needs no more than the right to read /dev/shm/iceoryx_mgmt.
package inspect

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/session"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

var (
	// ErrNoDaemon says that the domain has no segments, or only remains that cannot be read.
	ErrNoDaemon = session.ErrNoDaemon
	// ErrChanged says that a segment is being made or was cut short. A later call may succeed.
	ErrChanged = errors.New("shared memory changed while it was read")
)

// An Inspector watches one domain. It is not safe for concurrent use.
type Inspector struct {
	domain     shm.Domain
	view       *view
	generation int
	pids       pidFinder
}

// Open starts to watch a domain; "" is the environment's SHMCTL_DOMAIN, or else the machine's own RouDi.
// It fails only on a bad name: the daemon may come later.
func Open(domain string) (*Inspector, error) {
	d, err := shm.ChooseDomain(domain)
	if err != nil {
		return nil, err
	}
	return &Inspector{domain: d, pids: pidFinder{domain: d}}, nil
}

// Snapshot looks at the system, following the daemon to new segments after a restart. A daemon that
// removes its segments is shown once more, as Stopped. Snapshot fails with [ErrNoDaemon], [ErrChanged]
// or [os.ErrPermission], among others, and may be called again after any.
func (in *Inspector) Snapshot() (snapshot *Snapshot, err error) {
	if in.view != nil && !in.view.current() {
		if _, err := os.Lstat(in.domain.Management()); errors.Is(err, os.ErrNotExist) {
			return in.lastLook()
		}
		if err := in.Close(); err != nil {
			return nil, err
		}
	}
	if in.view == nil {
		if in.view, err = openView(in.domain); err != nil {
			return nil, explain(in.domain, err)
		}
		in.generation++
	}
	return in.look()
}

func (in *Inspector) look() (*Snapshot, error) {
	snapshot := &Snapshot{Time: time.Now()}
	if err := surviveFaults(func() error { in.read(snapshot); return nil }); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return snapshot, nil
}

// lastLook reads segments that have been removed, and then lets their memory go.
func (in *Inspector) lastLook() (*Snapshot, error) {
	snapshot, err := in.look()
	if err != nil {
		return nil, err
	}
	snapshot.Daemon.Pid, snapshot.Daemon.Stopped = 0, true
	return snapshot, in.Close()
}

func (in *Inspector) read(snapshot *Snapshot) {
	v := in.view
	s := newScan(v)
	s.readPorts()
	s.readGates()
	s.link()
	s.readHeaders()
	snapshot.Pools, snapshot.Ports, snapshot.Departed, snapshot.Skipped = s.tally(), s.ports(), s.departed, s.skipped
	snapshot.Processes = in.pids.identify(s.runtimes())
	snapshot.Daemon = in.pids.daemon(v)
	snapshot.Daemon.Generation = in.generation
}

// Close unmaps the segments. A later Snapshot maps them again.
func (in *Inspector) Close() error {
	v := in.view
	if in.view = nil; v == nil {
		return nil
	}
	return v.space.Close()
}

func explain(domain shm.Domain, err error) error {
	switch {
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("this user may not read RouDi's shared memory; run as RouDi's user or join its group: %w", err)
	case errors.Is(err, os.ErrNotExist) && probe(domain) == bound:
		return fmt.Errorf("%w: RouDi's socket is here but its segments are not; it is starting or stopping, or has another /dev/shm (in Docker, use --ipc=host)", ErrChanged)
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%w: %w", ErrNoDaemon, err)
	case probe(domain) == abandoned:
		return fmt.Errorf("%w: one has left %s behind, or is only starting", ErrNoDaemon, domain.Management())
	}
	return err
}

// surviveFaults turns the SIGBUS of a file that was cut short under its mapping into an error.
func surviveFaults(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover(); cause.(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = fmt.Errorf("%w: a segment in /dev/shm was cut short", ErrChanged)
		default:
			panic(cause)
		}
	}()
	return read()
}
