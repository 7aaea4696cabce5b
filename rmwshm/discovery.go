package rmwshm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// Any matches every value in a part of a pattern.
const Any = "*"

// An Offer is a service that has publishers or a server.
type Offer struct {
	Service             Service
	Publishers, Servers int
}

// A Discovery follows which services are offered. As a [Source] it is ready when they have changed
// since the last Find.
type Discovery struct {
	registry *Subscriber[Bytes]

	mu     sync.Mutex
	offers []Offer
}

// NewDiscovery starts to follow the daemon's registry.
func NewDiscovery(rt *Runtime) (*Discovery, error) {
	registry, err := NewSubscriber[Bytes](rt, Service(port.RegistryTopic), QueueCapacity(1), History(1))
	if err != nil {
		return nil, err
	}
	return &Discovery{registry: registry}, nil
}

// Find returns the offers that match pattern, in which each part is a value or [Any], sorted by service.
func (d *Discovery) Find(pattern Service) ([]Offer, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.update(); err != nil {
		return nil, err
	}
	matches := func(pattern, value string) bool { return pattern == Any || pattern == value }
	var found []Offer
	for _, offer := range d.offers {
		if s := offer.Service; matches(pattern.Name, s.Name) && matches(pattern.Instance, s.Instance) && matches(pattern.Event, s.Event) {
			found = append(found, offer)
		}
	}
	return found, nil
}

func (d *Discovery) update() error {
	sample, err := d.registry.TryTake()
	if errors.Is(err, ErrNoSample) {
		return nil
	} else if err != nil {
		return err
	}
	listings, ok := port.ReadRegistry(sample.Payload(), d.registry.e.rt.session.Space.Layout)
	if !ok {
		return sample.b.reject(fmt.Errorf("%w: the service registry has only %d bytes", ErrCorrupt, len(sample.Payload())))
	}
	d.offers = d.offers[:0]
	for _, l := range listings {
		d.offers = append(d.offers, Offer{Service(l.Service.Topic), int(l.Publishers), int(l.Servers)})
	}
	slices.SortFunc(d.offers, func(a, b Offer) int {
		return cmp.Or(cmp.Compare(a.Service.Name, b.Service.Name), cmp.Compare(a.Service.Instance, b.Service.Instance), cmp.Compare(a.Service.Event, b.Service.Event))
	})
	return sample.Release()
}

// WaitFor is Find that waits until there is a match.
func (d *Discovery) WaitFor(ctx context.Context, pattern Service) ([]Offer, error) {
	// The sleep is bounded because another goroutine's Find may take the change that we wait for.
	const recheck = 100 * time.Millisecond
	for {
		found, err := d.Find(pattern)
		if err == nil && len(found) == 0 {
			err = cmp.Or(d.registry.e.sleep(ctx, recheck), ctx.Err())
		}
		if err != nil || len(found) > 0 {
			return found, err
		}
	}
}

// Close stops following the registry.
func (d *Discovery) Close() error { return d.registry.Close() }

func (d *Discovery) source() source { return d.registry.e }
