package ddsc

import (
	"slices"
	"structs"

	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A Reader receives samples from the matched writers that it does not share memory with. They wait in
// Cyclone's cache, under the reader's history policy.
type Reader struct{ local }

// NewReader creates a reader.
func (p *Participant) NewReader(spec Spec, events Events) (*Reader, error) {
	r := new(Reader)
	return r, r.open(p, qos.Reader, spec, events)
}

// sampleInfo is dds_sample_info_t.
type sampleInfo struct {
	_                structs.HostLayout
	_                [2]uint32
	instanceState    uint32
	valid            bool
	timestamp        int64
	instance, writer uint64
	_                [3]uint64
}

// A Sample is a received message.
type Sample struct {
	// Data starts with the CDR header, and may end with padding.
	Data      []byte
	Timestamp int64
	// Writer is an Endpoint.Handle.
	Writer uint64
}

// Take copies the oldest sample into buffer, which it grows as needed. It returns false if there is none.
func (r *Reader) Take(buffer []byte) (Sample, bool) {
	r.use.RLock()
	defer r.use.RUnlock()
	const anyState = 0x7f
	var data *serdata
	var info sampleInfo
	for !r.closed && c.takeBytes(r.handle, &data, 1, &info, anyState) == 1 {
		if info.valid { // the others only say that a writer has gone
			size := c.serdataSize(data)
			buffer = slices.Grow(buffer[:0], int(size))[:size]
			c.serdataCopy(data, 0, uintptr(size), &buffer[0])
		}
		if c.serdataUnref(data); info.valid {
			return Sample{Data: buffer, Timestamp: info.timestamp, Writer: info.writer}, true
		}
	}
	return Sample{}, false
}
