package ddsbridge

import (
	"maps"
	"slices"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A backlog holds chunks that have left the port but not reached the user, oldest first.
//
// A chunk from a stranger, a writer that we have not matched, waits here in case discovery is only
// late, as it always is for a latched topic. While strangers are about, a goroutine moves every chunk
// here, so that another domain's traffic does not push ours out of the port.
type backlog struct {
	parcels   []parcel
	strangers map[writerKey]*stranger
	lost      uint64
}

type stranger struct{ first, last time.Time }

// maxBacklog leaves room for the user's samples among the 256 that a port can hold.
const maxBacklog = 224

// patience is how long a stranger may take to be discovered. A latched message will not come again.
func (r *reader) patience() time.Duration {
	if r.profile.Durability != qos.Volatile {
		return 30 * time.Second
	}
	return 3 * time.Second
}

func (r *reader) park(p *parcel) {
	b, now := &r.backlog, time.Now()
	if b.strangers == nil {
		b.strangers = map[writerKey]*stranger{}
		go r.sift()
	}
	s := b.strangers[p.writer]
	if s == nil {
		s = &stranger{first: now}
		b.strangers[p.writer] = s
	}
	if s.last = now; now.Sub(s.first) > r.patience() {
		_ = p.release() // a failed port shows at the next take
		return
	}
	b.add(p, r.profile.QueueCapacity(), func(other *parcel) bool { return other.writer == p.writer })
}

// add appends p, and keeps at most depth parcels that are like it. It reports whether it dropped one.
func (b *backlog) add(p *parcel, depth int, alike func(*parcel) bool) bool {
	b.parcels = append(b.parcels, *p)
	oldest, count := 0, 0
	for i := range slices.Backward(b.parcels) {
		if alike(&b.parcels[i]) {
			oldest, count = i, count+1
		}
	}
	if count <= depth && len(b.parcels) <= maxBacklog {
		return false
	}
	b.drop(oldest)
	return true
}

func (b *backlog) drop(i int) {
	_ = b.parcels[i].release() // a failed port shows at the next take
	b.parcels = slices.Delete(b.parcels, i, i+1)
}

// takeKnown moves the oldest parcel of a known writer to p.
func (b *backlog) takeKnown(writers *writerTable, p *parcel) bool {
	for i := 0; i < len(b.parcels); {
		switch from := writers.byKey[b.parcels[i].writer]; {
		case from == nil:
			i++
		case from.delivers(&b.parcels[i]):
			*p = b.parcels[i]
			b.parcels = slices.Delete(b.parcels, i, i+1)
			return true
		default:
			b.drop(i)
		}
	}
	return false
}

// sift ends when no stranger is left, or the reader is closed.
func (r *reader) sift() {
	const interval = 4 * time.Millisecond
	for more := true; more; {
		time.Sleep(interval)
		r.mu.Lock()
		if more = !r.closed.Load() && r.siftOnce(); !more {
			r.backlog.strangers = nil
		}
		r.mu.Unlock()
	}
}

func (r *reader) siftOnce() bool {
	b, writers := &r.backlog, r.writers.Load()
	known := func(p *parcel) bool { return writers.byKey[p.writer] != nil }
	for i := range slices.Backward(b.parcels) {
		p := &b.parcels[i]
		if s := b.strangers[p.writer]; !known(p) && (s == nil || time.Since(s.first) > r.patience()) {
			b.drop(i)
		}
	}
	maps.DeleteFunc(b.strangers, func(key writerKey, s *stranger) bool {
		return writers.byKey[key] != nil || time.Since(s.last) > r.patience()
	})
	if len(b.strangers) == 0 {
		return false
	}
	for range min(r.shm.Queued(), maxBacklog) {
		var p parcel
		if admitted, _ := r.admit(writers, &p); admitted { // a failed port shows at the next take
			if b.add(&p, r.profile.QueueCapacity(), known) {
				b.lost++
			}
			r.ring()
		}
	}
	return true
}
