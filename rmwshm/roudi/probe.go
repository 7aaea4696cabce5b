package roudi

import (
	"errors"
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A probe is a chunk that shows whether a Cyclone reader has discovered a writer, and has no other effect.
//
// The reader looks up the writer's GUID at the start of the user header, and reads on only if it knows it
// (receive_data_wakeup_handler in shm_monitor.c). The GUID ends one page and the rest of the header lies
// on the next, which nobody has touched; the kernel tells us when somebody has. That page reads as zeros,
// which to Cyclone is a sample with no data and no change of state, and it ignores those.
//
//	... record | chunk header | GUID ‖ untouched page ‖ back offset | payload of zeros
type probe struct {
	space *pool.Space
	page  uint64 // the offset of the untouched page
}

var (
	errNotCyclone  = errors.New("not Cyclone's samples")
	errCannotProbe = errors.New("the reader cannot be probed")
	errTryAgain    = errors.New("no sample to look at")
)

// probe returns the probe in a row of the gates' table.
func (m *memory) probe(row uint32) probe {
	return probe{m.Space, m.catalog.Tables[catalog.Gates].Row(row) + m.catalog.ProbeAt}
}

func (p probe) recordAt() uint64 { return p.page - 2*catalog.Line }

func (p probe) record() *layout.Record { return p.space.Record(pool.RefTo(p.recordAt())) }

// init gives the probe one owner, us, so that no client ever frees it.
func (p probe) init() { *p.record() = layout.Record{References: 1} }

// arm makes the probe ask about a writer.
func (p probe) arm(writer [16]byte) error {
	management := p.space.Management
	guidAt := p.page - uint64(len(writer))
	headerAt, payloadAt := guidAt-limits.ChunkHeaderSize, p.page+catalog.Page+8
	offset := uint32(payloadAt - headerAt)
	p.record().Header = layout.Pointer{Segment: layout.ManagementID, Offset: headerAt}
	*shm.At[layout.ChunkHeader](management.Region, headerAt) = layout.ChunkHeader{
		ChunkSize: offset, Version: layout.ChunkVersion, UserHeaderID: layout.UnknownUserHeader,
		UserHeaderSize: layout.CycloneHeaderSize, PayloadAlignment: 8, PayloadOffset: offset,
	}
	copy(management.Region[guidAt:], writer[:])
	*shm.At[uint32](management.Region, payloadAt-4) = offset
	// With huge pages on /dev/shm a small one cannot be forgotten.
	if management.Forget(p.page, catalog.Page) != nil || p.accepted() {
		return errCannotProbe
	}
	return nil
}

func (p probe) send(to *port.Receiver) bool {
	ref := pool.RefTo(p.recordAt())
	if !p.space.Retain(ref) {
		return false
	}
	sent := to.PushIfEmpty(ref, self)
	if !sent {
		p.space.Release(ref)
	}
	return sent
}

func (p probe) accepted() bool { return p.space.Management.Touched(p.page) }

// outstanding returns how many sends the reader has not released.
func (p probe) outstanding() uint64 { return atomic.LoadUint64(&p.record().References) - 1 }
