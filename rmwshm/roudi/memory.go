package roudi

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// ErrNoSpace says that the pools do not fit in /dev/shm.
var ErrNoSpace = errors.New("the pools do not fit in /dev/shm")

// memory is the daemon's segments.
type memory struct {
	*pool.Space
	catalog *catalog.Catalog
	own     *pool.Segment
	// committed waits until the pools have their memory.
	committed func() error
}

// access is the groups of a segment.
type access struct{ reader, writer group }

func resolveAccess(segments []Segment) ([]access, error) {
	var resolved []access
	for _, segment := range segments {
		reader, readerErr := lookUpGroup(segment.Reader)
		writer, writerErr := lookUpGroup(segment.Writer)
		if err := errors.Join(readerErr, writerErr); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(resolved, func(a access) bool { return a.writer.id == writer.id }) {
			return nil, fmt.Errorf("two segments have the writer group %q; give each its own, or merge their pools", writer.name)
		}
		resolved = append(resolved, access{reader, writer})
	}
	return resolved, nil
}

// createMemory lays the segments out. The pools have no memory until commitPools.
func createMemory(address *Address, l *layout.Layout, segments []Segment, groups []access) (*memory, error) {
	if err := address.RemoveSegments(); err != nil {
		return nil, err
	}
	p := place(l, segments)
	needed := p.footprint(l)
	free, err := shm.Free()
	if err != nil {
		return nil, err
	}
	noSpace := fmt.Errorf("%w: they need %s (%d bytes) and %s is free; shrink them, or enlarge it (in Docker, --shm-size=%dm)",
		ErrNoSpace, humanize.IBytes(needed), needed, humanize.IBytes(free), (needed+PortFootprint(64, 512, 512))>>20+1)
	if needed > free {
		return nil, noSpace
	}
	management, err := shm.Create(address.domain.Management(), p.size)
	if err != nil {
		return nil, err
	}
	if err = p.write(address.domain, management, l, groups); errors.Is(err, unix.ENOSPC) {
		err = noSpace
	}
	if err != nil {
		return nil, errors.Join(err, management.Close(), address.RemoveSegments())
	}
	return openMemory(address.domain, management)
}

// commitPools gives every pool its memory, so that no client can meet SIGBUS in one. That is most of a start's
// time, so where there is room to spare it goes on while clients connect, and only the first sender waits.
func (m *memory) commitPools() error {
	const roomToSpare = 1 << 30
	var size uint64
	for _, segment := range m.Segments {
		size += uint64(len(segment.File.Region))
	}
	m.committed = sync.OnceValue(func() error {
		for _, segment := range m.Segments {
			if err := segment.File.Commit(0, uint64(len(segment.File.Region))); err != nil {
				return fmt.Errorf("%w: they need %s: %w", ErrNoSpace, humanize.IBytes(size), err)
			}
		}
		return nil
	})
	if free, err := shm.Free(); err != nil || free < size+roomToSpare {
		return m.committed()
	}
	go m.committed() //nolint:errcheck // later callers get its error
	return nil
}

func (m *memory) close() error {
	_ = m.committed() // only so that it has finished with the files
	return m.Close()
}

func (p *placement) write(domain shm.Domain, management *shm.File, l *layout.Layout, groups []access) error {
	own := uint32(os.Getegid())
	if err := management.Grant(own, own); err != nil {
		return err
	}
	for _, e := range p.committed(l) {
		if err := management.Commit(e.at, e.size); err != nil {
			return err
		}
	}
	c := catalog.Create(management.Region, l)
	c.SegmentsAt, c.OwnMemoryAt, c.NextID = p.segmentsAt, p.own.managerAt, 1
	p.own.write(management.Region, l, layout.ManagementID)
	for i, segment := range p.segments {
		id := layout.ManagementID + 1 + uint64(i)
		// Listed before it exists, so that whoever cleans up after us finds it.
		describe(management.Region[p.segmentsAt:].Append(l.Memory.Segments), &l.Memory.Segment, id, segment.end, groups[i])
		segment.write(management.Region, l, id)
		file, err := shm.Create(domain.Segment(groups[i].writer.name), segment.end)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Grant(groups[i].reader.id, groups[i].writer.id), file.Close()); err != nil {
			return err
		}
	}
	c.Complete.Store(1)
	return nil
}

func describe(r shm.Region, l *layout.Segment, id, size uint64, groups access) {
	*r.Word(l.ID), *r.Word(l.Bytes) = id, size
	r.SetText(l.File, groups.writer.name)
	// Clients tell segments apart by the daemon's address for them, and never follow it.
	*r.Word(l.Address) = id << 40
	r[l.HasFile], r[l.HasAddress] = 1, 1
	const exists = 1
	*shm.At[[2]uint32](r, l.Reader) = [2]uint32{groups.reader.id, exists}
	*shm.At[[2]uint32](r, l.Writer) = [2]uint32{groups.writer.id, exists}
}

func (s *placedSegment) write(management shm.Region, l *layout.Layout, id uint64) {
	add := func(list layout.Vector, p placedPool, id uint64) {
		at := s.managerAt + list.Element(management[s.managerAt:].Len(list))
		management[s.managerAt:].Append(list)
		pool.Init(management, at, p.linksAt, layout.Pointer{Segment: id, Offset: p.memoryAt}, p.blockSize, p.count)
	}
	for _, p := range s.pools {
		add(l.Memory.Manager.Pools, p, id)
	}
	add(l.Memory.Manager.RecordPools, s.records, layout.ManagementID)
}

// openMemory takes over management.
func openMemory(domain shm.Domain, management *shm.File) (*memory, error) {
	c, err := catalog.Open(management.Region)
	if err != nil {
		return nil, errors.Join(err, management.Close())
	}
	m := &memory{catalog: c}
	if m.Space, err = pool.Open(c.Layout, domain, management, c.SegmentsAt); err != nil {
		return nil, err
	}
	if m.own, err = m.OpenSegment(c.OwnMemoryAt); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	if i := slices.IndexFunc(m.Segments, func(s *pool.Segment) bool { return s.File == nil || !s.File.Writable }); i >= 0 {
		return nil, errors.Join(fmt.Errorf("the segment %q: %w", m.Segments[i].Name, os.ErrPermission), m.Close())
	}
	m.IsRecord = m.isRecord
	return m, nil
}

func (m *memory) isRecord(at layout.Pointer) bool {
	holds := func(segment *pool.Segment) bool {
		_, ok := segment.Records.Index(at)
		return ok
	}
	gates := m.catalog.Tables[catalog.Gates]
	row := (at.Offset - gates.At) / gates.Stride
	isProbe := row < uint64(m.catalog.Committed(catalog.Gates)) && at.Offset == m.probe(uint32(row)).recordAt()
	return isProbe || holds(m.own) || slices.ContainsFunc(m.Segments, holds)
}

// findMemory returns the segments that an earlier daemon of ours left whole, or nil.
func findMemory(domain shm.Domain) *memory {
	management, err := shm.Open(domain.Management(), true)
	if err != nil {
		return nil
	}
	if management.Owner != uint32(os.Geteuid()) {
		_ = management.Close() // replacing it will say what is wrong
		return nil
	}
	m, _ := openMemory(domain, management) // whatever is wrong with them, they get replaced
	return m
}

// matches reports whether the memory is what createMemory would make.
func (m *memory) matches(l *layout.Layout, segments []Segment, groups []access) bool {
	if m.Layout.Build != l.Build || len(m.Segments) != len(segments) {
		return false
	}
	for i, s := range m.Segments {
		samePools := slices.EqualFunc(s.Pools, segments[i].Pools, func(have *pool.Pool, want Pool) bool {
			return uint64(have.BlockSize) == want.blockSize() && have.Count == want.Count
		})
		if !samePools || s.Reader != groups[i].reader.id || s.Writer != groups[i].writer.id {
			return false
		}
	}
	return true
}
