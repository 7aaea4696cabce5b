// Package bridge connects plain iceoryx programs on different machines, through Cyclone DDS.
//
// Each machine runs one bridge. It exports and imports the services that its [Config] lists and no
// others, and copies user headers, payloads and alignment as they are.
package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/ddsbridge/internal/setup"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/host"
)

// runtimeName is fixed because two bridges on one RouDi would deliver everything twice.
const runtimeName = "shmctl-bridge"

// A Bridge is the gateway of one machine.
type Bridge struct {
	config Config
	log    zerolog.Logger

	// These belong to Run.
	dds       *ddsc.Participant
	directory *ddsc.Directory
	news      chan struct{}
	host      host.Host
	machine   string

	mu      sync.Mutex
	tallies map[routeKey]*tally
}

// New returns a bridge that is not yet running.
func New(config Config, log zerolog.Logger) (*Bridge, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	return &Bridge{config: config, log: log, news: make(chan struct{}, 1), tallies: map[routeKey]*tally{}}, nil
}

// Run forwards until ctx ends. It waits for a RouDi if there is none, and outlasts restarts of RouDi,
// of other bridges and of the link. The process must have no ROS node in the same domain.
func (b *Bridge) Run(ctx context.Context) (err error) {
	if b.host, err = host.Open(""); err != nil {
		return err
	}
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return err
	}
	b.machine = string(boot) + b.host.Domain()
	if b.dds, err = joinNetwork(b.config.Domain); err != nil {
		return err
	}
	defer b.dds.Close()
	if b.directory, err = b.dds.NewDirectory(func() { nudge(b.news) }); err != nil {
		return err
	}
	defer b.directory.Close()

	for said := ""; ; {
		err := b.serve(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, rmwshm.ErrNameInUse):
			return fmt.Errorf("a bridge is running on this machine already: %w", err)
		case errors.Is(err, rmwshm.ErrOtherLimits) || errors.Is(err, os.ErrPermission):
			return err
		case err.Error() != said:
			said = err.Error()
			b.log.Warn().Err(err).Msg("waiting for RouDi")
		}
		pause(ctx, 200*time.Millisecond)
	}
}

func joinNetwork(chosen *int) (*ddsc.Participant, error) {
	domain, err := setup.Domain(chosen)
	if err != nil {
		return nil, err
	}
	choice, err := setup.Read(domain)
	if err != nil {
		return nil, err
	}
	return ddsc.NewParticipant(choice.Network())
}

// serve forwards for as long as one RouDi's memory lasts.
func (b *Bridge) serve(ctx context.Context) error {
	memory, _ := os.Stat(b.host.Management()) // before connecting, which says what is wrong if it is missing
	rt, err := rmwshm.Connect(ctx, runtimeName)
	if err != nil {
		return err
	}
	defer rt.Close()
	offers, err := rmwshm.NewDiscovery(rt)
	if err != nil {
		return err
	}
	r := router{Bridge: b, rt: rt, routes: map[routeKey]*route{}}
	defer r.stopAll()
	b.log.Info().Msg("the bridge is ready")

	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for reported := time.Now(); ; {
		if now, _ := os.Stat(b.host.Management()); !os.SameFile(now, memory) {
			return errors.New("RouDi has ended, or has started again with new memory")
		}
		offered, err := offers.Find(rmwshm.Service{Name: rmwshm.Any, Instance: rmwshm.Any, Event: rmwshm.Any})
		if err != nil {
			return err
		}
		if r.reconcile(ctx, offered); time.Since(reported) > time.Second {
			reported = time.Now()
			b.reportDrops()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-b.news:
		case <-ticker.C:
		}
	}
}

func (b *Bridge) tally(key routeKey) *tally {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.tallies[key] == nil {
		b.tallies[key] = new(tally)
	}
	return b.tallies[key]
}

func (b *Bridge) logger(key routeKey) zerolog.Logger {
	return b.log.With().Stringer(string(key.direction), key.lane.service).Logger()
}

func (b *Bridge) reportDrops() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key, t := range b.tallies {
		if dropped := t.dropped.Load(); dropped > t.reported {
			log := b.logger(key)
			log.Warn().Uint64("dropped", dropped-t.reported).Uint64("total", dropped).Str("cause", *t.cause.Load()).Msg("samples dropped")
			t.reported = dropped
		}
	}
}

// Counts returns the counts of every service that has had a route. It can be called during Run and after.
func (b *Bridge) Counts() []Counts {
	b.mu.Lock()
	defer b.mu.Unlock()
	counts := []Counts{}
	for key, t := range b.tallies {
		counts = append(counts, Counts{key.direction, key.lane.service.String(), t.samples.Load(), t.bytes.Load(), t.dropped.Load()})
	}
	slices.SortFunc(counts, func(a, b Counts) int {
		return cmp.Or(cmp.Compare(a.Direction, b.Direction), cmp.Compare(a.Service, b.Service))
	})
	return counts
}
