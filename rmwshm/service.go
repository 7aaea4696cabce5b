package rmwshm

import (
	"errors"
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/internal/plain"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Service names a topic, or what a server does. Ports match when all three parts are equal. Each has
// at most 100 bytes and no comma.
type Service struct{ Name, Instance, Event string }

// String returns "name/instance/event".
func (s Service) String() string { return port.Topic(s).String() }

func (s Service) check() error {
	return errors.Join(
		shm.CheckText("service name", s.Name, limits.NameLength),
		shm.CheckText("instance", s.Instance, limits.NameLength),
		shm.CheckText("event", s.Event, limits.NameLength),
	)
}

// Bytes is the message type of untyped ports, whose messages have any size. Loan with LoanSize, and
// read and write through Payload.
type Bytes struct{}

// A messageType is what a port knows of its type parameter.
type messageType struct {
	size, alignment int
	untyped         bool
}

func typeOf[T any]() (messageType, error) {
	if err := plain.Check[T](); err != nil {
		return messageType{}, fmt.Errorf("%w: %w", ErrNotPlain, err)
	}
	var t messageType
	t.size, t.alignment = plain.Shape[T]()
	_, t.untyped = any((*T)(nil)).(*Bytes)
	return t, nil
}

func (t *messageType) fits(payload []byte) bool {
	return t.untyped || len(payload) == t.size && plain.Aligned(payload, t.alignment)
}

// misfit is the error for a sample that t does not fit.
func (b borrowed) misfit(t *messageType) error {
	if len(b.chunk.Payload()) == t.size {
		return fmt.Errorf("%w: a sample on %q is not at a multiple of %d; have its sender ask for that alignment", ErrWrongSize, b.endpoint.service, t.alignment)
	}
	return fmt.Errorf("%w: a sample on %q has %d bytes and the type has %d; use one type on both sides",
		ErrWrongSize, b.endpoint.service, len(b.chunk.Payload()), t.size)
}

// View returns the start of bytes, such as a user header or a payload, as a T without copying.
func View[T any](bytes []byte) (*T, error) {
	t, err := typeOf[T]()
	if err != nil {
		return nil, err
	}
	if !plain.Fits[T](bytes) {
		return nil, fmt.Errorf("%w: there are %d, and it needs %d at a multiple of %d", ErrWrongSize, len(bytes), t.size, t.alignment)
	}
	return plain.View[T](bytes), nil
}
