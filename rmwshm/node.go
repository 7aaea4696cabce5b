package rmwshm

import (
	"errors"
	"fmt"
	"sync"

	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Node is a name that introspection shows under its process. Put ports in it with [NodeName].
type Node struct{ fixture }

// NewNode creates a node.
func NewNode(rt *Runtime, name string) (*Node, error) {
	if err := shm.CheckText("node name", name, limits.NameLength); err != nil {
		return nil, err
	}
	n := &Node{}
	err := n.create(rt, &port.Spec{Kind: port.Node, Node: name}, func(at uint64) bool {
		view := port.OpenNode(rt.session.Space, at)
		if view != nil {
			n.destroy = view.Destroy
		}
		return view != nil && view.Spec().Node == name
	})
	if err != nil {
		return nil, err
	}
	return n, nil
}

// A fixture is something that the daemon makes and that carries no samples.
type fixture struct {
	rt      *Runtime
	destroy shm.Flag

	mu      sync.Mutex
	failure error
}

func (f *fixture) create(rt *Runtime, spec *port.Spec, open func(at uint64) bool) error {
	f.rt = rt
	_, err := admit(rt, func() (*fixture, error) {
		return f, rt.session.Create(rt.life, spec, open)
	})
	if err != nil {
		return fmt.Errorf("create the %s: %w", spec.Kind, err)
	}
	return nil
}

// Close removes it from the daemon.
func (f *fixture) Close() error {
	if errors.Is(f.finish(ErrClosed), ErrClosed) {
		return ErrClosed
	}
	return nil
}

func (f *fixture) end(cause error) { _ = f.finish(cause) }

func (f *fixture) finish(cause error) (earlier error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if earlier = f.failure; earlier == nil {
		f.failure = cause
		if errors.Is(cause, ErrClosed) {
			f.destroy.Set(true)
			f.rt.ring()
		}
		f.rt.forget(f)
	}
	return earlier
}
