package ddsbridge

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
)

// An audience caches a writer's matched readers. Cyclone only marks it stale: asking for the readers
// takes the writer's lock, which a blocked write holds.
type audience struct {
	version   atomic.Uint64
	changedAt atomic.Pointer[time.Time]
	current   atomic.Pointer[readerList]
	refresh   sync.Mutex
	// listening holds the readers that are known to miss nothing.
	listening sync.Map
}

type readerList struct {
	version           uint64
	all               []ddsc.Endpoint
	shared, onNetwork int
}

func (a *audience) changed() {
	a.changedAt.Store(new(time.Now()))
	a.version.Add(1)
}

func (w *writer) readers() *readerList {
	a := &w.audience
	if list := a.current.Load(); list != nil && list.version == a.version.Load() {
		return list
	}
	a.refresh.Lock()
	defer a.refresh.Unlock()
	list := &readerList{version: a.version.Load()}
	list.all = w.dds.Peers()
	present := map[any]bool{}
	for _, reader := range list.all {
		if present[reader.Handle] = true; reader.Shared && w.shm != nil {
			list.shared++
		} else {
			list.onNetwork++
		}
	}
	for handle := range a.listening.Range {
		if !present[handle] {
			a.listening.Delete(handle)
		}
	}
	a.current.Store(list)
	return list
}

// awaitReaders waits until n of the wanted readers will get the next message.
//
// That we have matched a reader is not enough. Until its process has discovered our writer, it drops
// our chunks and skips what we send it. So we wait until it has acknowledged our announcements, has had
// a moment to act on them, and has its port connected. If giveUp is not nil, its error ends the wait.
func (w *writer) awaitReaders(ctx context.Context, n int, wanted func(*ddsc.Endpoint) bool, giveUp func() error) error {
	const poll, moment = 2 * time.Millisecond, 25 * time.Millisecond
	var knownSince map[uint64]time.Time
	for {
		if w.closed.Load() {
			return ErrClosed
		}
		list, ready := w.readers(), 0
		for i := range list.all {
			reader := &list.all[i]
			if !wanted(reader) {
				continue
			}
			if _, ok := w.audience.listening.Load(reader.Handle); ok {
				ready++
				continue
			}
			if knownSince == nil {
				knownSince = map[uint64]time.Time{}
			}
			since, seen := knownSince[reader.Handle]
			switch {
			case !w.session.dds.KnownTo(reader.GUID):
				knownSince[reader.Handle] = time.Now()
			case !seen:
				knownSince[reader.Handle] = w.earliestKnown()
			case time.Since(since) > moment && w.portsConnected(list):
				w.audience.listening.Store(reader.Handle, true)
				ready++
			}
		}
		if ready >= n {
			return nil
		}
		if giveUp != nil {
			if err := giveUp(); err != nil {
				return err
			}
		}
		if err := sleep(ctx, poll); err != nil {
			return err
		}
	}
}

// settled is a time after the last match by which discovery has run its course.
const settled = 500 * time.Millisecond

// earliestKnown spares long-matched readers the moment's wait.
func (w *writer) earliestKnown() time.Time {
	if changed := *w.audience.changedAt.Load(); time.Since(changed) > settled {
		return changed
	}
	return time.Now()
}

// portsConnected does not wait for ever, since a killed reader loses its port long before its lease ends.
func (w *writer) portsConnected(list *readerList) bool {
	return list.shared == 0 || w.shm.Subscribers() >= list.shared || time.Since(*w.audience.changedAt.Load()) > settled
}
