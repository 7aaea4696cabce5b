package roudi

import (
	"runtime"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

const (
	// recordStride gives each reference count a cache line of its own.
	recordStride = catalog.Line
	// spareRecords covers stock clients, which free a chunk before its record, and records that a
	// killed client has leaked and the audit has not yet found.
	spareRecords = 1024
)

// A placement says where everything lies. The management segment is sparse: the catalog comes first,
// then the books, which always have memory, then the chunks of the daemon's own samples.
type placement struct {
	booksAt, booksEnd uint64
	segmentsAt        uint64
	own               placedSegment
	segments          []placedSegment
	size              uint64
}

type placedSegment struct {
	managerAt uint64
	pools     []placedPool
	records   placedPool
	end       uint64 // of the last pool's chunks
}

type placedPool struct {
	memoryAt, linksAt uint64
	blockSize, count  uint32
}

func place(l *layout.Layout, segments []Segment) placement {
	var p placement
	p.segmentsAt = layout.AlignUp(catalog.Lay(l).End, catalog.Page)
	p.booksAt = p.segmentsAt + l.Memory.Size
	end := p.booksAt
	take := func(size uint64) uint64 {
		at := layout.AlignUp(end, catalog.Line)
		end = at + size
		return at
	}
	keepBooks := func(managerAt uint64, pools []Pool) placedSegment {
		s := placedSegment{managerAt: managerAt, records: placedPool{blockSize: recordStride, count: spareRecords}}
		for _, pool := range pools {
			at := layout.AlignUp(s.end, catalog.Line)
			s.pools = append(s.pools, placedPool{at, take(layout.LinksSize(uint64(pool.Count))), uint32(pool.blockSize()), pool.Count})
			s.end = at + pool.bytes()
			s.records.count += pool.Count
		}
		s.records.linksAt = take(layout.LinksSize(uint64(s.records.count)))
		s.records.memoryAt = take(recordStride * uint64(s.records.count))
		return s
	}
	for i, segment := range segments {
		p.segments = append(p.segments, keepBooks(p.segmentsAt+l.Memory.Segments.Element(uint64(i))+l.Memory.Segment.Manager, segment.Pools))
	}
	p.own = keepBooks(take(l.Memory.Manager.Size), ownPools(l))
	p.booksEnd = end
	chunksAt := take(p.own.end)
	for i := range p.own.pools {
		p.own.pools[i].memoryAt += chunksAt
	}
	p.size = layout.AlignUp(end, catalog.Page)
	return p
}

// An extent is a range of the management segment.
type extent struct{ at, size uint64 }

// committed lists what has memory from the start, apart from the rows of the daemon's own ports.
func (p *placement) committed(l *layout.Layout) []extent {
	list := &l.Memory.Segments
	extents := []extent{
		{0, catalog.Lay(l).Tables[catalog.Processes].At},
		{p.segmentsAt, list.Element(uint64(len(p.segments)))},
		{p.segmentsAt + list.Count, p.booksEnd - p.segmentsAt - list.Count},
	}
	// The rest of one of these chunks gets memory when it is loaned, after its header is written.
	for _, pool := range p.own.pools {
		for i := range uint64(pool.count) {
			extents = append(extents, extent{pool.memoryAt + i*uint64(pool.blockSize), limits.ChunkHeaderSize})
		}
	}
	return extents
}

func (p *placement) footprint(l *layout.Layout) uint64 {
	ownPorts := catalog.Lay(l).Tables[port.Publisher]
	var bytes uint64
	for _, e := range append(p.committed(l), extent{ownPorts.At, catalog.OwnPublishers * ownPorts.Stride}) {
		bytes += layout.AlignUp(e.at+e.size, catalog.Page) - e.at&^(catalog.Page-1)
	}
	for _, segment := range p.segments {
		bytes += layout.AlignUp(segment.end, catalog.Page)
	}
	return bytes
}

func defaultLayout() *layout.Layout {
	l, err := layout.New(limits.Default(), runtime.GOARCH)
	if err != nil {
		panic(err) // package cpu builds for no other architecture
	}
	return l
}

// Footprint returns the bytes of /dev/shm that the daemon takes when it starts with these segments.
// Ports add [PortFootprint].
func Footprint(segments []Segment) uint64 {
	l := defaultLayout()
	p := place(l, segments)
	return p.footprint(l)
}

// StockFootprint returns the bytes of /dev/shm that iox-roudi takes with these segments.
func StockFootprint(segments []Segment) uint64 {
	bytes := catalog.StockOverhead(defaultLayout())
	for _, segment := range segments {
		var counts []uint64
		for _, p := range segment.Pools {
			counts = append(counts, uint64(p.Count))
			bytes += p.bytes()
		}
		bytes += layout.StockBookkeeping(counts)
	}
	return bytes
}

// PortFootprint returns the further bytes that this many processes, publishers and subscribers take.
func PortFootprint(processes, publishers, subscribers int) uint64 {
	tables := catalog.Lay(defaultLayout()).Tables
	return uint64(processes)*(tables[catalog.Processes].Stride+tables[port.ConditionVariable].Stride) +
		uint64(publishers)*tables[port.Publisher].Stride + uint64(subscribers)*tables[port.Subscriber].Stride
}
