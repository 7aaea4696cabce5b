package port

import (
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/queue"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A Receiver is a view of a popo::ChunkReceiverData: a queue, and whom to wake when it gets a chunk.
// A view is for one goroutine at a time.
type Receiver struct {
	// At is its offset in the management segment, by which Senders list it.
	At    uint64
	Queue queue.Queue
	// Mutex guards the attachment of a Condition.
	Mutex *futex.Mutex

	space     *pool.Space
	layout    *layout.Receiver
	region    shm.Region
	used      usedList
	lost      shm.Flag
	condition *layout.Pointer
	notifier  *uint64

	notified *Condition // the last one, kept to spare opening it
	// stalled is set while the other side seems stopped in mid-step, so that we wait for it only once.
	stalled bool
}

// An Actor is whoever pushes to a Receiver.
type Actor struct {
	Tag futex.Tag
	// Patience bounds a wait for another process that is between two steps.
	Patience time.Duration
}

// OpenReceiver returns the receiver at an offset in the management segment, or nil.
func OpenReceiver(space *pool.Space, at uint64, l *layout.Receiver) *Receiver {
	r := space.Management.Part(at, l.Size)
	if r == nil {
		return nil
	}
	return &Receiver{
		At: at, Queue: queue.Open(r[l.QueueAt:], &l.Queue), Mutex: shm.At[futex.Mutex](r, 0),
		space: space, layout: l, region: r, used: openUsedList(r[l.UsedAt:], &l.Used), lost: r.Flag(l.Lost),
		condition: shm.At[layout.Pointer](r, l.Condition), notifier: r.Word(l.Notifier),
	}
}

// Init makes the memory a new, empty receiver.
func (r *Receiver) Init(id, capacity uint64, blocks bool) {
	clear(r.region)
	l := r.layout
	r.Mutex.Init()
	*r.region.Word(l.ID), *r.region.Word(l.Variant), *r.region.Word(l.Type) = id, layout.LockFreeVariant, layout.DiscardingQueue
	if blocks {
		*r.region.Word(l.Type) = layout.BlockingQueue
	}
	r.region[l.Policy] = policy(blocks)
	r.Queue.Init(capacity)
	*r.condition = layout.Pointer{Segment: layout.Null, Offset: layout.Null}
	r.used.init()
}

// ID returns the number by which a request names the queue for its response.
func (r *Receiver) ID() uint64 { return *r.region.Word(r.layout.ID) }

func (r *Receiver) blocks() bool { return r.region[r.layout.Policy] == layout.PolicyBlock }

func (r *Receiver) supported() bool {
	return r.Mutex.Kind == layout.SharedRecursiveMutex && *r.region.Word(r.layout.Variant) == layout.LockFreeVariant
}

// Push queues one count of ref, evicting the oldest chunk if the queue allows it, and wakes the owner.
// If it returns false the count is still the caller's. It pairs with ChunkQueuePusher::push.
func (r *Receiver) Push(ref pool.Ref, by Actor) bool {
	slot, ok := r.Queue.Reserve()
	if ok {
		return r.fill(slot, ref, by)
	}
	if r.blocks() {
		return false
	}
	slot, evicted, ok := r.makeRoom(by)
	if !ok {
		r.markLost()
		return false
	}
	ok = r.fill(slot, ref, by)
	if evicted != layout.Null {
		r.markLost()
		r.space.Release(evicted)
	}
	return ok
}

// PushIfEmpty is Push for a chunk that must never displace another.
func (r *Receiver) PushIfEmpty(ref pool.Ref, by Actor) bool {
	if !r.Queue.Empty() {
		return false
	}
	slot, ok := r.Queue.Reserve()
	return ok && r.fill(slot, ref, by)
}

func (r *Receiver) fill(slot uint64, ref pool.Ref, by Actor) bool {
	ok := r.Queue.Fill(slot, ref)
	// Only x86 orders a stock reader's attaching before its look at the queue without the mutex.
	if !cpu.StoresInOrder || r.Attached() {
		r.Notify(by)
	}
	return ok
}

// makeRoom frees a slot in a queue that has none. Stock spins until the queue is exactly full, which it
// never becomes if another process has stopped with a slot in hand.
func (r *Receiver) makeRoom(by Actor) (slot uint64, evicted pool.Ref, ok bool) {
	const spins = 64
	var deadline time.Time
	for attempt, length := 0, r.Queue.Capacity(); ; attempt++ {
		if slot, evicted, ok = r.Queue.Evict(length); ok {
			return slot, evicted, true
		}
		if slot, ok = r.Queue.Reserve(); ok {
			r.stalled = false
			return slot, layout.Null, true
		}
		switch {
		case attempt < spins:
			cpu.Pause()
		case attempt == spins:
			length, deadline = 0, time.Now().Add(by.Patience)
		case r.stalled || time.Now().After(deadline):
			r.stalled = true
			return 0, layout.Null, false
		default:
			time.Sleep(20 * time.Microsecond)
		}
	}
}

func (r *Receiver) markLost() {
	if !r.lost.Get() {
		r.lost.Set(true)
	}
}

// Attached reports whether a wait set or listener watches the queue.
func (r *Receiver) Attached() bool {
	return atomic.LoadUint64(&r.condition.Segment) == layout.ManagementID
}

// Notify wakes whoever watches the queue.
func (r *Receiver) Notify(by Actor) {
	if r.stalled {
		by.Patience = 0
	}
	// The mutex only keeps the attachment still. If its holder has stopped, a stray wake-up is better
	// than a missed one.
	locked := r.Mutex.Lock(by.Tag, by.Patience)
	r.stalled = !locked
	if r.Attached() {
		if at := atomic.LoadUint64(&r.condition.Offset); r.notified == nil || r.notified.At != at {
			r.notified = OpenCondition(r.space, at)
		}
		if r.notified != nil {
			r.notified.Notify(atomic.LoadUint64(r.notifier))
		}
	}
	if locked {
		r.Mutex.Unlock()
	}
}

// Attach has pushes notify index of c, or nobody if c is nil. It fails while a sender has stopped with
// the mutex held.
func (r *Receiver) Attach(c *Condition, index uint64, by Actor) bool {
	if !r.Mutex.Lock(by.Tag, by.Patience) {
		return false
	}
	// Each step leaves a state that a stock notifier survives, in case this process dies.
	if c == nil {
		r.ForgetCondition()
	} else {
		*r.notifier, r.region[r.layout.HasNotifier] = index, 1
		atomic.StoreUint64(&r.condition.Segment, layout.ManagementID)
		atomic.StoreUint64(&r.condition.Offset, c.At)
	}
	r.Mutex.Unlock()
	return true
}

// ForgetCondition detaches whatever is attached. It needs the mutex, or its holder dead.
func (r *Receiver) ForgetCondition() {
	atomic.StoreUint64(&r.condition.Offset, layout.Null)
	atomic.StoreUint64(&r.condition.Segment, layout.Null)
}

// Refs calls yield for each chunk queued or taken.
func (r *Receiver) Refs(yield func(pool.Ref, Role)) {
	for ref := range r.Queue.Values {
		yield(ref, Queued)
	}
	eachRef(r.used.slots, Taken, yield)
}

// Clear drops the queued chunks and returns how many there were.
func (r *Receiver) Clear() (dropped uint64) {
	for ; dropped < r.layout.Queue.Length; dropped++ {
		ref, ok := r.Queue.Pop()
		if !ok {
			break
		}
		r.space.Release(ref)
	}
	return dropped
}

// ReleaseAll gives up every chunk of a receiver that its owner no longer uses.
func (r *Receiver) ReleaseAll() {
	releaseEach(r.space, r.used.slots)
	r.Clear()
}

// Watcher returns the offset of the Condition that pushes notify, or 0.
func (r *Receiver) Watcher() uint64 {
	if !r.Attached() {
		return 0
	}
	return atomic.LoadUint64(&r.condition.Offset)
}
