package catalog

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// ErrOtherLimits says that iox-roudi lays its ports out differently from what we expect.
var ErrOtherLimits = errors.New("iox-roudi was built with other IOX_MAX_* limits")

// Stock is a view of iox-roudi's management segment: its own pools, the segment manager, the payload
// segments' bookkeeping, and the port pool, in that order.
type Stock struct {
	Layout     *layout.Layout
	SegmentsAt uint64

	region  shm.Region
	portsAt uint64
}

// OpenStock checks that the size of a management segment is exactly what iox-roudi with these limits
// would make, since the protocol does not say. It only reads.
func OpenStock(r shm.Region, build limits.Build) (*Stock, error) {
	l, err := layout.New(build, runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	s := &Stock{Layout: l, SegmentsAt: stockSegmentsAt(l), region: r}
	s.portsAt = s.SegmentsAt + l.Memory.Size
	if manager := r.Part(s.SegmentsAt, l.Memory.Size); manager != nil {
		for i := range manager.Len(l.Memory.Segments) {
			memory := manager.Element(l.Memory.Segments, i)[l.Memory.Segment.Manager:]
			var counts []uint64
			for j := range memory.Len(l.Memory.Manager.Pools) {
				counts = append(counts, uint64(shm.At[layout.Pool](memory, l.Memory.Manager.Pools.Element(j)).Count))
			}
			s.portsAt += layout.StockBookkeeping(counts)
		}
	}
	if expected := s.portsAt + l.PortPool.Size; expected != uint64(len(r)) {
		return nil, fmt.Errorf("%w: its management segment has %d bytes, not %d; set the IOX_MAX_* environment variables to the values of that build",
			ErrOtherLimits, len(r), expected)
	}
	return s, nil
}

// stockSegmentsAt is the size of what iox-roudi keeps for its own samples: a memory manager with ten
// chunks for each kind of introspection sample. Kinds of equal size share a pool.
func stockSegmentsAt(l *layout.Layout) uint64 {
	const chunksEach = 10
	in := &l.Introspection
	size, pools := l.Memory.Manager.Size, map[uint64]uint64{}
	for _, sample := range []uint64{in.Pools.Size, in.Processes.Size, in.Ports.Size, in.Throughput.Size, in.Queues.Size} {
		size += chunksEach * (sample + limits.ChunkHeaderSize)
		pools[sample] += chunksEach
	}
	var counts []uint64
	for _, count := range pools {
		counts = append(counts, count)
	}
	return size + layout.StockBookkeeping(counts)
}

// StockOverhead returns the bytes of iox-roudi's management segment that do not depend on its pools.
func StockOverhead(l *layout.Layout) uint64 {
	return stockSegmentsAt(l) + l.Memory.Size + l.PortPool.Size
}

// Ports lists the offsets of the objects of one kind.
func (s *Stock) Ports(kind port.Kind) []uint64 {
	p := &s.Layout.PortPool
	list := [port.Kinds]layout.Vector{p.Publishers, p.Subscribers, p.Clients, p.Servers, p.Interfaces, p.Conditions, p.Nodes}[kind]
	ports := s.region[s.portsAt:]
	var offsets []uint64
	for i := range ports.Len(list) {
		if ports.Flag(list.Element(i) + kind.Size(s.Layout)).Get() {
			offsets = append(offsets, s.portsAt+list.Element(i))
		}
	}
	return offsets
}

// Identify returns the layout of either daemon's management segment, and the catalog if it is ours.
// Only iox-roudi needs stockBuild: ours records its limits.
func Identify(r shm.Region, stockBuild limits.Build) (*layout.Layout, *Catalog, error) {
	ours, err := Open(r)
	if err == nil {
		return ours.Layout, ours, nil
	}
	if !errors.Is(err, ErrStock) {
		return nil, nil, err
	}
	stock, err := OpenStock(r, stockBuild)
	if err != nil {
		return nil, nil, err
	}
	return stock.Layout, nil, nil
}

// SegmentsAt returns where either daemon keeps the segment manager, even if it died while starting.
func SegmentsAt(r shm.Region, stockLayout *layout.Layout) uint64 {
	if header := shm.At[Header](r, 0); header != nil && string(header.Magic[:]) == magic {
		return header.SegmentsAt
	}
	return stockSegmentsAt(stockLayout)
}
