package pool

import (
	"errors"
	"sync/atomic"
	"unsafe"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Ref names a chunk's record, as a ShmSafeUnmanagedChunk does. Each Ref stored in a port owns one
// count. To move one, clear its old place before filling the new: a crash then leaks, which can be
// repaired, and never frees twice.
type Ref = uint64

// RefTo returns the Ref of the record at an offset in the management segment.
func RefTo(recordAt uint64) Ref { return recordAt<<16 | layout.ManagementID }

// RecordPointer returns where a Ref leads.
func RecordPointer(ref Ref) layout.Pointer {
	return layout.Pointer{Segment: ref & 0xFFFF, Offset: ref >> 16}
}

// Record returns the record that ref names, or nil.
func (s *Space) Record(ref Ref) *layout.Record {
	if uint16(ref) != layout.ManagementID {
		return nil
	}
	return shm.At[layout.Record](s.regions[layout.ManagementID], ref>>16)
}

// CountLine returns the line of a record's count. Taking the field's address would read the record, to check
// for nil.
func CountLine(record *layout.Record) cpu.Line {
	return cpu.LineOf(record) + cpu.Line(unsafe.Offsetof(record.References))
}

// Header returns the chunk header at pointer, or nil if this process cannot see it.
func (s *Space) Header(pointer layout.Pointer) *layout.ChunkHeader {
	return shm.At[layout.ChunkHeader](s.region(pointer.Segment), pointer.Offset)
}

// A Chunk is a view of a chunk in use.
type Chunk struct {
	Header *layout.ChunkHeader
	// span is the payload's offset above its size, as they were checked. Others can write the header.
	span uint64
}

// Payload returns the payload.
func (c Chunk) Payload() []byte {
	return unsafe.Slice((*byte)(unsafe.Add(unsafe.Pointer(c.Header), c.span>>32)), uint32(c.span))
}

// UserHeader returns the user header, which is empty if there is none.
func (c Chunk) UserHeader() []byte {
	if c.Header == nil {
		return nil
	}
	start := unsafe.Add(unsafe.Pointer(c.Header), limits.ChunkHeaderSize)
	return unsafe.Slice((*byte)(start), min(uint64(c.Header.UserHeaderSize), c.span>>32-limits.ChunkHeaderSize))
}

// ErrUnreadable says that a chunk lies in a segment that this process may not read.
var ErrUnreadable = errors.New("the sample is in a segment that this user may not read; add the user to its reader group")

// Chunk checks and returns the chunk of a record.
func (s *Space) Chunk(record *layout.Record) (Chunk, error) {
	at := record.Header
	region := s.region(at.Segment)
	header := shm.At[layout.ChunkHeader](region, at.Offset)
	if header == nil {
		if region == nil && at.Segment <= layout.ManagementID+uint64(len(s.Segments)) {
			return Chunk{}, ErrUnreadable
		}
		return Chunk{}, ErrCorrupt
	}
	start, size := uint64(header.PayloadOffset), uint64(header.PayloadSize)
	if header.Version != layout.ChunkVersion || start < limits.ChunkHeaderSize ||
		start+size > min(uint64(header.ChunkSize), uint64(len(region))-at.Offset) {
		return Chunk{}, ErrCorrupt
	}
	return Chunk{header, start<<32 | size}, nil
}

// Get takes a chunk from p, one of the segment's pools, and gives it a record with one owner.
func (s *Space) Get(segment *Segment, p *Pool) (Ref, *layout.Record) {
	chunk, itsRecord := p.top(), segment.Records.top()
	cpu.OwnAll(cpu.LineOf(&p.links[chunk]), cpu.LineOf(&segment.Records.links[itsRecord]),
		s.line(p.Memory.Segment, p.Offset(chunk)), s.line(layout.ManagementID, segment.Records.Offset(itsRecord)))
	index, ok := p.Get()
	if !ok {
		return layout.Null, nil
	}
	recordIndex, ok := segment.Records.Get()
	if !ok {
		p.Put(index)
		return layout.Null, nil
	}
	ref := RefTo(segment.Records.Offset(recordIndex))
	record := s.Record(ref)
	// The header comes first: the daemon takes a record with owners to name its chunk truly.
	record.Header = layout.Pointer{Segment: p.Memory.Segment, Offset: p.Offset(index)}
	record.Pool = layout.Pointer{Segment: layout.ManagementID, Offset: p.At}
	record.RecordPool = layout.Pointer{Segment: layout.ManagementID, Offset: segment.Records.At}
	record.References = 1
	return ref, record
}

// Retain adds an owner to a chunk that has one, and reports whether ref names a chunk.
func (s *Space) Retain(ref Ref) bool {
	record := s.owned(ref)
	if record != nil {
		atomic.AddUint64(&record.References, 1)
	}
	return record != nil
}

func (s *Space) owned(ref Ref) *layout.Record {
	record := s.Record(ref)
	if record == nil || s.IsRecord != nil && (!s.IsRecord(RecordPointer(ref)) || int64(atomic.LoadUint64(&record.References)) <= 0) {
		return nil
	}
	return record
}

// Release gives up one count of ref, if it names a chunk.
func (s *Space) Release(ref Ref) {
	if record := s.owned(ref); record != nil {
		s.ReleaseRecord(ref, record, 1)
	}
}

// ReleaseRecord gives up counts and frees the chunk with the last. It pairs with ~SharedChunk.
func (s *Space) ReleaseRecord(ref Ref, record *layout.Record, counts uint64) {
	if atomic.AddUint64(&record.References, -counts) == 0 {
		s.free(ref, record)
	}
}

func (s *Space) free(ref Ref, record *layout.Record) {
	header := record.Header
	chunks, records := s.poolsOf(record)
	if chunks == nil || records == nil {
		return
	}
	chunkIndex, isChunk := chunks.Index(header)
	recordIndex, isRecord := records.Index(RecordPointer(ref))
	if !isChunk || !isRecord {
		return
	}
	cpu.OwnAll(records.Line(), chunks.Line(), cpu.LineOf(&records.links[recordIndex]), cpu.LineOf(&chunks.links[chunkIndex]))
	// The record goes first. Stock does the reverse, and can then find a chunk with no record left.
	if records.Put(recordIndex) {
		chunks.Put(chunkIndex)
	}
}

func (s *Space) line(segment, offset uint64) cpu.Line {
	return cpu.LineOf(unsafe.SliceData(s.region(segment))) + cpu.Line(offset)
}

func (s *Space) poolsOf(record *layout.Record) (chunks, records *Pool) {
	at := record.Pool.Offset
	for _, segment := range s.Segments {
		if i := (at - segment.At - s.Layout.Memory.Manager.Pools.At) / layout.PoolSize; i < uint64(len(segment.Pools)) {
			return segment.Pools[i], segment.Records
		}
	}
	// No list names the pools of the daemon's own samples.
	return open(s.Management.Region, at), open(s.Management.Region, record.RecordPool.Offset)
}
