package roudi

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/procfs"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

// A process is a registered runtime.
type process struct {
	catalog.Process // our copy, which no client can change
	name            string
	row             uint32
	pidfd           int // -1 without one
	segment         *pool.Segment

	endpoints set[*endpoint]
	fixtures  set[*fixture]
	counts    [port.Kinds]int

	// beats counts the keep-alive intervals in which we heard from it: a clock that stops when it does.
	lastBeat               time.Time
	beats                  uint64
	lastHeard, lastCreated time.Time
	silent                 bool
	// left is set once it has said goodbye or died, and gone once it can no longer touch its ports.
	left, gone bool
}

const (
	keepAliveInterval = 300 * time.Millisecond
	// silence is when iox-roudi would give a process up.
	silence = 1500 * time.Millisecond
)

func (p *process) shownPid() int { return int(cmp.Or(p.Pid, p.ClaimedPid)) }

func (p *process) speaksFor(from *sender) bool {
	return from.uid == p.KernelUID || from.uid == 0 || p.KernelUID == nobody
}

func (s *server) register(request *wire.Request, from *sender) {
	name := request.Spec.Runtime
	p, err := s.admit(request, from)
	if err != nil {
		s.grumble.Error().Str("runtime", name).Int("pid", from.pid).Err(err).Msg("refused a process")
		// Stock clients know no answer but yes.
		if request.Version.Commit == wire.NativeCommit && s.address.domain.CheckRuntime(name) == nil {
			s.reply(name, wire.Reply{Type: wire.Refused})
		}
		return
	}
	s.log.Debug().Str("runtime", name).Int("pid", p.shownPid()).Stringer("version", request.Version).Msg("registered")
	s.reply(name, wire.Reply{
		Type: wire.Register.Done(), Token: request.Token, Segment: layout.ManagementID,
		Size: uint64(len(s.memory.Management.Region)), Offset: s.segmentsAt,
	})
}

func (s *server) admit(request *wire.Request, from *sender) (*process, error) {
	name, version := request.Spec.Runtime, request.Version
	if err := s.address.domain.CheckRuntime(name); err != nil {
		return nil, err
	}
	if !s.config.AnyVersion && (version.Major != 2 || version.Minor != 0) {
		return nil, fmt.Errorf("it is iceoryx %s, and only 2.0.x shares our layout", version)
	}
	if previous := s.named[name]; previous != nil {
		if !previous.speaksFor(from) && !s.died(previous) {
			return nil, errors.New("another user's process has that name")
		}
		s.leave(previous) // it has let go of the name's lock, or this is its second try
	}
	row, err := s.tables[catalog.Processes].take()
	if err != nil {
		return nil, fmt.Errorf("too many processes: %w", err)
	}
	record := catalog.Process{
		Pid: uint32(from.pid), StartTime: procfs.StartTime(from.pid), ClaimedPid: request.Pid,
		UID: request.UID, KernelUID: from.uid, KernelGID: from.gid, Native: version.Commit == wire.NativeCommit,
	}
	copy(record.Name[:], name)
	*s.memory.catalog.Process(row) = record
	s.tables[catalog.Processes].entry(row).InUse.Store(1)
	p := s.addProcess(row, record)
	s.hear(p, from)
	return p, nil
}

func (s *server) addProcess(row uint32, record catalog.Process) *process {
	p := &process{
		Process: record, name: unix.ByteSliceToString(record.Name[:]), row: row, pidfd: -1, left: record.Left,
		endpoints: set[*endpoint]{}, fixtures: set[*fixture]{}, lastHeard: s.now,
	}
	s.processes.add(p)
	if !p.left {
		s.named[p.name] = p
	}
	return p
}

// hear notes a sign of life, and takes the chance to get a pidfd.
func (s *server) hear(p *process, from *sender) {
	if p.lastHeard = s.now; s.now.Sub(p.lastBeat) > keepAliveInterval*5/6 {
		p.beats, p.lastBeat = p.beats+1, s.now
	}
	if p.silent && s.config.Watchdog {
		s.log.Info().Str("runtime", p.name).Int("pid", p.shownPid()).Msg("running again")
	}
	p.silent = false
	if p.pidfd >= 0 || from.pid != int(p.Pid) {
		return
	}
	if from.pidfd < 0 {
		from.pidfd = openPidfd(&p.Process)
	}
	s.watch(p, &from.pidfd)
}

// openPidfd returns -1 if the process cannot be seen or has ended.
func openPidfd(p *catalog.Process) int {
	if p.StartTime == 0 {
		return -1
	}
	fd, err := unix.PidfdOpen(int(p.Pid), 0)
	if err != nil {
		return -1
	}
	if procfs.StartTime(int(p.Pid)) != p.StartTime {
		closeDescriptor(&fd)
	}
	return fd
}

func (s *server) watch(p *process, pidfd *int) {
	if *pidfd >= 0 && s.events.watch(p, *pidfd) {
		p.pidfd, *pidfd = *pidfd, -1
	}
	closeDescriptor(pidfd)
}

func (s *server) unwatch(p *process) {
	if p.pidfd >= 0 {
		s.events.unwatch(p.pidfd)
		closeDescriptor(&p.pidfd)
	}
}

// died looks for proof that a process has ended.
func (s *server) died(p *process) bool {
	if p.pidfd >= 0 {
		return hasExited(p.pidfd)
	}
	return socketAbandoned(s.address.domain, p.name, s.quietFor(p) > silence)
}

func hasExited(pidfd int) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, 0)
	return ready > 0
}

// socketAbandoned is the proof of death without a pidfd. A missing socket counts only with silence, since
// a cleaner of /tmp may have taken it.
func socketAbandoned(domain shm.Domain, name string, silent bool) bool {
	err := wire.Probe(domain.Socket(name))
	return errors.Is(err, unix.ECONNREFUSED) || silent && errors.Is(err, unix.ENOENT)
}

func (s *server) sweepProcesses() {
	// Bounds the wait for the exit of a process that has said goodbye.
	const farewell = 5 * time.Second
	for p := range s.processes {
		switch {
		case p.gone:
		case p.left && s.now.Sub(p.lastHeard) > farewell, p.pidfd < 0 && s.died(p):
			s.bury(p)
		case s.quietFor(p) > silence && !p.silent && !p.left:
			s.fallSilent(p)
		}
	}
}

func (s *server) fallSilent(p *process) {
	p.silent = true
	if s.config.Watchdog {
		s.log.Warn().Str("runtime", p.name).Int("pid", p.shownPid()).Msg("silent for 1.5 s, as if paused; its ports stay")
	}
	// It may have stopped with a slot in hand, which would keep stock publishers spinning.
	for e := range p.endpoints {
		if e.Receiver != nil {
			s.startRescue(e)
		}
	}
}

// leave frees a process's name and disconnects its ports. Threads of a stock client may run on while it
// exits, so what its ports hold is released only when it has ended.
func (s *server) leave(p *process) {
	s.releaseName(p)
	for e := range p.endpoints {
		s.follow(e)
	}
	if s.died(p) || !p.mayHoldChunks() {
		s.bury(p)
	}
}

func (s *server) releaseName(p *process) {
	p.left, p.lastHeard = true, s.now
	s.memory.catalog.Process(p.row).Left = true
	delete(s.named, p.name)
}

// mayHoldChunks reports whether a process has a port that it has not destroyed.
func (p *process) mayHoldChunks() bool {
	for e := range p.endpoints {
		if !e.doomed {
			return true
		}
	}
	return false
}

// bury removes a process that can no longer touch its ports.
func (s *server) bury(p *process) {
	if p.gone {
		return
	}
	if !p.left {
		s.log.Info().Str("runtime", p.name).Int("pid", p.shownPid()).Msg("ended without leaving; reclaiming what it held")
		s.releaseName(p)
		s.removeLitter(p)
	}
	p.gone = true
	s.unwatch(p)
	for e := range p.endpoints {
		if !e.doomed {
			s.rescueAfterDeath(e)
			s.doom(e)
			s.audit.begin()
		}
	}
	s.lastChange = s.now
	s.forgetIfEmpty(p)
}

// removeLitter removes a dead process's files if nobody will use its name again, as with Cyclone's.
// Touching other locks could make a restarting client find its name taken.
func (s *server) removeLitter(p *process) {
	if !strings.Contains(p.name, "_"+strconv.Itoa(int(p.ClaimedPid))+"_") {
		return
	}
	domain := s.address.domain
	if lock, err := wire.Lock(domain.Lock(p.name)); err == nil {
		if wire.IsSocket(domain.Socket(p.name)) {
			_ = wire.Remove(domain.Socket(p.name)) // another user's files stay
		}
		_ = wire.Unlock(lock)
	}
}

// forgetIfEmpty frees the rest of a buried process once no queue can lead to its conditions.
func (s *server) forgetIfEmpty(p *process) {
	if !p.gone || len(p.endpoints) > 0 {
		return
	}
	for f := range p.fixtures {
		s.freeFixture(f)
	}
	s.tables[catalog.Processes].free(p.row)
	delete(s.processes, p)
}
