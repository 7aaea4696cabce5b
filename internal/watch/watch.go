// Package watch turns snapshots of shared memory and DDS discovery into reports that speak of topics,
// nodes and rates.
package watch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/shmctl/shmctl/rmwshm/inspect"
)

// Options say what to watch.
type Options struct {
	// Domain is as for [inspect.Open].
	Domain string
	// NoDiscovery keeps the watcher out of DDS, and so blind to the endpoints that use the network.
	NoDiscovery bool
}

// A Watcher makes one report after another. It is not safe for concurrent use.
type Watcher struct {
	source   *Source
	memory   memory
	restarts restartCounter
}

// A restartCounter tells one daemon from the next: by new segments, or by the pid of one that has
// adopted the old ones.
type restartCounter struct {
	generation, pid, count int
}

func (c *restartCounter) see(daemon inspect.Daemon) int {
	if daemon.Generation != c.generation {
		c.count += daemon.Generation - max(c.generation, 1)
		c.generation, c.pid = daemon.Generation, 0
	}
	if daemon.Pid != 0 && !daemon.Stopped {
		if c.pid != 0 && c.pid != daemon.Pid {
			c.count++
		}
		c.pid = daemon.Pid
	}
	return c.count
}

// memory is what one report leaves for the next.
type memory struct {
	generation int
	skipped    int
	meters     map[uint64]*meter
	topics     map[Name]history
	programs   map[program]string
	unowned    []uint32
}

// history is what a topic's present endpoints cannot tell.
type history struct {
	sent, lost uint64
	largest    *uint32
}

// New starts to watch. The daemon may come later.
func New(options Options) (*Watcher, error) {
	source, err := OpenSource(options)
	return &Watcher{source: source}, err
}

// Close lets go of the system.
func (w *Watcher) Close() error { return w.source.Close() }

// Report looks at the system. The first one has no rates. Its errors are those of [inspect.Inspector.Snapshot].
func (w *Watcher) Report() (*Report, error) {
	sight, err := w.source.Look()
	if errors.Is(err, inspect.ErrNoDaemon) {
		err = errNoDaemon{err}
	}
	if err != nil {
		return nil, err
	}
	report := w.memory.report(sight)
	report.Daemon.Restarts = w.restarts.see(sight.Daemon)
	return report, nil
}

// Measure returns a report with rates, from two looks that are interval apart, or less if ctx ends.
func (w *Watcher) Measure(ctx context.Context, interval time.Duration) (*Report, error) {
	first, err := w.Report()
	if err != nil || interval == 0 || !first.Daemon.Running {
		return first, err
	}
	passed := time.After(interval)
	w.source.network.settle(ctx)
	select {
	case <-ctx.Done():
	case <-passed:
	}
	return w.Report()
}

type errNoDaemon struct{ error }

func (errNoDaemon) Error() string {
	return inspect.ErrNoDaemon.Error() + "; start the system with shmctl up (in Docker, share its /dev/shm and /tmp)"
}

func (e errNoDaemon) Unwrap() error { return e.error }

func (m *memory) report(sight *Sight) *Report {
	if m.generation != sight.Daemon.Generation {
		*m = memory{generation: sight.Daemon.Generation}
	}
	b := newBuilder(m, sight)
	for _, p := range sight.Parties {
		b.addProcess(p)
	}
	b.addPools(sight.Pools)
	b.finishTopics()
	*m = b.next
	slices.SortFunc(b.Topics, func(a, b *Topic) int {
		return cmp.Or(cmp.Compare(a.Name.Name, b.Name.Name), cmp.Compare(b.Kind, a.Kind), cmp.Compare(a.Type, b.Type))
	})
	slices.SortStableFunc(b.Processes, func(a, b *Process) int { return cmp.Compare(a.Name, b.Name) })
	return b.Report
}
