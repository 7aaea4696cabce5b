package port

import (
	"errors"
	"sync/atomic"

	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A usedList is a popo::UsedChunkList: the chunks in a user's hands, for the daemon to release if the
// user dies. Daemons read only the slots, so Go keeps the chaining to itself and uses the last link to
// show when it is at work.
type usedList struct {
	slots    []pool.Ref
	links    []uint32
	usedHead *uint32
	steps    *uint32
}

func openUsedList(r shm.Region, l *layout.UsedList) usedList {
	links := shm.Slice[uint32](r, l.Links, l.Capacity)
	return usedList{shm.Slice[pool.Ref](r, l.Slots, l.Capacity), links, shm.At[uint32](r, l.UsedHead), &links[l.Capacity-1]}
}

func (u *usedList) init() {
	*u.usedHead = uint32(len(u.slots))
	for i := range u.slots {
		u.slots[i], u.links[i] = layout.Null, uint32(i)+1
	}
}

// step brackets work during which a reference may be in no port.
func (u *usedList) step() { *u.steps++ }

func (u *usedList) activity() uint32 { return atomic.LoadUint32(u.steps) - uint32(len(u.links)) }

func releaseEach(space *pool.Space, places []pool.Ref) {
	for i := range places {
		if atomic.LoadUint64(&places[i]) != layout.Null {
			space.Release(atomic.SwapUint64(&places[i], layout.Null))
		}
	}
}

// A Ticket names one loan or sample. No two are equal, so a stale one is always noticed.
type Ticket uint64

const ticketSlotBits = 20

// Errors of Writers and Readers.
var (
	ErrReleased = errors.New("the sample was already published or released")
	ErrEvicted  = errors.New("iox-roudi removed this process's ports after 1.5 s of silence; connect again, " +
		"and run iox-roudi with -m off, or shmctl roudi, to debug a client")
)

// hand is the owner's private record of a usedList.
type hand struct {
	usedList
	held   []holding
	vacant []uint32
	issued Ticket
}

type holding struct {
	ticket Ticket
	ref    pool.Ref
	record *layout.Record
}

func newHand(list usedList) hand {
	return hand{usedList: list, held: make([]holding, 0, len(list.slots)), vacant: make([]uint32, 0, len(list.slots))}
}

func (h *hand) full() bool { return len(h.vacant) == 0 && len(h.held) == cap(h.held) }

// add needs a hand that is not full.
func (h *hand) add(ref pool.Ref, record *layout.Record) Ticket {
	slot := uint32(len(h.held))
	if last := len(h.vacant) - 1; last >= 0 {
		slot, h.vacant = h.vacant[last], h.vacant[:last]
	} else {
		h.held = h.held[:slot+1]
	}
	h.issued += 1 << ticketSlotBits
	ticket := h.issued | Ticket(slot)
	h.held[slot] = holding{ticket, ref, record}
	h.slots[slot] = ref
	return ticket
}

func (t Ticket) slot() int { return int(t & (1<<ticketSlotBits - 1)) }

func (h *hand) find(ticket Ticket) (*holding, error) {
	slot := ticket.slot()
	if slot >= len(h.held) || h.held[slot].ticket != ticket || ticket == 0 {
		return nil, ErrReleased
	}
	if h.slots[slot] != h.held[slot].ref {
		return nil, ErrEvicted
	}
	return &h.held[slot], nil
}

// remove passes the holding's count to the caller.
func (h *hand) remove(held *holding) {
	slot := held.ticket.slot()
	h.slots[slot], held.ticket = layout.Null, 0
	h.vacant = append(h.vacant, uint32(slot))
}

func (h *hand) release(space *pool.Space, ticket Ticket) error {
	held, err := h.find(ticket)
	if err != nil {
		return err
	}
	h.step()
	h.remove(held)
	space.ReleaseRecord(held.ref, held.record, 1)
	h.step()
	return nil
}
