package rmwshm

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/session"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A Runtime is a process's connection to RouDi. One serves any number of ports.
type Runtime struct {
	session *session.Session
	// life ends the background goroutines and any request when Close begins.
	life       context.Context
	endLife    context.CancelFunc
	background sync.WaitGroup
	conditions conditions
	// taker is the endpoint that is looking for its follower; see pipeline.
	taker atomic.Pointer[endpoint]
	// using is read-locked while something new is being made, so that Close can wait for it.
	using   sync.RWMutex
	failure error
	done    chan struct{}

	mu      sync.Mutex
	members map[member]struct{}
}

// A member is anything that ends with its runtime.
type member interface{ end(cause error) }

// A ConnectOption changes how [Connect] finds its daemon.
type ConnectOption func(*connectSettings)

type connectSettings struct {
	domain string
	build  limits.Build
}

// InDomain connects to the private daemon of a named domain. The default is the environment's
// SHMCTL_DOMAIN, and without that the machine's own RouDi.
func InDomain(name string) ConnectOption { return func(s *connectSettings) { s.domain = name } }

// WithLimits gives the IOX_MAX_* options that iox-roudi was built with. The default is
// [limits.FromEnvironment]. Our daemon states its own.
func WithLimits(build limits.Build) ConnectOption {
	return func(s *connectSettings) { s.build = build }
}

// Connect registers with RouDi under a name that no other running process has. It fails at once with
// [ErrNoDaemon] if there is none. The context bounds only this call.
func Connect(ctx context.Context, name string, options ...ConnectOption) (*Runtime, error) {
	build, err := limits.FromEnvironment()
	if err != nil {
		return nil, err
	}
	settings := connectSettings{build: build}
	for _, option := range options {
		option(&settings)
	}
	domain, err := shm.ChooseDomain(settings.domain)
	if err != nil {
		return nil, err
	}
	s, err := session.Open(ctx, domain, name, settings.build)
	if err != nil {
		return nil, err
	}
	rt := &Runtime{session: s, done: make(chan struct{}), members: map[member]struct{}{}}
	rt.conditions.rt = rt
	rt.life, rt.endLife = context.WithCancel(context.Background())
	rt.background.Go(rt.beat)
	return rt, nil
}

// Name returns the name given to [Connect].
func (rt *Runtime) Name() string { return rt.session.Name }

// Limits returns the limits of the daemon's build.
func (rt *Runtime) Limits() limits.Build { return rt.session.Space.Layout.Build }

// Done is closed when the runtime has ended, and with it every port. A program that has only a [Listener]
// learns of an eviction this way.
func (rt *Runtime) Done() <-chan struct{} { return rt.done }

// Err returns nil until the runtime has ended, and then [ErrEvicted] or [ErrClosed].
func (rt *Runtime) Err() error {
	select {
	case <-rt.done:
		rt.using.RLock()
		defer rt.using.RUnlock()
		return rt.failure
	default:
		return nil
	}
}

// Close closes every port, wait set and listener, and leaves the daemon.
func (rt *Runtime) Close() error {
	rt.endLife()
	if errors.Is(rt.fail(ErrClosed), ErrClosed) {
		return ErrClosed
	}
	rt.background.Wait()
	return errors.Join(rt.session.Leave(), rt.session.Space.Retire())
}

// fail ends every member with cause, and returns the earlier failure.
func (rt *Runtime) fail(cause error) (earlier error) {
	rt.using.Lock()
	if earlier = rt.failure; !errors.Is(earlier, ErrClosed) {
		rt.failure = cause
	}
	rt.using.Unlock()

	rt.mu.Lock()
	members := slices.Collect(maps.Keys(rt.members))
	rt.mu.Unlock()
	for _, m := range members {
		m.end(cause)
	}
	if earlier == nil {
		close(rt.done)
	}
	return earlier
}

// beat sends keep-alives, and notices when a pause, ours or its own, has made iox-roudi drop us.
func (rt *Runtime) beat() {
	const interval, stockPatience = 300 * time.Millisecond, 1500 * time.Millisecond
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for last := time.Now(); ; {
		select {
		case <-rt.life.Done():
			return
		case <-ticker.C:
		}
		before := time.Now()
		rt.session.KeepAlive()
		paused := time.Since(last) >= stockPatience-interval
		if last = before; rt.session.Doorbell == nil && (paused || rt.lostAPort()) && rt.session.Forgotten(rt.life) {
			_ = rt.fail(ErrEvicted) // any earlier failure stands
			return
		}
		rt.conditions.relieve()
	}
}

// lostAPort looks at one port, since iox-roudi destroys them all or none.
func (rt *Runtime) lostAPort() bool {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	for m := range rt.members {
		if e, ok := m.(*endpoint); ok {
			// A port that is being closed may be gone too, but then it has failed first.
			return !e.port.Is(e.id) && e.failed() == nil
		}
	}
	return false
}

// admit runs create unless the runtime has ended, and has what it makes end with the runtime.
func admit[M member](rt *Runtime, create func() (M, error)) (m M, err error) {
	rt.using.RLock()
	defer rt.using.RUnlock()
	if rt.failure != nil {
		return m, rt.failure
	}
	if m, err = create(); err == nil {
		rt.mu.Lock()
		rt.members[m] = struct{}{}
		rt.mu.Unlock()
	} else if rt.life.Err() != nil {
		err = ErrClosed
	}
	return m, err
}

func (rt *Runtime) forget(m member) {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	delete(rt.members, m)
}

// ring tells our daemon to look at the ports' flags now.
func (rt *Runtime) ring() {
	if bell := rt.session.Doorbell; bell != nil {
		bell.Semaphore.Post()
	}
}
