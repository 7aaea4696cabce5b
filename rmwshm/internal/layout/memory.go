package layout

import "github.com/shmctl/shmctl/rmwshm/limits"

// Memory is the mepoo::SegmentManager and what it contains.
type Memory struct {
	Segments Vector
	Size     uint64
	Segment  Segment
	Manager  Manager
}

// Segment is a mepoo::MePooSegment. Reader and Writer are a group id and then a flag that it exists.
type Segment struct {
	Bytes                             uint64
	File                              Text
	HasFile, Address, HasAddress      uint64
	Manager, Reader, Writer, ID, Size uint64
}

// Manager is a mepoo::MemoryManager: the pools of one segment and the pool of their records.
type Manager struct {
	Pools, RecordPools Vector
	Size               uint64
}

func (l *Layout) placeMemory() {
	m, manager := &l.Memory.Manager, l.class("mepoo::MemoryManager")
	manager.member("m_denyAddMemPool", flag)
	manager.member("m_totalNumberOfChunks", u32)
	pool := cxxType{PoolSize, 8}
	m.Pools = manager.vector("m_memPoolVector", pool, limits.PoolsPerSegment)
	m.RecordPools = manager.vector("m_chunkManagementPool", pool, 1)

	const object = "m_sharedMemoryObject."
	s, c := &l.Memory.Segment, l.class("mepoo::MePooSegment<>")
	c.member("m_sharedMemoryObject", array(u32, 2)) // its creation status
	s.Bytes = c.member(object+"m_memorySizeInBytes", u64)
	s.File = c.text(object+"m_sharedMemory.m_data", 4096)
	c.end += 8 // the descriptor and its ownership
	s.HasFile = c.member(object+"m_sharedMemory.m_hasValue", flag)
	s.Address = c.member(object+"m_memoryMap.m_data", array(u64, 2))
	s.HasAddress = c.member(object+"m_memoryMap.m_hasValue", flag)
	c.member(object+"m_allocator", optional(array(u64, 4)))
	c.member(object+"m_isInitialized", flag)
	s.Manager = c.member("m_memoryManager", sized(manager, &m.Size))
	s.Reader = c.member("m_readerGroup", array(u32, 2))
	s.Writer = c.member("m_writerGroup", array(u32, 2))
	s.ID = c.member("m_segmentId", u64)
	c.member("m_memoryInfo", memoryInfo)

	segments := l.class("mepoo::SegmentManager<>")
	segments.member("m_managementAllocator", u64)
	l.Memory.Segments = segments.vector("m_segmentContainer", sized(c, &s.Size), limits.Segments)
	segments.member("m_createInterfaceEnabled", flag)
	sized(segments, &l.Memory.Size)
}

// LinksSize is the bytes of the free list of a pool of count chunks.
func LinksSize(count uint64) uint64 { return AlignUp(4*(count+1), 8) }

// StockBookkeeping is the management bytes that iox-roudi spends on a segment with pools of these
// counts.
func StockBookkeeping(counts []uint64) uint64 {
	var bytes, chunks uint64
	for _, count := range counts {
		bytes += LinksSize(count)
		chunks += count
	}
	return bytes + RecordSize*chunks + LinksSize(chunks)
}
