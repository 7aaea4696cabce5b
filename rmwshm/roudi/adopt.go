package roudi

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/futex"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/procfs"
	"github.com/shmctl/shmctl/rmwshm/internal/queue"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

// adoptable returns the segments of an earlier daemon if any of its clients still runs, and otherwise nil.
func adoptable(config *Config, l *layout.Layout, groups []access) (*memory, error) {
	m := findMemory(config.Address.domain)
	if m == nil {
		return nil, nil
	}
	m.dropForeignPids()
	var survivors []string
	for _, row := range m.catalog.InUse(catalog.Processes) {
		if record := m.catalog.Process(row); !record.Left && survives(config.Address.domain, record) {
			survivors = append(survivors, unix.ByteSliceToString(record.Name[:]))
		}
	}
	if len(survivors) == 0 {
		return nil, m.Close()
	}
	if !m.matches(l, config.Segments, groups) {
		const shown = 5
		return nil, errors.Join(fmt.Errorf("%d clients of the last daemon (%s) still use pools that differ from these; stop them, or start with the earlier configuration",
			len(survivors), strings.Join(survivors[:min(shown, len(survivors))], ", ")), m.Close())
	}
	return m, nil
}

// dropForeignPids forgets the clients' ids if the last daemon saw them from another PID namespace.
func (m *memory) dropForeignPids() {
	if c := m.catalog; c.PidNamespace != procfs.PidNamespace() {
		for _, row := range c.InUse(catalog.Processes) {
			c.Process(row).Pid, c.Process(row).StartTime = 0, 0
		}
	}
}

func survives(domain shm.Domain, record *catalog.Process) bool {
	if record.StartTime != 0 && procfs.StartTime(int(record.Pid)) != record.StartTime {
		return false // whoever has its socket now is a successor
	}
	pidfd := openPidfd(record)
	defer closeDescriptor(&pidfd)
	if pidfd >= 0 && hasExited(pidfd) {
		return false
	}
	return !socketAbandoned(domain, unix.ByteSliceToString(record.Name[:]), pidfd < 0 || record.Native)
}

// adopt rebuilds the server's state from the catalog, and finishes what the last daemon left half done.
func (s *server) adopt() {
	c := s.memory.catalog
	owners := map[uint32]*process{catalog.NoOwner: nil}
	for _, row := range c.InUse(catalog.Processes) {
		owners[row] = s.addProcess(row, *c.Process(row))
	}
	s.finishReply(owners)
	rows := s.adoptPorts(owners)
	s.adoptLinks(rows)
	for e := range s.endpoints {
		s.follow(e)
	}
	for p := range s.processes {
		pidfd := openPidfd(&p.Process)
		if s.watch(p, &pidfd); !survives(s.address.domain, &p.Process) {
			s.bury(p)
		}
	}
	s.audit.begin()
	if message := s.mail.unfinished(); len(message) > 0 {
		s.serve(message, &sender{pid: -1, pidfd: -1})
	}
	s.log.Info().Int("processes", len(s.named)).Int("ports", len(s.endpoints)).Msg("adopted the clients of the last daemon")
}

// finishReply sends what the last daemon had posted, and leaves in the inbox only a request that has had no
// effect.
func (s *server) finishReply(owners map[uint32]*process) {
	runtime, reply, unsent := s.mail.unsent()
	request, err := wire.DecodeRequest(s.mail.unfinished())
	if err != nil || request.Type == wire.Register { // its credentials are lost, and clients try again
		s.mail.finish()
	}
	for kind := range port.Kinds {
		for _, row := range s.memory.catalog.InUse(kind) {
			entry := s.tables[kind].entry(row)
			// A client that waits for an object cannot have asked for another.
			if owner := owners[entry.Owner]; entry.Announced == 0 && owner != nil && owner == s.named[request.Spec.Runtime] {
				s.mail.finish()
			}
			if unsent && reply == s.announcement(kind, row) {
				entry.Announced = 1
			}
		}
	}
	if unsent {
		s.dispatch(runtime, reply)
	}
}

type tableRow struct {
	kind port.Kind
	row  uint32
}

func (s *server) adoptPorts(owners map[uint32]*process) map[tableRow]*endpoint {
	endpoints := map[tableRow]*endpoint{}
	for kind := range port.Kinds {
		t := s.tables[kind]
		for _, row := range s.memory.catalog.InUse(kind) {
			owner, known := owners[t.entry(row).Owner]
			switch {
			case !known || owner == nil && kind != port.Publisher:
				t.free(row)
			case kind > port.Server:
				s.addFixture(kind, row, owner)
				s.announce(owner, kind, row)
			default:
				view := port.Open(s.memory.Space, kind, t.Body(row))
				spec := view.Spec()
				spec.Capacity = uint64(t.entry(row).Capacity)
				spec.Clamp(s.memory.Layout)
				e := s.addEndpoint(view, &spec, row, owner)
				if e.active = view.State() != layout.Unconnected; e.active && e.offers() {
					s.reports.list(e)
				}
				endpoints[tableRow{kind, row}] = e
			}
		}
	}
	return endpoints
}

func (s *server) adoptLinks(endpoints map[tableRow]*endpoint) {
	known := map[uint64]link{}
	for e := range s.endpoints {
		if e.Receiver != nil {
			known[e.Receiver.At] = link{to: e}
			s.startRescue(e)
		}
	}
	t := s.tables[catalog.Gates]
	for _, row := range s.memory.catalog.InUse(catalog.Gates) {
		to := endpoints[tableRow{port.Subscriber, t.entry(row).Subscriber}]
		if to == nil {
			t.free(row)
			continue
		}
		g := s.addGate(row, endpoints[tableRow{port.Publisher, t.entry(row).Publisher}], to)
		breakIfOurs(g.hold.Mutex)
		queue.StartRepair(&g.hold.Queue, to.spec.Capacity) // enough for a queue that will not last
		known[g.hold.At] = link{to, g}
	}
	listed := set[*gate]{}
	for e := range s.endpoints {
		if e.Receiver != nil {
			breakIfOurs(e.Receiver.Mutex)
		}
		if e.Sender != nil {
			s.readLinks(e, known)
			if holder, _ := e.Sender.Mutex.Holder(); holder.Tag == futex.DaemonTag {
				e.writeList() // it may have a receiver twice, which the owner must not see
				e.Sender.Mutex.Break()
			}
			for _, l := range e.links {
				listed.add(l.gate)
			}
		}
	}
	for g := range s.gates {
		if !listed.has(g) {
			s.removeGate(g)
		}
	}
}

func breakIfOurs(mutex *futex.Mutex) {
	if holder, _ := mutex.Holder(); holder.Tag == futex.DaemonTag {
		mutex.Break()
	}
}
