// Package roudi is a RouDi daemon for iceoryx 2.0 clients in any language, to run alone or inside a Go
// program.
//
// It owns the pools, makes ports and connects them. No sample passes through it. Beyond what iox-roudi
// does, it notices a client's death at once and repairs what that left half done, never takes silence
// for death, gets latched samples to Cyclone DDS readers, and takes over from a daemon that died.
//
// One goroutine does all the work. It never waits for a client without a bound: what cannot be done now
// stays on a list and is tried again.
package roudi

import (
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// Config describes a daemon. The zero value is iox-roudi's defaults, with no log.
type Config struct {
	// Segments are the pools. The default is [DefaultSegments].
	Segments []Segment
	// Domain names a private daemon, which shares no file with the machine's own. Only Go clients can
	// reach one. The default is the environment's SHMCTL_DOMAIN.
	Domain string
	// Address is a socket that the caller holds, which replaces Domain and outlives the daemon.
	Address *Address
	// Limits are the build options of the C and C++ clients. The default is [limits.FromEnvironment].
	Limits limits.Build
	// ID goes into the top bits of every port id.
	ID uint16
	// AnyVersion admits clients that are not iceoryx 2.0.x. Their layout may differ.
	AnyVersion bool
	// Watchdog logs clients that fall silent. It never removes one.
	Watchdog bool
	Log      zerolog.Logger
}

// A Daemon is a running RouDi. Its methods are safe for concurrent use.
type Daemon struct {
	server      *server
	ownsAddress bool
	stop        sync.Once
}

// Start returns once the daemon serves. If another daemon died and left clients running, the new one
// adopts them and their segments.
func Start(config Config) (d *Daemon, err error) {
	if config.Segments == nil {
		config.Segments = DefaultSegments()
	}
	if config.Limits == (limits.Build{}) {
		if config.Limits, err = limits.FromEnvironment(); err != nil {
			return nil, err
		}
	}
	l, err := layout.New(config.Limits, runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	if err := Validate(config.Segments); err != nil {
		return nil, err
	}
	d = &Daemon{ownsAddress: config.Address == nil}
	if d.ownsAddress {
		if config.Address, err = Claim(config.Domain); err != nil {
			return nil, err
		}
	}
	if d.server, err = startServer(&config, l); err != nil {
		if d.ownsAddress {
			err = errors.Join(err, config.Address.Close())
		}
		return nil, err
	}
	return d, nil
}

// StopClients sends SIGTERM to every other connected process and SIGKILL to those that outlast delay, as
// iox-roudi does when it ends. The daemon goes on serving.
func (d *Daemon) StopClients(delay time.Duration) { d.server.stopClients(delay) }

// Close stops the daemon and removes its files. Clients that are still connected to each other go on,
// but no new one can join them.
func (d *Daemon) Close() error { return d.end(true) }

// Detach stops the daemon and leaves the segments for the next one to adopt.
func (d *Daemon) Detach() error { return d.end(false) }

func (d *Daemon) end(removeSegments bool) (err error) {
	d.stop.Do(func() {
		address := d.server.address
		err = d.server.close()
		if removeSegments {
			err = errors.Join(err, address.RemoveSegments())
		}
		if d.ownsAddress {
			err = errors.Join(err, address.Close())
		}
	})
	return err
}
