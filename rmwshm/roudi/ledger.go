package roudi

import (
	"slices"
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
)

// A ledger is the audit's memory of one segment.
type ledger struct {
	space   *pool.Space
	segment *pool.Segment
	chunks  map[layout.Pointer]*suspect
	// records are those out of their pool with no owner, and for how many scans.
	records map[uint32]int
	drifts  map[*pool.Pool]drift
}

// The marks of a suspect: in a chunk header's reserved byte, and in place of a record's count of zero.
const (
	chunkMark  = 0xA5
	recordMark = 1 << 63
)

type suspect struct {
	pool, index uint32
	header      *layout.ChunkHeader
	owners      owners
	// Scans in a row that found it in no port, and that found its count right.
	missing, sound int
}

// owners is a chunk's record and its count. The zero value is no record.
type owners struct {
	ref   pool.Ref
	count uint64
}

type drift struct {
	by    int32
	scans int
}

func newLedger(space *pool.Space, segment *pool.Segment) *ledger {
	return &ledger{space, segment, map[layout.Pointer]*suspect{}, map[uint32]int{}, map[*pool.Pool]drift{}}
}

// books is the pools' side of one scan.
type books struct {
	pools   []pool.Census
	records pool.Census
	owners  map[layout.Pointer]owners
	unowned []uint32
}

func (l *ledger) recordAt(index uint32) (pool.Ref, *layout.Record) {
	ref := pool.RefTo(l.segment.Records.Offset(index))
	return ref, l.space.Record(ref)
}

func (l *ledger) countOf(ref pool.Ref) uint64 {
	if record := l.space.Record(ref); record != nil {
		return atomic.LoadUint64(&record.References)
	}
	return 0
}

// open returns nil if a free list could not be walked.
func (l *ledger) open() *books {
	b := &books{owners: map[layout.Pointer]owners{}}
	var ok bool
	if b.records, ok = l.segment.Records.Census(); !ok {
		return nil
	}
	for _, p := range l.segment.Pools {
		census, ok := p.Census()
		if !ok {
			return nil
		}
		b.pools = append(b.pools, census)
	}
	for index, free := range b.records.Free {
		if free {
			continue
		}
		ref, record := l.recordAt(uint32(index))
		if count := l.countOf(ref); count == 0 || count == recordMark {
			b.unowned = append(b.unowned, uint32(index))
		} else {
			b.owners[record.Header] = owners{ref, count}
		}
	}
	return b
}

func (l *ledger) enrol(b *books) {
	for i, p := range l.segment.Pools {
		for index, free := range b.pools[i].Free {
			if free {
				continue
			}
			at := layout.Pointer{Segment: p.Memory.Segment, Offset: p.Offset(uint32(index))}
			if known := l.chunks[at]; known != nil && known.header.Reserved == chunkMark {
				known.sound = 0
			} else if header := l.space.Header(at); header != nil {
				header.Reserved = chunkMark
				l.chunks[at] = &suspect{pool: uint32(i), index: uint32(index), header: header}
			}
		}
	}
	for _, index := range b.unowned {
		_, record := l.recordAt(index)
		if _, known := l.records[index]; atomic.CompareAndSwapUint64(&record.References, 0, recordMark) || !known {
			l.records[index] = 0
		}
	}
}

// judge reclaims what is proven lost, and reports whether more scans would decide anything.
func (l *ledger) judge(b *books, h holdings) (reclaimed int, undecided bool) {
	for at, c := range l.chunks {
		if b.pools[c.pool].Free[c.index] || c.header.Reserved != chunkMark {
			delete(l.chunks, at)
			continue
		}
		changed := c.observe(b.owners[at], l.countOf(b.owners[at].ref), h)
		switch {
		case c.sound >= 2:
			delete(l.chunks, at)
		case c.missing > proofRounds:
			l.reclaim(c)
			delete(l.chunks, at)
			reclaimed++
		default:
			// One that rests in a port with a surplus count can wait until it stirs.
			undecided = undecided || changed || c.missing > 0 || c.sound > 0
		}
	}
	for index := range l.records {
		ref, record := l.recordAt(index)
		if l.records[index]++; b.records.Free[index] || l.countOf(ref) != recordMark {
			delete(l.records, index)
		} else if l.records[index] > proofRounds {
			atomic.StoreUint64(&record.References, 0)
			l.segment.Records.Reclaim(index)
			delete(l.records, index)
		}
	}
	drifting := l.correctDrift(b)
	return reclaimed, undecided || drifting || reclaimed > 0 || len(l.records) > 0
}

// observe notes one scan, in which the count was read before the ports and again after.
func (c *suspect) observe(before owners, countAfter uint64, h holdings) (changed bool) {
	references := h.references[before.ref]
	sent, senderLives := h.sent[c.header.Origin]
	beingSent := before.ref != 0 && senderLives && sent == c.header.Sequence+1
	if changed = before != c.owners; references > 0 || beingSent || before.ref != c.owners.ref {
		c.missing = 0
	}
	if references == 0 && !beingSent {
		c.missing++
	}
	if c.sound++; references == 0 || references != before.count || references != countAfter {
		c.sound = 0
	}
	c.owners = before
	return changed
}

func (l *ledger) reclaim(c *suspect) {
	if index, ok := l.segment.Records.Index(pool.RecordPointer(c.owners.ref)); ok {
		atomic.StoreUint64(&l.space.Record(c.owners.ref).References, 0)
		l.segment.Records.Reclaim(index)
	}
	l.segment.Pools[c.pool].Reclaim(c.index)
}

// correctDrift mends a pool's count of used chunks when three scans in a row find it off by the same.
func (l *ledger) correctDrift(b *books) (undecided bool) {
	censuses := append(slices.Clone(b.pools), b.records)
	for i, p := range append(slices.Clone(l.segment.Pools), l.segment.Records) {
		d := l.drifts[p]
		if by := censuses[i].Drift; by != d.by {
			d = drift{by: by}
		}
		if d.scans++; d.by != 0 && d.scans == 3 {
			p.CorrectDrift(d.by)
			d.scans = 0
		}
		l.drifts[p] = d
		undecided = undecided || d.by != 0
	}
	return undecided
}

func (l *ledger) stirred() bool {
	for _, c := range l.chunks {
		if l.countOf(c.owners.ref) != c.owners.count || c.header.Reserved != chunkMark {
			return true
		}
	}
	return false
}
