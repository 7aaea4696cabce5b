package ddsc

import (
	"context"
	"errors"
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

	for {
		if again, err := w.tryWrite(timestamp, vectors, size+padding); !again {
			return err
		}
	}
}

// Cyclone cannot delete a writer while it blocks, so it may block only for a slice of time.
const (
	blockingSlice = 50 * time.Millisecond
	timedOut      = -10
)

func (w *Writer) tryWrite(timestamp int64, parts []iovec, size uintptr) (again bool, err error) {
	w.use.RLock()
	defer w.use.RUnlock()
	if w.closed {
		return false, ErrClosed
	}
	const kindData = 2
	sample := c.serdataFrom(w.topic.sertype, kindData, uintptr(len(parts)), &parts[0], size)
	if sample == nil {
		return false, errors.New("a sample must start with a CDR header and be smaller than 4 GiB")
	}
	sample.timestamp, sample.statusInfo = timestamp, 0
	code := c.forward(w.handle, sample) // which takes over the sample
	return code == timedOut, check(code, "write")
}

// Flush waits until every reliable reader on the network has acknowledged all that was written.
func (w *Writer) Flush(ctx context.Context) error {
	for ctx.Err() == nil {
		if code := c.waitForAcks(w.handle, int64(blockingSlice)); code != timedOut {
			return checkUse(code, "wait for acknowledgements")
		}
	}
	return ctx.Err()
}

// AssertLiveliness renews a manual liveliness lease.
func (w *Writer) AssertLiveliness() error {
	return checkUse(c.assertLiveliness(w.handle), "assert liveliness")
}
