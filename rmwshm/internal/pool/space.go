package pool

import (
	"errors"
	"fmt"
	"os"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// ErrCorrupt is wrapped by every complaint about what lies in shared memory.
var ErrCorrupt = errors.New("shared memory is corrupt")

// A Space is everything one process has mapped of one daemon. It does not change once opened.
type Space struct {
	Layout     *layout.Layout
	Management *shm.File
	// Segments are the payload segments.
	Segments []*Segment

	// IsRecord, if set, is asked before Retain or Release writes where a Ref leads. The daemon sets it, since
	// it follows references from ports that may have been scribbled on.
	IsRecord func(layout.Pointer) bool

	regions [layout.ManagementID + 1 + limits.Segments]shm.Region // by segment id
}

// A Segment is a set of pools and the memory they lie in.
type Segment struct {
	// At is the offset of its memory manager in the management segment.
	At uint64
	// Pools are in increasing order of size.
	Pools   []*Pool
	Records *Pool

	Name           string
	Reader, Writer uint32
	// File is nil when this process may not read the segment.
	File *shm.File
}

// Open maps the payload segments that the segment manager at offset managerAt lists, each as far as
// this process is allowed. The Space takes over management.
func Open(l *layout.Layout, domain shm.Domain, management *shm.File, managerAt uint64) (*Space, error) {
	s := &Space{Layout: l, Management: management}
	s.regions[layout.ManagementID] = management.Region
	manager := management.Part(managerAt, l.Memory.Size)
	if manager == nil {
		return nil, errors.Join(fmt.Errorf("%w: %s has no segment list", ErrCorrupt, management.Path), s.Close())
	}
	for i := range manager.Len(l.Memory.Segments) {
		if err := s.addSegment(domain, managerAt+l.Memory.Segments.Element(i)); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

func (s *Space) addSegment(domain shm.Domain, at uint64) error {
	l := &s.Layout.Memory.Segment
	shared := s.Management.Part(at, l.Size)
	segment, err := s.OpenSegment(at + l.Manager)
	if err != nil {
		return err
	}
	segment.Name = shared.Text(l.File)
	segment.Reader, segment.Writer = *shm.At[uint32](shared, l.Reader), *shm.At[uint32](shared, l.Writer)
	id := *shared.Word(l.ID)
	if id <= layout.ManagementID || id >= uint64(len(s.regions)) {
		return fmt.Errorf("%w: a segment has the id %d", ErrCorrupt, id)
	}

	path := domain.Segment(segment.Name)
	segment.File, err = shm.Open(path, s.Management.Writable)
	if errors.Is(err, os.ErrPermission) {
		segment.File, err = shm.Open(path, false)
	}
	if err != nil && !errors.Is(err, os.ErrPermission) {
		return err
	}
	s.Segments = append(s.Segments, segment)
	if segment.File == nil {
		return nil
	}
	s.regions[id] = segment.File.Region
	return s.checkExtent(segment)
}

// OpenSegment reads the memory manager at offset at.
func (s *Space) OpenSegment(at uint64) (*Segment, error) {
	l := &s.Layout.Memory.Manager
	corrupt := fmt.Errorf("%w: no pools at offset %d of %s", ErrCorrupt, at, s.Management.Path)
	manager := s.Management.Part(at, l.Size)
	if manager == nil {
		return nil, corrupt
	}
	segment := &Segment{At: at, Records: open(s.Management.Region, at+l.RecordPools.At)}
	if r := segment.Records; r == nil || r.BlockSize < layout.RecordSize || s.blocks(r) == nil {
		return nil, corrupt
	}
	for i := range manager.Len(l.Pools) {
		p := open(s.Management.Region, at+l.Pools.Element(i))
		if p == nil || p.BlockSize < limits.ChunkHeaderSize {
			return nil, corrupt
		}
		segment.Pools = append(segment.Pools, p)
	}
	return segment, nil
}

func (s *Space) checkExtent(segment *Segment) error {
	for _, p := range segment.Pools {
		if s.blocks(p) == nil {
			return fmt.Errorf("%w: %s is smaller than its pools", ErrCorrupt, segment.File.Path)
		}
	}
	return nil
}

func (s *Space) blocks(p *Pool) shm.Region {
	return s.region(p.Memory.Segment).Part(p.Memory.Offset, uint64(p.BlockSize)*uint64(p.Count))
}

func (s *Space) region(id uint64) shm.Region {
	if id >= uint64(len(s.regions)) {
		return nil
	}
	return s.regions[id]
}

// SegmentAt returns the payload segment whose memory manager is at offset at, or nil.
func (s *Space) SegmentAt(at uint64) *Segment {
	for _, segment := range s.Segments {
		if segment.At == at {
			return segment
		}
	}
	return nil
}

// Close unmaps everything.
func (s *Space) Close() error { return s.eachFile((*shm.File).Close) }

// Retire is Close for a process whose users may still hold pointers. See [shm.File.Retire].
func (s *Space) Retire() error { return s.eachFile((*shm.File).Retire) }

func (s *Space) eachFile(do func(*shm.File) error) error {
	err := do(s.Management)
	for _, segment := range s.Segments {
		if segment.File != nil {
			err = errors.Join(err, do(segment.File))
		}
	}
	return err
}
