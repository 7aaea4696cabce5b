package ddsbridge

import (
	"bytes"
	"fmt"
	"structs"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/rmwshm"
)

// chunkHeader is the user header of Cyclone's chunks, iceoryx_header_t.
type chunkHeader struct {
	_         structs.HostLayout
	writer    writerKey
	timestamp int64
	status    uint32
	size      uint32
	kind      uint8
	keyHash   [16]byte
	state     uint32
}

// A writerKey is a writer's GUID as chunks carry it.
type writerKey = [16]byte

// Values of a chunkHeader's kind and state.
const (
	kindData        = 2
	stateRaw        = 1
	stateSerialized = 2
)

// localEncoding starts the CDR header of whatever a supported machine serializes.
var localEncoding = []byte{0, 1}

type chunk = rmwshm.Sample[rmwshm.Bytes]

// A parcel is a received message that has not been decoded.
type parcel struct {
	// data is a C struct if raw, and otherwise CDR.
	data      []byte
	raw       bool
	timestamp int64
	writer    writerKey
	// shared says that data lies in chunk, which the parcel's owner must release.
	shared bool
	chunk  chunk
}

// unwrap reads a chunk's header. It returns a parcel with no data for a chunk that holds no message.
func unwrap(header, payload []byte) (parcel, error) {
	h, err := rmwshm.View[chunkHeader](header)
	if err != nil {
		return parcel{}, nil //nolint:nilerr // a plain iceoryx publisher, which no DDS reader hears either
	}
	p := parcel{raw: h.state == stateRaw, timestamp: h.timestamp, writer: h.writer, shared: true}
	switch size := h.size; {
	case h.kind != kindData || h.status != 0:
	case !p.raw && h.state != stateSerialized:
		return p, fmt.Errorf("%w: a chunk is marked neither raw nor serialized", cdr.ErrMalformed)
	case size == 0 || uint64(size) > uint64(len(payload)):
		return p, fmt.Errorf("%w: a chunk of %d bytes claims to hold %d", cdr.ErrMalformed, len(payload), size)
	case !p.raw && !bytes.HasPrefix(payload, localEncoding):
		return p, fmt.Errorf("%w: a chunk lacks the CDR header, as those of Cyclone's own C API do; turn shared memory off in its sender", cdr.ErrMalformed)
	default:
		p.data = payload[:size]
	}
	return p, nil
}

func (p *parcel) release() error {
	if !p.shared {
		return nil
	}
	return p.chunk.Release()
}
