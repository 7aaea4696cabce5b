package rmwshm

import (
	"errors"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/session"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// Errors of connecting and of creating ports. Test for them with [errors.Is].
var (
	// ErrNoDaemon says that no RouDi runs in the domain.
	ErrNoDaemon = session.ErrNoDaemon
	// ErrNoAnswer says that RouDi's socket is there but stays silent.
	ErrNoAnswer = session.ErrNoAnswer
	// ErrNameInUse says that a running process has the runtime name.
	ErrNameInUse = session.ErrNameInUse
	// ErrName says that a name is too long or has a character that iceoryx cannot carry.
	ErrName = shm.ErrName
	// ErrOtherLimits says that iox-roudi was built with other limits. See [WithLimits].
	ErrOtherLimits = catalog.ErrOtherLimits
	// ErrRefused says that RouDi would not make a port, and why.
	ErrRefused = session.ErrRefused
	// ErrOption says that an option is out of range or does not apply to the port.
	ErrOption = errors.New("invalid option")
	// ErrNotPlain says that a message type holds a pointer, slice, string, map or the like.
	ErrNotPlain = errors.New("the type cannot be shared")
)

// Errors of sending.
var (
	// ErrNoPool says that a loan is larger than the chunks of every pool.
	ErrNoPool = port.ErrNoPool
	// ErrPoolEmpty says that the smallest pool that fits has no free chunk. No larger pool is tried.
	ErrPoolEmpty = port.ErrPoolEmpty
	// ErrTooManyLoans says that the port has as many open loans as it may.
	ErrTooManyLoans = port.ErrTooManyLoans
	// ErrQueueFull is the answer of [Loan.TryPublish] when a subscriber has no room.
	ErrQueueFull = port.ErrQueueFull
	// ErrNotConnected says that a request has no server, or that a response's client has gone.
	ErrNotConnected = port.ErrNoReceiver
)

// Errors of receiving.
var (
	// ErrNoSample is the answer of TryTake when the queue is empty.
	ErrNoSample = port.ErrNoSample
	// ErrTooManyHeld says that the port holds as many samples as it may. The next stays queued.
	ErrTooManyHeld = port.ErrTooManyHeld
	// ErrWrongSize says that bytes do not have the size or alignment of the type. A sample is dropped.
	ErrWrongSize = errors.New("the bytes do not fit the type")
	// ErrUnreadable says that a sample lies in a segment that this user may not read. It is dropped.
	ErrUnreadable = pool.ErrUnreadable
	// ErrServerFailed is the answer of [Client.Call] when the server flags its response as an error.
	ErrServerFailed = errors.New("the server reported an error")
	// ErrAttached says that a source belongs to a wait set or listener already.
	ErrAttached = errors.New("the source is attached to a wait set or listener")
	// ErrTooManySources says that a wait set or listener is full.
	ErrTooManySources = errors.New("too many sources")
)

// Errors of any call.
var (
	// ErrClosed says that the port, or its runtime, was closed.
	ErrClosed = errors.New("closed")
	// ErrReleased says that a loan or sample was used after its end.
	ErrReleased = port.ErrReleased
	// ErrEvicted says that iox-roudi took this process for dead, as it does after a pause.
	ErrEvicted = port.ErrEvicted
	// ErrCorrupt says that another process has damaged shared memory.
	ErrCorrupt = pool.ErrCorrupt
)
