package ddsbridge

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A Graph follows the processes, nodes and endpoints of a domain. It is no node itself.
type Graph struct {
	session *session
	reader  *reader
	done    chan struct{}
	// lastNews is when discovery last brought something.
	lastNews atomic.Pointer[time.Time]

	mu            sync.Mutex
	directory     *ddsc.Directory // nil once closed
	announcements map[GUID]*announcement
}

// NewGraph starts to follow the domain. It tells who uses shared memory by joining the RouDi that runs,
// whatever CYCLONEDDS_URI says about that, and so do nodes that this process creates afterwards.
func NewGraph(ctx context.Context, options ...Option) (g *Graph, err error) {
	wanted := collect(options)
	wanted.observer = true
	g = &Graph{done: make(chan struct{}), announcements: map[GUID]*announcement{}}
	if g.session, err = join(ctx, wanted); err != nil {
		return nil, err
	}
	g.heard()
	if g.directory, err = g.session.dds.NewDirectory(g.heard); err != nil {
		return nil, errors.Join(err, g.session.leave())
	}
	// ROS keeps all here, and so misses names when reliable UDP stalls. Keeping many gets shared memory.
	const processes = 4096
	if g.reader, err = g.session.newReader(endpointSpec{channel: discoveryChannel, profile: qos.Latching(processes)}); err != nil {
		g.directory.Close()
		return nil, errors.Join(err, g.session.leave())
	}
	go g.follow()
	return g, nil
}

func (g *Graph) heard() { g.lastNews.Store(new(time.Now())) }

func (g *Graph) follow() {
	defer close(g.done)
	var buffer []byte
	for {
		var p parcel
		if err := g.reader.take(context.Background(), &buffer, &p); spoilsOneMessage(err) {
			continue
		} else if err != nil {
			return
		}
		g.mu.Lock() // Close takes it too before the chunk can go
		if g.directory != nil {
			if a, err := parseAnnouncement(p.data); err == nil {
				g.announcements[a.participant] = a
			}
			g.update()
		}
		g.mu.Unlock()
		_ = p.release() // a failed port shows at the next take
	}
}

func (g *Graph) update() {
	g.directory.Update()
	for participant := range g.announcements {
		if _, ok := g.directory.Members[participant]; !ok {
			delete(g.announcements, participant)
		}
	}
}

// Settle waits until discovery has been quiet for a moment and every ROS process has named its nodes
// and endpoints. In a system that never comes to rest it returns after two seconds.
func (g *Graph) Settle(ctx context.Context) error {
	// Cyclone repeats a heartbeat after 100 ms, and some peers need that to catch up.
	const quiet, longest, poll = 130 * time.Millisecond, 2 * time.Second, 5 * time.Millisecond
	for start := time.Now(); time.Since(start) < longest; {
		if time.Since(*g.lastNews.Load()) > quiet && g.complete() {
			break
		}
		if err := sleep(ctx, poll); err != nil {
			return err
		}
	}
	return nil
}

func (g *Graph) complete() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.directory == nil {
		return true
	}
	g.update()
	heardOf := map[GUID]bool{}
	for _, e := range g.directory.Endpoints {
		heardOf[e.GUID.Participant()] = true
		if e.Role == qos.Writer && e.Topic == discoveryChannel.Name && g.announcements[e.GUID.Participant()] == nil {
			return false
		}
	}
	for _, m := range g.directory.Members {
		if userValue(m.UserData, "enclave") != "" && !heardOf[m.GUID] && m.GUID != g.session.dds.GUID {
			return false
		}
	}
	for _, a := range g.announcements {
		for guid := range a.owners() {
			if _, ok := g.directory.Endpoints[guid]; !ok {
				return false
			}
		}
	}
	return true
}

// Close stops following the domain.
func (g *Graph) Close() error {
	g.mu.Lock()
	directory := g.directory
	g.directory = nil
	g.mu.Unlock()
	if directory == nil {
		return ErrClosed
	}
	directory.Close()
	err := g.reader.close()
	<-g.done
	return errors.Join(err, g.session.leave())
}
