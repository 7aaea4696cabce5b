package ddsbridge

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/rmwshm"
)

// A reader receives from two queues, in the caller's goroutine: its iceoryx port, and Cyclone's cache.
//
// Each matched writer is heard through exactly one of them, as Cyclone's matching has decided. iceoryx
// knows nothing of that, and also brings chunks from other domains, from writers whose QoS does not
// match, and from those that we have yet to discover. The backlog sorts them out.
type reader struct {
	profile qos.Profile
	dds     atomic.Pointer[ddsc.Reader]
	writers atomic.Pointer[writerTable]
	// refreshing serializes changes to writers.
	refreshing sync.Mutex

	// With a port, the reader waits on a wait set, and otherwise on a channel.
	shm     *rmwshm.Subscriber[rmwshm.Bytes]
	waitSet *rmwshm.WaitSet
	trigger rmwshm.Trigger
	bell    chan struct{}

	cached atomic.Bool // Cyclone may have samples
	closed atomic.Bool

	mu          sync.Mutex
	backlog     backlog
	cacheIsNext bool
}

func (s *session) newReader(spec endpointSpec) (*reader, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	r := &reader{profile: spec.profile, bell: make(chan struct{}, 1)}
	r.writers.Store(new(writerTable))
	// The port comes first, so that whoever discovers the reader is connected already.
	if service, ok := s.port(spec, qos.Reader); ok {
		if err := r.openPort(s.shm, service); err != nil {
			return nil, errors.Join(err, r.closePort())
		}
	}
	dds, err := s.dds.NewReader(spec.dds(), ddsc.Events{Matched: r.refresh, Data: r.cacheFilled})
	if err != nil {
		return nil, errors.Join(err, r.closePort())
	}
	r.dds.Store(dds)
	r.refresh()
	r.cacheFilled()
	return r, nil
}

func (r *reader) openPort(rt *rmwshm.Runtime, service rmwshm.Service) (err error) {
	history := min(r.profile.HistoryRequest(), r.profile.QueueCapacity())
	options := []rmwshm.Option{rmwshm.QueueCapacity(r.profile.QueueCapacity()), rmwshm.History(history)}
	if history > 0 {
		options = append(options, rmwshm.RequireHistory())
	}
	if r.shm, err = rmwshm.NewSubscriber[rmwshm.Bytes](rt, service, options...); err != nil {
		return err
	}
	if r.waitSet, err = rmwshm.NewWaitSet(rt); err != nil {
		return err
	}
	return errors.Join(r.waitSet.AttachState(r.shm), r.waitSet.AttachEvent(&r.trigger))
}

func (r *reader) guid() GUID { return r.dds.Load().GUID }

func (r *reader) cacheFilled() {
	r.cached.Store(true)
	r.ring()
}

// ring wakes one goroutine that waits.
func (r *reader) ring() {
	if r.shm != nil {
		r.trigger.Fire()
		return
	}
	select {
	case r.bell <- struct{}{}:
	default:
	}
}

// wait returns when there may be news.
func (r *reader) wait(ctx context.Context) error {
	if r.shm != nil {
		_, err := r.waitSet.Wait(ctx)
		return err
	}
	select {
	case <-r.bell:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// take waits for a message. See tryTake.
func (r *reader) take(ctx context.Context, buffer *[]byte, p *parcel) error {
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.tryTake(buffer, p); err != ErrNoSample { //nolint:errorlint // never wrapped
			return err
		}
		if err := r.wait(ctx); err != nil {
			return err
		}
	}
}

// tryTake sets p to the next message. One from the network is copied into buffer.
func (r *reader) tryTake(buffer *[]byte, p *parcel) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed.Load() {
		r.ring() // for the next who waits
		return ErrClosed
	}
	// The queues take turns, so that a flood in one does not starve the other.
	if r.cacheIsNext = !r.cacheIsNext; r.cacheIsNext && r.takeCached(buffer, p) {
		return nil
	}
	err := ErrNoSample
	if r.shm != nil {
		err = r.takeChunk(p)
	}
	if err == ErrNoSample && r.takeCached(buffer, p) { //nolint:errorlint // never wrapped
		return nil
	}
	return err
}

func (r *reader) takeCached(buffer *[]byte, p *parcel) bool {
	if !r.cached.Load() {
		return false
	}
	r.cached.Store(false)
	for {
		sample, ok := r.dds.Load().Take(*buffer)
		if !ok {
			return false
		}
		*buffer = sample.Data
		// Within a process, Cyclone hands over a latched writer's history although iceoryx has too.
		from := r.writers.Load().byHandle[sample.Writer]
		if from != nil && from.Shared && r.shm != nil {
			continue
		}
		if *p = (parcel{data: sample.Data, timestamp: sample.Timestamp}); from != nil {
			p.writer = from.GUID.HostOrder()
		}
		r.cacheFilled() // there may be more, and another goroutine waiting
		return true
	}
}

func (r *reader) takeChunk(p *parcel) error {
	writers := r.writers.Load()
	if r.backlog.takeKnown(writers, p) {
		r.ring()
		return nil
	}
	for {
		if known, err := r.admit(writers, p); err != nil || known {
			return err
		}
	}
}

// admit takes one chunk from the port, and reports whether it has put a message in p.
func (r *reader) admit(writers *writerTable, p *parcel) (bool, error) {
	taken, err := r.shm.TryTake()
	if err != nil {
		return false, err
	}
	*p, err = unwrap(taken.UserHeader(), taken.Payload())
	p.chunk = taken
	from := writers.byKey[p.writer]
	switch {
	case from == nil && p.data != nil:
		r.park(p)
		return false, nil
	case from == nil:
		return false, taken.Release()
	case p.data == nil || !from.delivers(p):
		return false, errors.Join(err, taken.Release())
	}
	return true, nil
}

// lost counts the messages that newer ones have pushed out of shared memory.
func (r *reader) lost() uint64 {
	if r.shm == nil {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.shm.Lost() + r.backlog.lost
}

func (r *reader) close() error {
	if r.closed.Swap(true) {
		return ErrClosed
	}
	r.ring()
	r.dds.Load().Close()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.backlog.parcels = nil // closing the port releases them
	return r.closePort()
}

func (r *reader) closePort() (err error) {
	if r.waitSet != nil {
		err = r.waitSet.Close()
	}
	if r.shm != nil {
		err = errors.Join(err, r.shm.Close())
	}
	return err
}
