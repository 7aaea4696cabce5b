package topic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/suggest"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Watch is the part that echo and hz share: finding a topic and receiving from it.
type Watch struct {
	Node  *ddsbridge.Node
	Graph *ddsbridge.Graph
	// Name is the topic's full name. Type is its type's, or empty to take it from discovery.
	Name, Type string
	// Out gets the results, and Notes what is said about them.
	Out, Notes io.Writer
}

// Discover returns the topic as it is now. Without a Type, it waits until the topic exists and sets that.
func (w *Watch) Discover(ctx context.Context) (Topic, error) {
	for warned := false; ; warned = true {
		if err := w.Graph.Settle(ctx); err != nil {
			return Topic{}, err
		}
		snapshot := w.Graph.Snapshot()
		t, found := Find(snapshot, w.Name)
		switch {
		case w.Type != "":
			return t, nil
		case len(t.Types) > 1:
			return t, fmt.Errorf("%s has the types %s; name one after the topic", w.Name, t.typeList())
		case found:
			w.Type = t.Types[0]
			return t, nil
		case !warned:
			w.note("%s is not published yet, so waiting%s", w.Name, Hint(snapshot, w.Name))
		}
		select {
		case <-ctx.Done():
			return t, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// Hint suggests the topic that may have been meant.
func Hint(snapshot ddsbridge.Snapshot, name string) string {
	var names []string
	for _, t := range Topics(snapshot, true) {
		names = append(names, t.Name)
	}
	return suggest.Hint(name, names)
}

func (w *Watch) note(format string, args ...any) { (&printer{w: w.Notes}).line(format, args...) }

// Compatible returns the strongest QoS that still hears every publisher of t.
func Compatible(t Topic) qos.Profile {
	profile, publishers := qos.SensorData(), t.withRole(qos.Writer)
	all := func(offers func(QoS) bool) bool {
		return len(publishers) > 0 && !slices.ContainsFunc(publishers, func(e Endpoint) bool { return !offers(e.QoS) })
	}
	if all(func(q QoS) bool { return q.Reliability == qos.Reliable }) {
		profile.Reliability = qos.Reliable
	}
	if all(func(q QoS) bool { return q.Durability != qos.Volatile }) {
		// The histories of all publishers come at once, as on /tf_static.
		latched := 0
		for _, e := range publishers {
			latched += e.QoS.profile().Kept()
			if e.QoS.History == qos.KeepAll {
				latched += limits.QueueCapacity
			}
		}
		profile.Durability, profile.Depth = qos.TransientLocal, max(profile.Depth, latched)
	}
	return profile
}

// receive calls each with every message until it returns false. It notes how they come, and what is lost.
func receive[T any](ctx context.Context, w *Watch, sub *ddsbridge.Subscription[T], each func(ddsbridge.Sample[T]) (bool, error)) error {
	var lost uint64
	var lastLoss time.Time
	noted := map[ddsbridge.Transport]bool{}
	for sample, err := range sub.Samples(ctx) {
		if errors.Is(err, cdr.ErrMalformed) {
			w.note("%v", err)
			continue
		} else if err != nil {
			return err
		}
		if !noted[sample.Transport()] {
			noted[sample.Transport()] = true
			w.noteTransport(sample.Transport())
		}
		if now := sub.Lost(); now > lost && time.Since(lastLoss) > time.Second {
			w.note("lost %d messages, which came faster than they were handled", now-lost)
			lost, lastLoss = now, time.Now()
		}
		if more, err := each(sample); !more || err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (w *Watch) noteTransport(way ddsbridge.Transport) {
	if way == ddsbridge.SharedMemory {
		w.note("receiving through shared memory")
		return
	}
	w.note("receiving over the network")
	t, _ := Find(w.Graph.Snapshot(), w.Name)
	for _, e := range t.Endpoints {
		if e.Transport != ddsbridge.SharedMemory && (e.Kind == qos.Writer || e.Node == w.Node.Name()) {
			w.note("  %s %s: %s", e.Kind, e.who(), e.Reason)
		}
	}
}
