package inspect

import (
	"encoding/binary"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/plain"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

func payloadRoom(p *pool.Pool) uint32 { return p.BlockSize - limits.ChunkHeaderSize }

// readHeaders fills in each sender's Samples.
func (s *scan) readHeaders() {
	senders := map[uint64]*Port{}
	for _, p := range s.found {
		if p.Sent > 0 {
			senders[p.ID] = &p.Port
		}
	}
	for _, p := range s.departed {
		if senders[p.ID] == nil {
			senders[p.ID] = p
		}
	}
	newest := map[*Port]uint64{}
	for _, segment := range s.space.Segments {
		if segment.File == nil {
			continue
		}
		for _, p := range segment.Pools {
			// The free list is a stack, so only the first chunks, up to the high-water mark, were ever out.
			_, leastFree := p.Usage()
			for chunk := range p.Count - leastFree {
				s.readHeader(p, chunk, senders, newest)
			}
		}
	}
}

func (s *scan) readHeader(p *pool.Pool, chunk uint32, senders map[uint64]*Port, newest map[*Port]uint64) {
	shared, at := s.header(p, chunk)
	if shared == nil {
		return
	}
	header := *shared
	sender := senders[header.Origin]
	if sender == nil {
		return
	}
	encoding, writer := s.cycloneHeader(at, header)
	if header != *shared || header.Version != layout.ChunkVersion || header.PayloadSize > payloadRoom(p) {
		return
	}
	size, samples := header.PayloadSize, sender.Samples
	if samples == nil {
		samples = &Samples{Smallest: size}
		sender.Samples = samples
	}
	samples.Smallest, samples.Largest = min(samples.Smallest, size), max(samples.Largest, size)
	samples.LargestChunk = max(samples.LargestChunk, payloadRoom(p))
	isNewest := header.Sequence >= newest[sender]
	if isNewest {
		newest[sender] = header.Sequence
		samples.Latest, samples.UserHeaderSize, samples.Alignment = size, header.UserHeaderSize, header.PayloadAlignment
	}
	if encoding != UnknownEncoding && (isNewest || samples.Encoding == UnknownEncoding) {
		samples.Encoding, samples.Writer = encoding, writer
	}
}

func (s *scan) cycloneHeader(at layout.Pointer, header layout.ChunkHeader) (encoding Encoding, writer [16]byte) {
	if header.UserHeaderSize != layout.CycloneHeaderSize {
		return UnknownEncoding, writer
	}
	chunk, err := s.space.Chunk(&layout.Record{Header: at})
	if err != nil {
		return UnknownEncoding, writer
	}
	cyclone := plain.View[layout.CycloneHeader](chunk.UserHeader())
	if cyclone == nil {
		return UnknownEncoding, writer
	}
	if encoding = Encoding(cyclone.State); encoding != Raw && encoding != Serialized {
		return UnknownEncoding, writer
	}
	for i := 0; i < len(writer); i += 4 {
		binary.BigEndian.PutUint32(writer[i:], binary.NativeEndian.Uint32(cyclone.Writer[i:]))
	}
	return encoding, writer
}
