package layout

import "sync/atomic"

// Null is the null value of a chunk reference and of both halves of a Pointer. Zeroed memory is
// therefore not empty.
const Null = ^uint64(0)

// ManagementID is the segment id of the management segment. Payload segments follow it.
const ManagementID = 1

// Pointer is an rp::RelativePointer.
type Pointer struct{ Segment, Offset uint64 }

// Pool is a mepoo::MemPool with its free list.
type Pool struct {
	Memory    Pointer
	ChunkSize uint32
	Count     uint32
	Used      atomic.Uint32
	LeastFree atomic.Uint32
	ListSize  uint32
	Taken     uint32        // the link of a chunk that is out
	Head      atomic.Uint64 // the first free index, below a counter against ABA
	Links     Pointer
}

// Record is a mepoo::ChunkManagement: the owner count of a chunk that is out of its pool.
type Record struct {
	Header     Pointer
	References uint64
	Pool       Pointer
	RecordPool Pointer
}

// ChunkHeader is a mepoo::ChunkHeader.
type ChunkHeader struct {
	ChunkSize        uint32
	Version          uint8
	Reserved         uint8 // zeroed by every loan and read by nobody
	UserHeaderID     uint16
	Origin           uint64
	Sequence         uint64
	UserHeaderSize   uint32
	PayloadSize      uint32
	PayloadAlignment uint32
	PayloadOffset    uint32
}

// Values in a ChunkHeader.
const (
	ChunkVersion      = 1
	UnknownUserHeader = 0xFFFF
)

// RequestHeader is a popo::RequestHeader, the user header of a request.
type RequestHeader struct {
	Version   uint8
	QueueHint uint32 // where the server last saw the client's queue in its list
	QueueID   uint64
	Sequence  int64
}

// ResponseHeader is a popo::ResponseHeader, the user header of a response.
type ResponseHeader struct {
	RequestHeader
	Failed uint8
}

// Values in a RequestHeader.
const (
	RequestVersion = 1
	NoQueueHint    = ^uint32(0)
)

// Mutex is the start of glibc's pthread_mutex_t.
type Mutex struct {
	State atomic.Uint64 // the futex word, below the recursion count
	Owner atomic.Uint32
	Users uint32
	Kind  uint32
}

// SharedRecursiveMutex is the Kind of every mutex in iceoryx.
const SharedRecursiveMutex = 129

// Semaphore is the start of glibc's sem_t.
type Semaphore struct {
	State atomic.Uint64 // the value, below the number of waiters
	Scope uint32
}

// SharedSemaphore is the Scope of a semaphore that works between processes.
const SharedSemaphore = 128

// Positions are the two ends of a concurrent::IndexQueue.
type Positions struct{ Read, Write atomic.Uint64 }

// Values of a queue's Type and Variant. ONE_TO_MANY_ONLY builds have others.
const (
	BlockingQueue   = 2
	DiscardingQueue = 3
	LockFreeVariant = 2
)

// Values of a full-queue or slow-consumer policy.
const (
	PolicyBlock   = 0
	PolicyDiscard = 1
)

// Values of a subscriber's or client's State.
const (
	Unconnected     = 0
	Connected       = 2
	WaitingForOffer = 4
)

// Values in an Interface's messages.
const (
	OfferMessage     = 2
	StopOfferMessage = 3
	PublisherService = 1
	ServerService    = 2
)

// CycloneHeader is the user header that Cyclone DDS 0.10 puts on its chunks.
type CycloneHeader struct {
	Writer     [16]byte
	Timestamp  int64
	StatusInfo uint32
	DataSize   uint32
	Kind       uint8
	KeyHash    [16]byte
	State      uint32
}

// Sizes of the structs above.
const (
	PointerSize        = 16
	PoolSize           = 64
	RecordSize         = 56
	RequestHeaderSize  = 24
	ResponseHeaderSize = 32
	CycloneHeaderSize  = 56
)
