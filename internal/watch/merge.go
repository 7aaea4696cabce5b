package watch

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A merger gives each of discovery's endpoints its port, or else a reason for having none.
type merger struct {
	sight *Sight
	// byWriter has parties by the participant that their chunks name, and byPid by the pid in their
	// runtime name, which like discovery's is from their own namespace.
	byWriter            map[[participantBytes]byte]*Party
	byPid               map[int]*Party
	parties             map[*ddsbridge.Process]*Party
	unclaimed           map[claim][]*End
	wasShared, isShared map[ddsbridge.GUID]bool
}

const participantBytes = 12

type claim struct {
	party *Party
	topic Name
	role  qos.Role
}

// merge returns how many parties discovery knows, and what has been seen on shared memory.
func merge(sight *Sight, graph ddsbridge.Snapshot, wasShared map[ddsbridge.GUID]bool) (found int, shared map[ddsbridge.GUID]bool) {
	if len(graph.Processes) == 0 {
		return 0, nil
	}
	m := merger{
		sight: sight, byWriter: map[[participantBytes]byte]*Party{}, byPid: map[int]*Party{}, parties: map[*ddsbridge.Process]*Party{},
		unclaimed: map[claim][]*End{}, wasShared: wasShared, isShared: map[ddsbridge.GUID]bool{},
	}
	for _, party := range sight.Parties {
		m.index(party)
	}
	for _, process := range graph.Processes {
		if party := m.match(process); party != nil {
			m.parties[process], party.AnnouncedNodes = party, append(party.AnnouncedNodes, process.Nodes...)
			if party.Runtime != "" {
				found++
			}
		}
	}
	local := map[Name]bool{}
	for _, e := range graph.Endpoints {
		if party := m.parties[e.Process]; party != nil && party.Host == "" {
			local[nameOfChannel(e.Channel)] = true
		}
	}
	for _, e := range graph.Endpoints {
		name := nameOfChannel(e.Channel)
		if party := m.parties[e.Process]; party != nil && (party.Host == "" || local[name] && !name.Builtin()) {
			m.add(party, e)
		}
	}
	sight.Parties = slices.DeleteFunc(sight.Parties, (*Party).onlyWatches)
	return found, m.isShared
}

// onlyWatches reports whether the party does no more than follow discovery, as another top does.
func (p *Party) onlyWatches() bool {
	return p.Runtime == "" && !slices.ContainsFunc(p.Ends, func(e *End) bool {
		return e.Role == qos.Writer || e.Topic.Name != rosname.Discovery
	})
}

func (m *merger) index(party *Party) {
	if parts := strings.Split(party.Runtime, "_"); len(parts) > 2 && (party.Cyclone || party.SpeaksDDS()) { // PROGRAM_PID_TIME
		if pid, err := strconv.Atoi(parts[len(parts)-2]); err == nil {
			m.byPid[pid] = party
		}
	}
	for _, end := range party.Ends {
		key := claim{party, end.Topic, end.Role}
		m.unclaimed[key] = append(m.unclaimed[key], end)
		if samples := end.Port.Samples; samples != nil && samples.Writer != [16]byte{} {
			m.byWriter[[participantBytes]byte(samples.Writer[:])] = party
		}
	}
}

// match returns nil for a participant that has gone from shared memory.
func (m *merger) match(process *ddsbridge.Process) *Party {
	party := m.byWriter[[participantBytes]byte(process.GUID[:])]
	if party == nil && process.Local {
		party = m.byPid[process.PID]
	}
	if party != nil && party.Runtime != "" || m.wasShared[process.GUID] {
		m.isShared[process.GUID] = true
		return party
	}
	if party != nil {
		return party
	}
	party = &Party{Pid: process.PID, Program: process.Name, Cyclone: true}
	if process.Local {
		party.Visible, m.byPid[process.PID] = runsProgram(process.PID, process.Name), party
	} else if party.Host = process.Host; party.Host == "" {
		party.Host = "unknown host"
	}
	m.sight.Parties = append(m.sight.Parties, party)
	return party
}

func (m *merger) add(party *Party, e ddsbridge.Endpoint) {
	name := nameOfChannel(e.Channel)
	key := claim{party, name.Cut(), e.Role}
	fits := func(end *End) bool {
		return e.QoS.Eligible(e.Role) && (e.Role == qos.Reader && end.QoS.Depth == e.QoS.QueueCapacity() || e.Role == qos.Writer && end.QoS.Latched() == e.QoS.Latched())
	}
	switch at := slices.IndexFunc(m.unclaimed[key], fits); {
	case at >= 0:
		end := m.unclaimed[key][at]
		end.Topic, end.QoS, end.Announced = name, e.QoS, true
		m.unclaimed[key], m.isShared[e.GUID] = slices.Delete(m.unclaimed[key], at, at+1), true
	case m.wasShared[e.GUID]:
		m.isShared[e.GUID] = true
	default:
		party.Ends = append(party.Ends, &End{Topic: name, Role: e.Role, QoS: e.QoS, Announced: true, Reason: reason(party, e)})
	}
}

// reason is discovery's, save where only shared memory can tell.
func reason(party *Party, e ddsbridge.Endpoint) string {
	switch obstacles := e.QoS.Obstacles(e.Role); {
	case party.Host != "":
		return e.Reason
	case len(obstacles) > 0:
		return obstacles[0].Reason
	case party.Runtime == "":
		return "its process has shared memory off"
	case e.Role == qos.Reader:
		return "it ignores local publications, or its type cannot go into a chunk"
	}
	return "its type cannot go into a chunk"
}

// Cut returns the name as iceoryx has it, where each part is short.
func (n Name) Cut() Name {
	channel, isDDS := n.Channel()
	_, instance, event := channel.Iceoryx()
	if !isDDS || max(len(instance), len(event)) <= limits.NameLength {
		return n
	}
	channel, _ = rosname.FromIceoryx(rosname.CycloneService, instance[:min(len(instance), limits.NameLength)], event[:min(len(event), limits.NameLength)])
	return nameOfChannel(channel)
}
