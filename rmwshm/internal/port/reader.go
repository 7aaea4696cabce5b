package port

import (
	"errors"
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
)

// A Reader takes and releases chunks for the owner of a Receiver, from one goroutine at a time.
type Reader struct {
	*Receiver
	hand
	popped   uint64
	previous *layout.Record
	// Next is what the next Take will touch.
	Next cpu.Lines
}

// Errors of Readers.
var (
	ErrNoSample    = errors.New("no sample is waiting")
	ErrTooManyHeld = errors.New("too many samples held")
)

// NewReader returns the Reader of r.
func NewReader(r *Receiver) *Reader { return &Reader{Receiver: r, hand: newHand(r.used)} }

// Take borrows the oldest queued chunk. It pairs with ChunkReceiver::tryGet, but leaves the chunk
// queued when there is no room to hold it.
func (r *Reader) Take() (Ticket, pool.Chunk, error) {
	if r.full() {
		return 0, pool.Chunk{}, fmt.Errorf("%w: a port may hold %d; release one first", ErrTooManyHeld, len(r.slots))
	}
	r.step()
	ticket, chunk, err := r.take()
	r.step()
	return ticket, chunk, err
}

func (r *Reader) take() (Ticket, pool.Chunk, error) {
	ref, ok := r.Queue.Pop()
	if !ok {
		return 0, pool.Chunk{}, ErrNoSample
	}
	r.popped++
	record := r.space.Record(ref)
	if record == nil {
		return 0, pool.Chunk{}, pool.ErrCorrupt
	}
	chunk, err := r.space.Chunk(record)
	if err != nil {
		r.space.ReleaseRecord(ref, record, 1)
		return 0, pool.Chunk{}, err
	}
	r.guess(record, chunk)
	return r.add(ref, record), chunk, nil
}

// guess relies on a sender that keeps up reusing its chunk.
func (r *Reader) guess(record *layout.Record, chunk pool.Chunk) {
	read, write := &r.Next.Read, &r.Next.Write
	read[0], write[0], write[1] = r.Queue.PopLines()
	if record != r.previous { // fetching a chunk that is not ours would hold its sender up
		r.previous, read[1], read[2], write[2], write[3] = record, read[0], read[0], write[1], write[1]
		return
	}
	read[1] = cpu.LineOf(chunk.Header)
	read[2] = read[1] + cpu.Line(chunk.Header.PayloadOffset)
	write[2] = pool.CountLine(record)
	write[3] = write[2]
}

// Popped returns how many chunks the Reader has taken or dropped.
func (r *Reader) Popped() uint64 { return r.popped }

// Release gives a chunk back.
func (r *Reader) Release(ticket Ticket) error { return r.release(r.space, ticket) }

// Drop releases everything that is queued.
func (r *Reader) Drop() {
	r.step()
	r.popped += r.Clear()
	r.step()
}

// Lost returns how many chunks senders have evicted from the queue: all that left it, less our own.
func (r *Reader) Lost() uint64 { return r.Queue.Removed() - r.popped }

// Holds reports whether a ticket's chunk is taken and not yet released.
func (r *Reader) Holds(ticket Ticket) bool {
	_, err := r.find(ticket)
	return err == nil
}
