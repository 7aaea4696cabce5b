package ddsbridge

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/rmwshm"
)

// A writer sends each message two ways: in a chunk to the readers that share memory with us, and then
// through Cyclone, which leaves those readers out. With local readers only, no call enters C.
type writer struct {
	session *session
	name    string
	dds     *ddsc.Writer
	shm     *rmwshm.Publisher[rmwshm.Bytes] // nil if the writer stays on the network
	key     writerKey
	latched bool

	audience  audience
	lastChunk atomic.Int64 // when it was sent
	closed    atomic.Bool
	// filling is read-locked while we write to a chunk, which closing the port would give to others.
	filling sync.RWMutex
}

type chunkLoan = rmwshm.Loan[rmwshm.Bytes]

func (s *session) newWriter(spec endpointSpec) (w *writer, err error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	w = &writer{session: s, name: spec.channel.Name, latched: spec.profile.Durability != qos.Volatile}
	// The port comes first, so that whoever discovers the writer is connected already.
	if service, ok := s.port(spec, qos.Writer); ok {
		w.shm, err = rmwshm.NewPublisher[rmwshm.Bytes](s.shm, service, rmwshm.UserHeader[chunkHeader](), rmwshm.History(spec.profile.Latched()))
		if err != nil {
			return nil, err
		}
	}
	if w.dds, err = s.dds.NewWriter(spec.dds(), ddsc.Events{Matched: w.audience.changed}); err != nil {
		return nil, errors.Join(err, w.closePort())
	}
	w.key = w.dds.GUID.HostOrder()
	w.audience.changed()
	return w, nil
}

// ways says where the next message must go.
func (w *writer) ways() (inChunk, throughCyclone bool) {
	if w.shm == nil {
		return false, true
	}
	// As with Cyclone, a plain iceoryx subscriber can watch a topic that has no other reader.
	list := w.readers()
	return w.latched || list.onNetwork == 0 || list.shared > 0 || w.shm.Subscribers() > 0, w.latched || list.onNetwork > 0
}

// send serializes m. If the message is POD, fill is not nil and writes its C struct of size bytes.
func (w *writer) send(m cdr.Message, size int, fill func(raw []byte) error) error {
	now := time.Now().UnixNano()
	inChunk, throughCyclone := w.ways()
	if inChunk {
		if err := w.sendChunk(m, size, fill, now); err != nil || !throughCyclone {
			return err
		}
	}
	buffer, err := serialize(m)
	if err != nil {
		return err
	}
	return w.forward(buffer, now)
}

func (w *writer) sendChunk(m cdr.Message, size int, fill func(raw []byte) error, now int64) (err error) {
	state := uint32(stateRaw)
	if fill == nil {
		if size, err = cdr.Size(m); err != nil {
			return err
		}
		state = stateSerialized
	}
	w.filling.RLock()
	defer w.filling.RUnlock()
	loan, err := w.loan(size)
	if err != nil {
		return err
	}
	if fill != nil {
		err = fill(loan.Payload())
	} else {
		_, err = cdr.Encode(loan.Payload(), m)
	}
	if err != nil {
		return errors.Join(err, loan.Discard())
	}
	return w.publishChunk(loan, state, now)
}

// sendLoan sends the POD message m, which lies in the loan.
func (w *writer) sendLoan(loan chunkLoan, m cdr.Message) (err error) {
	now := time.Now().UnixNano()
	var buffer *[]byte
	if _, throughCyclone := w.ways(); throughCyclone {
		if buffer, err = serialize(m); err != nil { // while the chunk is still ours
			return errors.Join(err, loan.Discard())
		}
	}
	w.filling.RLock()
	err = w.publishChunk(loan, stateRaw, now)
	w.filling.RUnlock()
	if err != nil || buffer == nil {
		return err
	}
	return w.forward(buffer, now)
}

func (w *writer) loan(size int) (chunkLoan, error) {
	loan, err := w.shm.LoanSize(size)
	if err != nil {
		err = fmt.Errorf("publish %d bytes on %s: %w", size, w.name, err)
	}
	return loan, err
}

func (w *writer) publishChunk(loan chunkLoan, state uint32, now int64) error {
	if w.closed.Load() {
		return ErrClosed
	}
	header, err := rmwshm.View[chunkHeader](loan.UserHeader())
	if err != nil {
		return err
	}
	*header = chunkHeader{writer: w.key, timestamp: now, size: uint32(len(loan.Payload())), kind: kindData, state: state}
	err = loan.Publish()
	w.lastChunk.Store(now)
	return err
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// serialize returns a buffer for forward.
func serialize(m cdr.Message) (*[]byte, error) {
	size, err := cdr.Size(m)
	if err != nil {
		return nil, err
	}
	buffer := buffers.Get().(*[]byte)
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	_, err = cdr.Encode(*buffer, m)
	return buffer, err
}

func (w *writer) forward(buffer *[]byte, now int64) error {
	defer buffers.Put(buffer)
	return closedAsOurs(w.dds.Write(now, *buffer))
}

// chunkLinger is how long a Cyclone reader is given to take a chunk. It drops those whose writer has gone.
const chunkLinger = 100 * time.Millisecond

func (w *writer) close() error {
	if w.closed.Swap(true) {
		return ErrClosed
	}
	time.Sleep(min(chunkLinger, chunkLinger-time.Since(time.Unix(0, w.lastChunk.Load()))))
	w.dds.Close()
	w.filling.Lock()
	defer w.filling.Unlock()
	return w.closePort()
}

func (w *writer) closePort() error {
	if w.shm == nil {
		return nil
	}
	return w.shm.Close()
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
