package ddsc

import (
	"context"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A Writer sends samples to the matched readers that it does not share memory with.
type Writer struct{ local }

// NewWriter creates a writer. Only events.Matched applies.
func (p *Participant) NewWriter(spec Spec, events Events) (*Writer, error) {
	w := new(Writer)
	return w, w.open(p, qos.Writer, spec, events)
}

var zeros [4]byte

// Write sends a copy of the parts as one sample, which starts with a CDR header. The timestamp is in
// nanoseconds since 1970. A reliable writer that keeps all samples waits while its readers are behind.
func (w *Writer) Write(timestamp int64, parts ...[]byte) error {
	vectors, size := make([]iovec, 0, len(parts)+1), uintptr(0)
	for _, part := range parts {
		if len(part) > 0 {
			vectors, size = append(vectors, iovec{base: &part[0], length: uintptr(len(part))}), size+uintptr(len(part))
		}
	}
	// Cyclone sends whole words, and would fill the last from its heap.
	padding := -size % 4
	vectors = append(vectors, iovec{base: &zeros[0], length: padding})

	const kindData = 2
	return w.persist(context.Background(), "write", func() int32 {
		sample := c.serdataFrom(w.topic.sertype, kindData, uintptr(len(vectors)), &vectors[0], size+padding)
		if sample == nil { // no CDR header, or 4 GiB
			return badParameter
		}
		sample.timestamp, sample.statusInfo = timestamp, 0
		return c.forward(w.handle, sample) // which takes over the sample
	})
}

// Flush waits until every reliable reader on the network has acknowledged all that was written.
func (w *Writer) Flush(ctx context.Context) error {
	return w.persist(ctx, "wait for acknowledgements", func() int32 { return c.waitForAcks(w.handle, int64(blockingSlice)) })
}

// AssertLiveliness renews a manual liveliness lease.
func (w *Writer) AssertLiveliness() error {
	return w.persist(context.Background(), "assert liveliness", func() int32 { return c.assertLiveliness(w.handle) })
}

// blockingSlice is the longest that a call may block, since Cyclone cannot delete a writer meanwhile.
const blockingSlice = 50 * time.Millisecond

// Return codes.
const (
	badParameter = -3
	timedOut     = -10
)

// persist repeats a call while it times out, until the writer is closed.
func (w *Writer) persist(ctx context.Context, action string, call func() int32) error {
	for ctx.Err() == nil {
		w.use.RLock()
		if w.closed {
			w.use.RUnlock()
			return ErrClosed
		}
		code := call()
		w.use.RUnlock()
		if code != timedOut {
			return check(code, action)
		}
	}
	return ctx.Err()
}
