package bridge

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/rmwshm"
)

// A router keeps a route running for each listed service that has a source.
type router struct {
	*Bridge
	rt     *rmwshm.Runtime
	routes map[routeKey]*route
	full   bool
	// origins holds the ids of our publishers, which is how loops are broken. iceoryx's own way, marking
	// ports with an interface, fails under iox-roudi: a marked publisher's offer reaches no subscriber
	// that is listed after a marked one (sendToAllMatchingSubscriberPorts).
	origins sync.Map
}

const (
	// linger keeps a route through the restart of its source, so that nothing is missed or repeated.
	linger    = time.Minute
	maxRoutes = 1024
)

func (r *router) reconcile(ctx context.Context, offered []rmwshm.Offer) {
	imported := map[rmwshm.Service]int{}
	for key, route := range r.routes {
		if time.Since(route.needed) > linger {
			route.stop()
		}
		if route.ended() {
			route.stop()
			delete(r.routes, key)
		}
		imported[key.lane.service] += int(route.publishers.Load())
	}
	// A service named in full is exported before its publisher starts, and so from its first sample.
	for _, rule := range r.config.Export {
		if service, ok := rule.Service.only(); ok {
			r.needExport(ctx, service)
		}
	}
	for _, offer := range offered {
		if offer.Publishers > imported[offer.Service] {
			r.needExport(ctx, offer.Service)
		}
	}
	r.directory.Update()
	for _, e := range r.directory.Endpoints {
		if e.Role != qos.Writer || e.Type != typeName || e.GUID.Participant() == r.dds.GUID {
			continue
		}
		if l, ok := parseLane(e.Topic); ok {
			r.needImport(ctx, l)
		}
	}
}

func (r *router) needExport(ctx context.Context, service rmwshm.Service) {
	if i := slices.IndexFunc(r.config.Export, func(e Export) bool { return e.Service.Matches(service) }); i >= 0 {
		rule := r.config.Export[i]
		l := lane{service, rule.Reliability, rule.History}
		r.need(ctx, routeKey{Exported, l}, func(ctx context.Context, _ *route, t *tally) error {
			return r.export(ctx, l, cmp.Or(rule.Queue, DefaultQueue), t)
		})
	}
}

func (r *router) needImport(ctx context.Context, l lane) {
	if i := slices.IndexFunc(r.config.Import, func(m Import) bool { return m.Service.Matches(l.service) }); i >= 0 {
		r.need(ctx, routeKey{Imported, l}, func(ctx context.Context, route *route, t *tally) error {
			return (&importer{router: r, lane: l, route: route, tally: t}).run(ctx, cmp.Or(r.config.Import[i].Queue, DefaultQueue))
		})
	}
}

func (r *router) need(ctx context.Context, key routeKey, forward func(context.Context, *route, *tally) error) {
	if running := r.routes[key]; running != nil {
		running.needed = time.Now()
		return
	}
	log, wasFull := r.logger(key), r.full
	if r.full = len(r.routes) >= maxRoutes; r.full {
		if !wasFull {
			log.Error().Msgf("not forwarded: the bridge has its limit of %d routes", maxRoutes)
		}
		return
	}
	log.Info().Msg("forwarding")
	added, t := &route{needed: time.Now()}, r.tally(key)
	r.routes[key] = added
	added.start(ctx, log, func(ctx context.Context) error { return forward(ctx, added, t) })
}

func (r *router) stopAll() {
	for _, route := range r.routes {
		route.stop()
	}
	for _, route := range r.routes {
		<-route.done
	}
}
