// Package host looks at the files that a RouDi and its clients keep on a machine: where they are,
// who is behind them, and which are left over.
package host

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/internal/session"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Host is this machine, as the daemon and clients of one domain see it.
type Host struct{ domain shm.Domain }

// Open returns the Host of a domain. An empty name means SHMCTL_DOMAIN's, or else iceoryx's own.
func Open(domain string) (Host, error) {
	chosen, err := shm.ChooseDomain(domain)
	return Host{chosen}, err
}

// Domain returns the domain's name, which is empty for iceoryx's own.
func (h Host) Domain() string { return string(h.domain) }

// Socket returns the path of the daemon's socket.
func (h Host) Socket() string { return h.domain.Socket(shm.DaemonName) }

// Management returns the path of the management segment.
func (h Host) Management() string { return h.domain.Management() }

// Probe returns nil if a process holds the daemon's socket. It sends nothing.
func (h Host) Probe() error { return wire.Probe(h.Socket()) }

// A Greeting is what a daemon gives away when a client registers.
type Greeting struct {
	// Stock is set for iox-roudi.
	Stock bool
	// Version is one that it accepts, such as "2.0.5". By default iox-roudi accepts only its own.
	Version string
}

// Greet registers with the daemon and leaves again. It fails as rmwshm.Connect would.
func (h Host) Greet(ctx context.Context) (Greeting, error) {
	build, err := limits.FromEnvironment()
	if err != nil {
		return Greeting{}, err
	}
	s, err := session.Open(ctx, h.domain, "shmctl-"+rand.Text()[:8], build)
	if err != nil {
		return Greeting{}, err
	}
	greeting := Greeting{Stock: s.Doorbell == nil, Version: fmt.Sprintf("%d.%d.%d", s.Version.Major, s.Version.Minor, s.Version.Patch)}
	return greeting, errors.Join(s.Leave(), s.Space.Retire())
}

// Room returns the bytes of /dev/shm that a new daemon can have, counting the segments it replaces.
func (h Host) Room() (uint64, error) {
	room, err := shm.Free()
	for _, segment := range h.Segments() {
		if !segment.InUse {
			room = max(room, room+segment.Bytes) // no limit stays no limit
		}
	}
	return room, err
}
