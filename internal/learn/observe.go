// Package learn writes a manifest from what a running system does.
//
// An [Observation] gathers looks at the system. [Observation.Manifest] turns it into a model, and
// writes that out or merges it into the user's manifest.
package learn

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/environ"
	"github.com/shmctl/shmctl/internal/watch"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

// An Observation is all that was seen of a system. It is not safe for concurrent use.
type Observation struct {
	// Command is what we run ourselves, if anything. Our descendants are taken to be its.
	Command []string
	// Env is the environment in which the manifest will be run.
	Env environ.List

	processes []*process
	running   map[identity]*process
	streams   map[streamKey]*stream
	byPort    map[uint64]*stream
	sent      map[uint64]uint64
	// generation is that of the port ids above.
	generation int
	// dry has the sizes of the pools that ran out of chunks.
	dry       []uint32
	discovery watch.Discovery
}

// An identity is a pid or a runtime name.
type identity struct {
	pid  int
	name string
}

type process struct {
	// program is nil if /proc does not show the process.
	program *program
	// name is its main node, or else its runtime unless that is Cyclone's, when it had the most endpoints.
	name string
	most int
	// guest marks a tool, or what Command did not start. It is left out, but the sizes that it sends count.
	guest  bool
	shared bool
	ends   map[endKey]*endGroup
}

type endKey struct {
	stream *stream
	role   qos.Role
}

// An endGroup is the endpoints that one process has at one end of a stream, when it had the most.
type endGroup struct {
	ends []end
	// held is the most messages that one of them had in hand.
	held int
}

type end struct {
	qos               qos.Profile
	announced, shared bool
}

// Watch looks at the system again and again until ctx ends, and once more. A daemon that is missing
// is waited for only with a Command; otherwise its end is the end.
func (o *Observation) Watch(ctx context.Context, source *watch.Source) error {
	// Looking takes about a tenth of a processor, but one slow look must not leave a long gap.
	const shortestPause, longestPause, restPerWork = 10 * time.Millisecond, 250 * time.Millisecond, 9
	steady := time.Now()
	for last := false; ; {
		began := time.Now()
		sight, err := source.Look()
		if err == nil {
			if o.add(sight); sight.Daemon.Stopped {
				err = ErrStopped
			}
		}
		if !errors.Is(err, inspect.ErrChanged) {
			steady = began
		}
		if err != nil && !o.outlasts(err, time.Since(steady)) {
			return err
		}
		if last {
			return nil
		}
		select {
		case <-ctx.Done():
			last = true
		case <-time.After(min(max(shortestPause, restPerWork*time.Since(began)), longestPause)):
		}
	}
}

// ErrStopped says that the daemon ended while it was watched. What was seen until then stands.
var ErrStopped = errors.New("RouDi has stopped")

func (o *Observation) outlasts(err error, changingFor time.Duration) bool {
	const longestStart = 5 * time.Second
	if o.Command != nil {
		return !errors.Is(err, os.ErrPermission)
	}
	return errors.Is(err, inspect.ErrChanged) && changingFor < longestStart
}

// Empty reports whether no process was seen.
func (o *Observation) Empty() bool { return len(o.members()) == 0 }

// members returns the processes of the system, by name.
func (o *Observation) members() []*process {
	members := slices.DeleteFunc(slices.Clone(o.processes), func(p *process) bool { return p.guest || len(p.ends) == 0 })
	slices.SortStableFunc(members, func(a, b *process) int { return cmp.Compare(a.String(), b.String()) })
	return members
}

func (o *Observation) add(sight *watch.Sight) {
	if o.streams == nil {
		o.streams = map[streamKey]*stream{}
	}
	if o.generation != sight.Daemon.Generation {
		if sight.Daemon.Stopped { // the remains of some earlier system
			return
		}
		o.generation, o.byPort, o.sent = sight.Daemon.Generation, map[uint64]*stream{}, map[uint64]uint64{}
	}
	if !sight.Daemon.Stopped {
		o.discovery = sight.Discovery
	}
	for _, pool := range sight.Pools {
		if pool.LeastFree == 0 && !slices.Contains(o.dry, pool.Size) {
			o.dry = append(o.dry, pool.Size)
		}
	}
	for p, parties := range o.identify(sight.Parties) {
		present := map[endKey]*endGroup{}
		for _, party := range parties {
			o.addParty(p, party, sight.Pools, present)
		}
		for key, group := range present {
			p.ends[key] = group.best(p.ends[key], key.role)
		}
	}
	for _, port := range sight.Departed {
		if s := o.byPort[port.ID]; s != nil {
			s.note(port.Samples, sight.Pools)
		}
		delete(o.byPort, port.ID)
		delete(o.sent, port.ID)
	}
}

// identify returns the parties of each process. It leaves out other machines'.
func (o *Observation) identify(parties []*watch.Party) map[*process][]*watch.Party {
	before := o.running
	o.running = map[identity]*process{}
	found := map[*process][]*watch.Party{}
	recognise := func(party *watch.Party, among map[identity]*process) bool {
		identities := identitiesOf(party)
		for _, id := range identities {
			// A visible process is known by its pid alone, since a successor may take its name at once.
			if p, known := among[id]; known && (!party.Visible || id.pid != 0) {
				for _, id := range identities {
					o.running[id] = p
				}
				found[p] = append(found[p], party)
				return true
			}
		}
		return len(identities) == 0
	}
	// Those that still run come first, so that none is taken for a process that was started again.
	for _, party := range slices.DeleteFunc(slices.Clone(parties), func(party *watch.Party) bool { return recognise(party, before) }) {
		if !recognise(party, o.running) {
			o.running[identitiesOf(party)[0]] = o.admit(party, found)
			recognise(party, o.running)
		}
	}
	return found
}

// identitiesOf has the runtime name too, which outlasts the pid of a process that is killed.
func identitiesOf(party *watch.Party) (identities []identity) {
	if party.Visible {
		identities = append(identities, identity{pid: party.Pid})
	}
	if party.Runtime != "" {
		identities = append(identities, identity{name: party.Runtime})
	}
	return identities
}

// admit returns an earlier process for one that was started again.
func (o *Observation) admit(party *watch.Party, running map[*process][]*watch.Party) *process {
	p := &process{ends: map[endKey]*endGroup{}}
	if party.Visible {
		p.program = readProgram(party.Pid)
	}
	p.guest = p.program != nil && p.program.isTool() || o.Command != nil && (p.program == nil || !p.program.ours)
	for _, earlier := range o.processes {
		if running[earlier] == nil && (p.program.sameAs(earlier.program) || p.program == nil && earlier.name == party.Runtime) {
			earlier.program = cmp.Or(p.program, earlier.program)
			return earlier
		}
	}
	o.processes = append(o.processes, p)
	return p
}

func (o *Observation) addParty(p *process, party *watch.Party, pools []*inspect.Pool, groups map[endKey]*endGroup) {
	if len(party.Ends) >= p.most {
		p.most, p.name = len(party.Ends), cmp.Or(party.MainNode(), p.name)
	}
	if p.name == "" && !party.Cyclone && !party.SpeaksDDS() {
		p.name = party.Runtime
	}
	p.shared = p.shared || party.Runtime != ""
	for _, e := range party.Ends {
		sends, receives := o.streamsOf(e)
		if sends != nil {
			addEnd(groups, endKey{sends, qos.Writer}, e, party.Cyclone)
			o.count(sends, e.Port, pools)
		}
		if receives != nil {
			addEnd(groups, endKey{receives, qos.Reader}, e, party.Cyclone)
		}
	}
}

func (o *Observation) count(s *stream, port *inspect.Port, pools []*inspect.Pool) {
	if port != nil {
		s.sent += port.Sent - min(o.sent[port.ID], port.Sent)
		o.byPort[port.ID], o.sent[port.ID] = s, port.Sent
		s.note(port.Samples, pools)
	}
}

func addEnd(groups map[endKey]*endGroup, key endKey, e *watch.End, cached bool) {
	group := cmp.Or(groups[key], &endGroup{})
	groups[key], group.ends = group, append(group.ends, end{e.QoS, e.Announced, e.Port != nil})
	switch {
	case e.Port == nil:
	case key.role == qos.Writer:
		group.held = max(group.held, e.Port.Holdings.Loaned)
	case cached: // Cyclone's cache, and one on its way into it, are planned for anyway
		group.held = max(group.held, e.Port.Holdings.Taken-e.QoS.Kept()-1)
	default:
		group.held = max(group.held, e.Port.Holdings.Taken)
	}
}

// best prefers the group that can hold the most chunks, and then the better known one.
func (g *endGroup) best(earlier *endGroup, role qos.Role) *endGroup {
	if earlier == nil {
		return g
	}
	held := max(g.held, earlier.held)
	if slices.Compare(g.worth(role), earlier.worth(role)) < 0 {
		g = earlier
	}
	g.held = held
	return g
}

func (g *endGroup) worth(role qos.Role) []int {
	var shared, depths, announced int
	for _, e := range g.ends {
		if e.shared {
			shared++
			depths += kept(e.qos, role)
		}
		if e.announced {
			announced++
		}
	}
	return []int{shared, depths, len(g.ends), announced}
}

// kept returns how many chunks an endpoint on shared memory may keep by its QoS.
func kept(profile qos.Profile, role qos.Role) int {
	if role == qos.Writer {
		return profile.Latched()
	}
	return profile.QueueCapacity()
}

func (p *process) String() string {
	if p.program == nil {
		return cmp.Or(p.name, "process")
	}
	// Programs make a runtime name unique with their pid.
	name := strings.TrimRight(strings.TrimSuffix(p.name, strconv.Itoa(p.program.pid)), "-_.")
	return cmp.Or(name, watch.ProgramName(p.program.args))
}
