package port

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Writer loans and sends chunks for the owner of a Sender, from one goroutine at a time.
//
// Loan puts a chunk in the used list, where the loan's count stays while Send works. Send, being sole
// owner, sets the count for every queue and the history at once, pushes under the Sender's mutex, and
// moves the loan's count to the latest chunk. The next Loan reuses that chunk if all others let go.
type Writer struct {
	*Sender
	hand
	// Next is what the next Loan and Send will touch.
	Next cpu.Lines

	actor           Actor
	segment         *pool.Segment
	origin          uint64
	shape           pool.Shape
	overhead        uint64
	historyCapacity uint64

	receivers []*Receiver // views of the Sender's queues, by position
	reserved  []uint64    // their slots, during a SendToAllOrNone
	loans     []loan      // by slot of the used list
	latest    loan
	source    *pool.Pool // of the last loan, or nil if that reused a chunk
	emptyPool map[*pool.Pool]error
}

type loan struct {
	record    *layout.Record
	header    *layout.ChunkHeader
	chunkSize uint32
	sent      bool
	waitingOn []uint64 // the IDs of the queues that were full
}

// Errors of Writers.
var (
	ErrNoPool       = errors.New("no pool is large enough")
	ErrPoolEmpty    = errors.New("the pool is empty")
	ErrTooManyLoans = errors.New("too many loans")
	ErrQueueFull    = errors.New("a subscriber's queue is full")
	ErrNoReceiver   = errors.New("the other side is not connected")
	ErrOneToMany    = errors.New("iceoryx was built with ONE_TO_MANY_ONLY, whose queues are not supported; use shmctl roudi")
	// ErrAgain asks for the same Send later: a blocking queue is full, or the daemon has the mutex.
	ErrAgain = errors.New("try again")
)

// NewWriter returns the Writer of p, which loans chunks of one shape from segment.
func NewWriter(p *Port, segment *pool.Segment, shape pool.Shape, actor Actor) *Writer {
	s := p.Sender
	return &Writer{
		Sender: s, hand: newHand(s.used), actor: actor, segment: segment, origin: p.ID(), shape: shape, overhead: shape.Overhead(),
		historyCapacity: min(*s.historyCapacity, uint64(len(s.history))),
		loans:           make([]loan, len(s.used.slots)), emptyPool: map[*pool.Pool]error{},
	}
}

// Loan borrows a chunk with size bytes of payload. It pairs with ChunkSender::tryAllocate.
func (w *Writer) Loan(size uint64) (Ticket, pool.Chunk, error) {
	if w.full() {
		return 0, pool.Chunk{}, fmt.Errorf("%w: a port may have %d open; publish or discard one first", ErrTooManyLoans, len(w.slots))
	}
	w.step()
	ref, next := w.last[0], &w.latest
	if ref != layout.Null && next.record != nil && size+w.overhead <= uint64(next.chunkSize) && atomic.LoadUint64(&next.record.References) == 1 {
		w.last[0], w.source = layout.Null, nil
	} else {
		var err error
		next = new(loan)
		if ref, err = w.allocate(size, next); err != nil {
			w.step()
			return 0, pool.Chunk{}, err
		}
	}
	chunk := pool.Format(next.header, next.chunkSize, w.shape, uint32(size), w.origin)
	ticket := w.add(ref, next.record)
	l := &w.loans[ticket.slot()]
	l.record, l.header, l.chunkSize, l.sent = next.record, next.header, next.chunkSize, false
	w.step()
	return ticket, chunk, nil
}

func (w *Writer) allocate(size uint64, into *loan) (pool.Ref, error) {
	p := w.segment.Fitting(size + w.overhead)
	if p == nil {
		return 0, fmt.Errorf("%w: a payload of %d bytes needs a pool of size %d; add one to roudi.toml, or declare the topic and run shmctl plan",
			ErrNoPool, size, layout.AlignUp(size+w.overhead-limits.ChunkHeaderSize, limits.ChunkAlignment))
	}
	ref, record := w.space.Get(w.segment, p)
	if record == nil {
		if w.emptyPool[p] == nil {
			w.emptyPool[p] = fmt.Errorf("%w: all %d chunks of size %d are in use; release samples sooner, shorten queues or raise the count (shmctl top shows who holds them)",
				ErrPoolEmpty, p.Count, p.BlockSize-limits.ChunkHeaderSize)
		}
		return 0, w.emptyPool[p]
	}
	w.source = p
	into.record, into.header, into.chunkSize = record, w.space.Header(record.Header), p.BlockSize
	return ref, nil
}

// Discard gives a loan back. After ErrAgain, the queues that were full go without.
func (w *Writer) Discard(ticket Ticket) error { return w.release(w.space, ticket) }

// A Route says which queues a Send is for.
type Route struct {
	kind    routeKind
	queueID uint64
}

type routeKind uint8

const (
	toAll routeKind = iota
	toAllOrNone
	toHistory
	toAny
	toOne
)

// The routes.
var (
	// ToAll delivers to every queue.
	ToAll = Route{kind: toAll}
	// ToAllOrNone fails with ErrQueueFull, keeping the loan, if any queue is full.
	ToAllOrNone = Route{kind: toAllOrNone}
	// ToHistory delivers to no queue.
	ToHistory = Route{kind: toHistory}
	// ToAny is ToAll, but fails with ErrNoReceiver, keeping the loan, if there is no queue.
	ToAny = Route{kind: toAny}
)

// ToQueue delivers to the queue with this ID, or fails with ErrNoReceiver, keeping the loan.
func ToQueue(id uint64) Route { return Route{toOne, id} }

// Send delivers a loan. It pairs with ChunkSender::send.
func (w *Writer) Send(ticket Ticket, route Route) error {
	held, err := w.find(ticket)
	if err != nil {
		return err
	}
	if !w.Mutex.Lock(w.actor.Tag, w.actor.Patience) {
		return ErrAgain
	}
	w.step()
	l := &w.loans[ticket.slot()]
	if err = w.refresh(); err == nil && l.sent {
		w.deliverLate(held.ref, l)
	} else if err == nil {
		err = w.deliver(held.ref, l, route)
	}
	w.Mutex.Unlock()
	if err == nil && len(l.waitingOn) > 0 {
		err = ErrAgain
	}
	if err == nil {
		w.remove(held)
		previous := w.last[0]
		w.last[0] = held.ref
		w.latest.record, w.latest.header, w.latest.chunkSize = l.record, l.header, l.chunkSize
		w.space.Release(previous)
		w.guess()
	}
	w.step()
	return err
}

func (w *Writer) guess() {
	read, write := &w.Next.Read, &w.Next.Write
	write[0], write[1] = pool.CountLine(w.latest.record), cpu.LineOf(w.latest.header)
	write[2] = write[1] + cpu.Line(w.overhead)
	if w.source != nil { // readers are behind, so leave them the chunk
		write[1], write[2] = w.source.Line(), w.segment.Records.Line()
	}
	if len(w.receivers) > 0 {
		write[3], read[0], read[1] = w.receivers[0].Queue.PushLines()
		read[2] = read[1]
	}
}

// PrepareSend starts the fetch that a Send to the first queue has to wait for.
func (w *Writer) PrepareSend() {
	if len(w.receivers) > 0 {
		cpu.Own(w.receivers[0].Queue.PollLine())
	}
}

// prepare starts to fetch what a push to a queue after the first will touch.
func prepare(r *Receiver) {
	slot, freeCell, usedEnd := r.Queue.PushLines()
	polled := r.Queue.PollLine()
	cpu.Fetch(&cpu.Lines{Write: [...]cpu.Line{slot, polled, usedEnd, usedEnd}, Read: [...]cpu.Line{freeCell, freeCell, freeCell}})
}

// refresh brings the views in line with the Sender's list.
func (w *Writer) refresh() error {
	listed := w.queues[:w.Links()]
	w.receivers = w.receivers[:min(len(w.receivers), len(listed))]
	for i := range listed {
		if i < len(w.receivers) && w.receivers[i].At == listed[i].Offset {
			continue
		}
		r := OpenReceiver(w.space, listed[i].Offset, w.target)
		if r == nil {
			return pool.ErrCorrupt
		}
		if !r.supported() {
			return ErrOneToMany
		}
		if i < len(w.receivers) {
			w.receivers[i] = r
		} else {
			w.receivers = append(w.receivers, r)
		}
	}
	return nil
}

func (w *Writer) deliver(ref pool.Ref, l *loan, route Route) error {
	receivers, err := w.choose(route)
	if err != nil {
		return err
	}
	l.sent, l.waitingOn = true, l.waitingOn[:0]
	l.header.Sequence = *w.sequence
	*w.sequence++
	l.record.References = 1 + uint64(len(receivers)) + min(w.historyCapacity, 1)
	const ahead = 4 // queues whose lines are on their way
	for i := 1; i < min(ahead, len(receivers)); i++ {
		prepare(receivers[i])
	}
	for i, r := range receivers {
		if i+ahead < len(receivers) {
			prepare(receivers[i+ahead])
		}
		var taken bool
		if route.kind == toAllOrNone {
			taken = r.fill(w.reserved[i], ref, w.actor)
		} else {
			taken = r.Push(ref, w.actor)
		}
		if !taken {
			w.space.ReleaseRecord(ref, l.record, 1)
			if r.blocks() {
				l.waitingOn = append(l.waitingOn, r.ID())
			}
		}
	}
	if w.historyCapacity > 0 {
		w.remember(ref, w.historyCapacity)
	}
	return nil
}

func (w *Writer) choose(route Route) ([]*Receiver, error) {
	switch route.kind {
	case toAllOrNone:
		return w.receivers, w.reserveAll()
	case toHistory:
		return nil, nil
	case toAny:
		if len(w.receivers) == 0 {
			return nil, ErrNoReceiver
		}
	case toOne:
		for i, r := range w.receivers {
			if r.ID() == route.queueID {
				return w.receivers[i : i+1], nil
			}
		}
		return nil, ErrNoReceiver
	}
	return w.receivers, nil
}

func (w *Writer) reserveAll() error {
	w.reserved = w.reserved[:0]
	for _, r := range w.receivers {
		slot, ok := r.Queue.Reserve()
		if !ok {
			for i, slot := range w.reserved {
				w.receivers[i].Queue.Unreserve(slot)
			}
			return ErrQueueFull
		}
		w.reserved = append(w.reserved, slot)
	}
	return nil
}

// deliverLate tries the queues that were full, and forgets those that have gone.
func (w *Writer) deliverLate(ref pool.Ref, l *loan) {
	l.waitingOn = slices.DeleteFunc(l.waitingOn, func(id uint64) bool {
		receivers, err := w.choose(ToQueue(id))
		if err != nil {
			return true
		}
		w.space.Retain(ref)
		taken := receivers[0].Push(ref, w.actor)
		if !taken {
			w.space.ReleaseRecord(ref, l.record, 1)
		}
		return taken
	})
}

// Addressee returns the ID of the first queue that the last Send went to, or 0 if that has gone.
func (w *Writer) Addressee() uint64 {
	if len(w.receivers) == 0 || w.Links() == 0 || atomic.LoadUint64(&w.queues[0].Offset) != w.receivers[0].At {
		return 0
	}
	return w.receivers[0].ID()
}
