package ddsbridge

import (
	"time"

	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
)

// A writerTable lists the writers that a reader hears. It is never changed, only replaced.
type writerTable struct {
	matched  []ddsc.Endpoint
	byKey    map[writerKey]*source
	byHandle map[uint64]*source
}

// A source is a writer that is matched, or that left at some time.
type source struct {
	ddsc.Endpoint
	left time.Time
}

// delivers reports whether a chunk from the writer counts. If we do not share its iceoryx address, as
// between containers that share only /dev/shm, the same message comes over the network.
func (s *source) delivers(p *parcel) bool {
	return s.Shared && (s.QoS.Lifespan == 0 || time.Since(time.Unix(0, p.timestamp)) <= s.QoS.Lifespan)
}

// refresh runs on Cyclone's thread as each writer comes or goes, so that even the briefest is recorded.
func (r *reader) refresh() {
	dds := r.dds.Load()
	if dds == nil {
		return
	}
	r.refreshing.Lock()
	defer r.refreshing.Unlock()
	table := &writerTable{matched: dds.Peers(), byKey: map[writerKey]*source{}, byHandle: map[uint64]*source{}}
	add := func(s *source) { table.byKey[s.GUID.HostOrder()], table.byHandle[s.Handle] = s, s }
	// What a writer sent before it left is still due, however long it has been queued.
	const remembered, most = time.Minute, 1024
	earlier := r.writers.Load().byHandle
	queued := r.shm != nil && r.shm.Queued() > 0 && len(earlier) < most
	for _, s := range earlier {
		if s.left.IsZero() {
			add(&source{s.Endpoint, time.Now()})
		} else if queued || time.Since(s.left) < remembered {
			add(s)
		}
	}
	for _, writer := range table.matched {
		add(&source{Endpoint: writer})
	}
	r.writers.Store(table)
	r.ring()
}
