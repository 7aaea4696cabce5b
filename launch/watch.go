package launch

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/shmctl/shmctl/rmwshm/inspect"
)

const (
	watchInterval = 250 * time.Millisecond
	// eagerInterval applies while a process waits for a topic.
	eagerInterval = 10 * time.Millisecond
	// watchShare keeps watching to this fraction of one core, however large the system is.
	watchShare = 100
)

// A poolWatch reads the running system's shared memory, and takes no part in it.
type poolWatch struct {
	*Launch
	log zerolog.Logger
	// serving is closed once the segments in /dev/shm are this run's.
	serving chan struct{}
	// awaited is filled before watch starts, and then is its own.
	awaited map[string]chan struct{}

	mu        sync.Mutex
	inspector *inspect.Inspector
}

func newPoolWatch(l *Launch, log zerolog.Logger) (*poolWatch, error) {
	inspector, err := inspect.Open(l.machine.Domain())
	return &poolWatch{Launch: l, log: log, serving: make(chan struct{}), awaited: map[string]chan struct{}{}, inspector: inspector}, err
}

// await returns a channel that is closed once topic has a publisher.
func (w *poolWatch) await(topic string) <-chan struct{} {
	if w.awaited[topic] == nil {
		w.awaited[topic] = make(chan struct{})
	}
	return w.awaited[topic]
}

// snapshot returns nil while there is nothing to see.
func (w *poolWatch) snapshot() *inspect.Snapshot {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-w.serving:
	default:
		return nil
	}
	if w.inspector == nil {
		return nil
	}
	snapshot, _ := w.inspector.Snapshot() // the next one may succeed
	return snapshot
}

func (w *poolWatch) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.inspector.Close() // it was only read
	w.inspector = nil
}

func (w *poolWatch) watch(ctx context.Context) {
	select {
	case <-w.serving:
	case <-ctx.Done():
		return
	}
	alarms, orphaned := map[int]*alarm{}, false
	for {
		began := time.Now()
		if snapshot := w.snapshot(); snapshot != nil {
			w.announceTopics(snapshot)
			for i, pool := range snapshot.Pools {
				if alarms[i] == nil {
					alarms[i] = &alarm{}
				}
				if alarms[i].rings(pool.Used, pool.Count, began) {
					w.log.Warn().Msg(describePool(pool))
				}
			}
		}
		if w.daemon.running && !orphaned && w.machine.Probe() != nil {
			orphaned = true
			w.log.Error().Msg("the RouDi that was running has gone, so no process can connect or make a new publisher or subscription")
		}
		pause := max(watchInterval, watchShare*time.Since(began))
		if len(w.awaited) > 0 {
			pause = max(eagerInterval, time.Since(began))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func (w *poolWatch) announceTopics(snapshot *inspect.Snapshot) {
	if len(w.awaited) == 0 {
		return
	}
	published := map[string]bool{}
	for _, port := range snapshot.Ports {
		if port.Kind == inspect.Publisher && port.Active {
			published[topicOf(port.Service)] = true
		}
	}
	maps.DeleteFunc(w.awaited, func(topic string, ready chan struct{}) bool {
		if published[topic] {
			close(ready)
		}
		return published[topic]
	})
}

// An alarm rings when a pool is nearly dry. It must then drain to half, and a while must pass, before
// it rings again.
type alarm struct {
	raised bool
	last   time.Time
}

func nearlyDry(used, count uint32) bool { return 5*uint64(used) >= 4*uint64(count) }

func (a *alarm) rings(used, count uint32, now time.Time) bool {
	const rest = 30 * time.Second
	if used <= count/2 {
		a.raised = false
	}
	if a.raised || !nearlyDry(used, count) || now.Sub(a.last) < rest {
		return false
	}
	a.raised, a.last = true, now
	return true
}
