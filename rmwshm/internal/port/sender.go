package port

import (
	"slices"
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A Sender is a view of a popo::ChunkSenderData: the queues it delivers to, and the chunks it keeps.
type Sender struct {
	// Mutex guards the queues and the history. Only the owner and the daemon take it.
	Mutex *futex.Mutex

	space           *pool.Space
	target          *layout.Receiver
	queues          []layout.Pointer
	queueCount      *uint64
	history         []pool.Ref
	historyCount    *uint64
	historyCapacity *uint64
	policy          *byte
	memory          *layout.Pointer
	used            usedList
	sequence        *uint64
	last            []pool.Ref // of length 1: the latest chunk, kept for the next loan
}

func openSender(space *pool.Space, r shm.Region, l *layout.Sender, target *layout.Receiver) *Sender {
	return &Sender{
		Mutex: shm.At[futex.Mutex](r, 0), space: space, target: target,
		queues: shm.Slice[layout.Pointer](r, l.Queues.At, l.Queues.Capacity), queueCount: r.Word(l.Queues.Count),
		history: shm.Slice[pool.Ref](r, l.History.At, l.History.Capacity), historyCount: r.Word(l.History.Count),
		historyCapacity: r.Word(l.HistoryCapacity), policy: &r[l.Policy], memory: shm.At[layout.Pointer](r, l.Memory),
		used: openUsedList(r[l.UsedAt:], &l.Used), sequence: r.Word(l.Sequence), last: shm.Slice[pool.Ref](r, l.Last, 1),
	}
}

func (s *Sender) init(spec *Spec, memoryAt uint64) {
	s.Mutex.Init()
	*s.historyCapacity, *s.policy = spec.History, policy(spec.Patient)
	*s.memory = layout.Pointer{Segment: layout.ManagementID, Offset: memoryAt}
	s.used.init()
	s.last[0] = layout.Null
	// A stock client raises the count before it writes the element.
	for i := range s.history {
		s.history[i] = layout.Null
	}
}

// MemoryAt returns the offset of the memory manager that the sender loans from.
func (s *Sender) MemoryAt() uint64 { return s.memory.Offset }

// Sent returns how many chunks the sender has sent.
func (s *Sender) Sent() uint64 { return atomic.LoadUint64(s.sequence) }

// Links returns how many queues the sender delivers to.
func (s *Sender) Links() int { return int(min(atomic.LoadUint64(s.queueCount), uint64(len(s.queues)))) }

// MaxLinks returns how many queues it can deliver to.
func (s *Sender) MaxLinks() int { return len(s.queues) }

// Linked returns the offsets of the Receivers that the sender delivers to.
func (s *Sender) Linked() []uint64 {
	offsets := make([]uint64, s.Links())
	for i := range offsets {
		offsets[i] = s.queues[i].Offset
	}
	return offsets
}

// Relink replaces the list of Receivers, with the mutex held. A daemon that dies in here leaves no
// Receiver that stays off the list, provided that those which stay keep their order and come first.
func (s *Sender) Relink(offsets []uint64) {
	for i, at := range offsets {
		s.queues[i] = layout.Pointer{Segment: layout.ManagementID, Offset: at}
	}
	atomic.StoreUint64(s.queueCount, uint64(len(offsets)))
}

// Replay pushes the newest count chunks of the history, with the mutex held.
func (s *Sender) Replay(to *Receiver, count uint64, by Actor) {
	kept := s.historyLen()
	for _, ref := range s.history[kept-min(count, kept) : kept] {
		if s.space.Retain(ref) && !to.Push(ref, by) {
			s.space.Release(ref)
		}
	}
}

// HistoryLags reports, with the mutex held, whether the latest chunk has yet to reach the history. A stock
// publisher lets go of the mutex between delivering a chunk and keeping it; a queue added then would get it by
// neither route.
func (s *Sender) HistoryLags() bool {
	sent, kept := s.Sent(), s.historyLen()
	if *s.historyCapacity == 0 || kept == 0 {
		return *s.historyCapacity > 0 && sent > 0
	}
	record := s.space.Record(s.history[kept-1])
	if record == nil {
		return false
	}
	header := s.space.Header(record.Header)
	return header != nil && header.Sequence+1 != sent
}

func (s *Sender) historyLen() uint64 {
	return min(atomic.LoadUint64(s.historyCount), uint64(len(s.history)))
}

// remember adds one count of ref to a history of the given capacity, with the mutex held.
func (s *Sender) remember(ref pool.Ref, capacity uint64) {
	n := s.historyLen()
	if n < capacity {
		s.history[n] = ref
		*s.historyCount = n + 1
		return
	}
	oldest := s.history[0]
	for i := range n - 1 { // word by word, so that a crash leaves at worst one chunk twice in a row
		s.history[i] = s.history[i+1]
	}
	s.history[n-1] = ref
	s.space.Release(oldest)
}

func (s *Sender) releaseAll() {
	// An owner that died while shifting the history left a chunk in it twice, with one count.
	history := slices.Compact(slices.Clone(s.history[:s.historyLen()]))
	atomic.StoreUint64(s.historyCount, 0)
	releaseEach(s.space, history)
	releaseEach(s.space, s.used.slots)
	releaseEach(s.space, s.last)
}

// Latest returns the chunk that the sender sent last, or layout.Null while it is on loan again.
func (s *Sender) Latest() pool.Ref { return atomic.LoadUint64(&s.last[0]) }
