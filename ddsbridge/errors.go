package ddsbridge

import (
	"errors"

	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/rmwshm"
)

// Errors to test for with [errors.Is]. Those of rmwshm and cdr, such as rmwshm.ErrPoolEmpty and
// cdr.ErrMalformed, are passed on.
var (
	// ErrNoLibrary says that libddsc is not installed, and ErrUnsupported that it is not of the 0.10 series.
	ErrNoLibrary   = ddsc.ErrNoLibrary
	ErrUnsupported = ddsc.ErrUnsupported
	// ErrClosed says that the endpoint or its node was closed.
	ErrClosed = rmwshm.ErrClosed
	// ErrNoSample is the answer of TryTake when nothing waits.
	ErrNoSample = rmwshm.ErrNoSample
	// ErrReleased says that a loan or sample was used after its end.
	ErrReleased = rmwshm.ErrReleased
	// ErrNotPOD says that a dynamic message, or a type with strings or sequences, cannot be loaned.
	ErrNotPOD = errors.New("only a generated type without strings and sequences can be loaned")
	// ErrServerGone says that a service's server went without answering.
	ErrServerGone = errors.New("the server has gone")
)

// closedAsOurs gives Cyclone's ErrClosed the one name that users know.
func closedAsOurs(err error) error {
	if errors.Is(err, ddsc.ErrClosed) {
		return ErrClosed
	}
	return err
}
