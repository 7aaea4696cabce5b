package roudi

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/cpu"
	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/procfs"
)

// A server is the state of a daemon. All of it belongs to the goroutine in run, and all that matters is
// also in the catalog.
type server struct {
	config  *Config
	address *Address
	log     zerolog.Logger
	// grumble is log for what a faulty client could repeat without end.
	grumble zerolog.Logger
	memory  *memory
	tables  [catalog.Gates + 1]*table
	events  *events
	spinner cpu.Spinner
	mail    *mail
	now     time.Time

	named      map[string]*process
	processes  set[*process]
	topics     map[port.Topic]*topic
	endpoints  set[*endpoint]
	gateways   set[*fixture]
	gates      set[*gate]
	rollCall   rollCall
	reports    reports
	nextID     uint64
	segmentsAt uint64

	// Work that is waiting for a client, or for its time.
	unlinked    set[*endpoint] // senders whose list is out of date
	unconfirmed set[*endpoint]
	doomed      set[*endpoint]
	inquiries   map[*gate]*inquiry
	rescues     map[*endpoint]*rescue
	audit       audit
	// busy are the stock clients that have just made a port, and so are likely to change one.
	busy                     set[*process]
	nextSweep, nextBusySweep time.Time
	lastCreated, lastChange  time.Time

	calling sync.Mutex
	calls   chan func()
	stopped bool
	running sync.WaitGroup
}

type set[T comparable] map[T]struct{}

func (s set[T]) add(member T) { s[member] = struct{}{} }

func (s set[T]) has(member T) bool {
	_, ok := s[member]
	return ok
}

// self is how the daemon pushes to a queue.
var self = port.Actor{Tag: futex.DaemonTag, Patience: 5 * time.Millisecond}

func startServer(config *Config, l *layout.Layout) (*server, error) {
	groups, err := resolveAccess(config.Segments)
	if err != nil {
		return nil, err
	}
	m, err := adoptable(config, l, groups)
	adopted := m != nil
	if err == nil && !adopted {
		m, err = createMemory(config.Address, l, config.Segments, groups)
	}
	if err != nil {
		return nil, err
	}
	s := newServer(config, m)
	if err := s.open(adopted); err != nil {
		if err = errors.Join(err, s.release()); !adopted {
			err = errors.Join(err, config.Address.RemoveSegments())
		}
		return nil, err
	}
	s.running.Go(s.run)
	return s, nil
}

func newServer(config *Config, m *memory) *server {
	s := &server{
		config: config, address: config.Address, log: config.Log, memory: m, now: time.Now(),
		nextID: m.catalog.NextID, segmentsAt: m.catalog.SegmentsAt,
		grumble: config.Log.Sample(&zerolog.BurstSampler{Burst: 10, Period: 10 * time.Second}),
		named:   map[string]*process{}, processes: set[*process]{}, topics: map[port.Topic]*topic{}, endpoints: set[*endpoint]{},
		gateways: set[*fixture]{}, gates: set[*gate]{},
		unlinked: set[*endpoint]{}, unconfirmed: set[*endpoint]{}, doomed: set[*endpoint]{}, inquiries: map[*gate]*inquiry{},
		busy: set[*process]{}, rescues: map[*endpoint]*rescue{}, calls: make(chan func(), 1),
	}
	for kind := range s.tables {
		s.tables[kind] = m.table(port.Kind(kind))
	}
	s.audit = newAudit(m)
	return s
}

func (s *server) open(adopted bool) (err error) {
	if err := s.memory.commitPools(); err != nil {
		return err
	}
	c := s.memory.catalog
	doorbell := port.OpenCondition(s.memory.Space, c.DoorbellAt)
	if !adopted {
		doorbell.Init("")
	}
	if s.mail, err = newMail(s.address, s.memory); err != nil {
		return err
	}
	if s.events, err = newEvents(s.mail.socket, doorbell); err != nil {
		return err
	}
	c.DaemonPid, c.PidNamespace = uint32(os.Getpid()), procfs.PidNamespace()
	s.startRollCall()
	if adopted {
		s.adopt()
	}
	return s.startReports()
}

// call runs do on the server's goroutine and waits for it, unless the server has stopped.
func (s *server) call(do func()) {
	s.calling.Lock()
	defer s.calling.Unlock()
	if s.stopped {
		return
	}
	done := make(chan struct{})
	s.calls <- func() {
		defer close(done)
		do()
	}
	s.events.ring()
	<-done
}

func (s *server) close() error {
	s.call(func() { s.stopped = true })
	s.running.Wait()
	return s.release()
}

func (s *server) release() error {
	for p := range s.processes {
		s.unwatch(p)
	}
	return errors.Join(s.events.close(), s.mail.close(), s.memory.close())
}
