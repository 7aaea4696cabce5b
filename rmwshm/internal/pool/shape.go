package pool

import (
	"unsafe"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Shape is how a sender lays out its chunks. Alignment is a power of two.
type Shape struct{ Alignment, UserHeaderSize uint32 }

// backOffsetSize is the word before a payload that leads back to the chunk header.
const backOffsetSize = 4

// Overhead returns the most bytes in front of the payload.
func (s Shape) Overhead() uint64 {
	return limits.ChunkHeaderSize + limits.PayloadOverhead(uint64(s.UserHeaderSize), uint64(s.Alignment))
}

// Fitting returns the smallest pool whose chunks have size bytes, or nil.
func (segment *Segment) Fitting(size uint64) *Pool {
	for _, p := range segment.Pools {
		if uint64(p.BlockSize) >= size {
			return p
		}
	}
	return nil
}

// Format writes a fresh header, as ChunkHeader's constructor does. The chunk has chunkSize bytes, which
// is at least the shape's Overhead plus size.
func Format(header *layout.ChunkHeader, chunkSize uint32, shape Shape, size uint32, origin uint64) Chunk {
	start := uint64(uintptr(unsafe.Pointer(header)))
	end, id := start+limits.ChunkHeaderSize, uint16(0)
	if shape.UserHeaderSize != 0 {
		end = layout.AlignUp(end+uint64(shape.UserHeaderSize), backOffsetSize) + backOffsetSize
		id = layout.UnknownUserHeader
	}
	offset := uint32(layout.AlignUp(end, uint64(shape.Alignment)) - start)
	header.ChunkSize, header.Version, header.Reserved, header.UserHeaderID = chunkSize, layout.ChunkVersion, 0, id
	header.Origin, header.Sequence = origin, 0
	header.UserHeaderSize, header.PayloadSize = shape.UserHeaderSize, size
	header.PayloadAlignment, header.PayloadOffset = shape.Alignment, offset
	*(*uint32)(unsafe.Add(unsafe.Pointer(header), offset-backOffsetSize)) = offset
	return Chunk{header, uint64(offset)<<32 | uint64(size)}
}
