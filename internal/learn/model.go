package learn

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// A model is an Observation as a system of its own.
type model struct {
	*config.System
	*Observation
	Options
	// dir is the manifest's folder, and interfaces are its folders of definitions.
	dir        string
	interfaces []string

	listed   map[*stream]bool
	topicOf  map[*stream]*config.Topic
	evidence map[*config.Topic]*evidence
	// programs has how each entry was started, if known, and starters which entry starts it.
	programs map[*config.Process]*program
	starters map[*config.Process]*config.Process
	// offShm has the endpoints that were seen on the network.
	offShm map[*config.Endpoint]bool
	names  map[string]bool
	gaps   []Gap
}

// Marker starts each comment about something that could not be observed.
const Marker = "NOT OBSERVED: "

const ofSize = "its size"

// gap notes something unobserved, and returns the comment for it.
func (m *model) gap(subject, what string) string {
	m.gaps = append(m.gaps, Gap{subject, terminal.Text(what)})
	return Marker + terminal.Text(what) + "."
}

func (o *Observation) model(options Options, dir string, interfaces []string) (*model, error) {
	m := &model{
		System: config.New(), Observation: o, Options: options, dir: dir, interfaces: interfaces, listed: o.listedStreams(),
		topicOf: map[*stream]*config.Topic{}, evidence: map[*config.Topic]*evidence{}, offShm: map[*config.Endpoint]bool{},
		programs: map[*config.Process]*program{}, starters: map[*config.Process]*config.Process{},
		// up labels its own output with these.
		names: map[string]bool{"roudi": true, "shmctl": true},
	}
	m.addTopics()
	processes := o.members()
	m.chooseTopicQoS(processes)
	entries := m.addProcesses(processes)
	for _, p := range processes {
		m.fill(entries[p], p)
	}
	for _, topic := range m.Topics {
		if len(topic.Publishers) > 0 { // an occasional reader is planned for anyway
			topic.OtherSubscriptions = 0
		}
	}
	return m, m.sizeTopics()
}

// chooseTopicQoS takes a publisher's where that is known, as endpoints that come later are likely to.
func (m *model) chooseTopicQoS(processes []*process) {
	ranks := map[*config.Topic]int{}
	for _, p := range processes {
		for _, key := range m.listedEnds(p) {
			e, topic, rank := p.ends[key].ends[0], m.topicOf[key.stream], 2
			if key.role == qos.Writer {
				rank = 1
				if e.announced || e.qos.Latched() > 0 {
					rank = 3
				}
			}
			if rank > max(ranks[topic], 1) {
				topic.QoS, ranks[topic] = writable(e.qos), rank
			}
		}
	}
}

// writable drops what a manifest has no key for.
func writable(profile qos.Profile) qos.Profile {
	if profile.ServiceDepth = 0; profile.History == qos.KeepAll {
		profile.Depth = qos.Default().Depth
	}
	return profile
}

func (m *model) listedEnds(p *process) []endKey {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(p.ends)), func(key endKey) bool { return !m.listed[key.stream] })
	slices.SortFunc(keys, func(a, b endKey) int {
		return cmp.Or(cmp.Compare(m.topicOf[a.stream].Name, m.topicOf[b.stream].Name), cmp.Compare(a.role, b.role), cmp.Compare(a.stream.name.Type, b.stream.name.Type))
	})
	return keys
}

// fill gives an entry the endpoints and settings of a process.
func (m *model) fill(entry *config.Process, p *process) {
	entry.Entities = p.entities(m.listed)
	entry.Loans = p.program != nil && p.program.env.Get("ROS_DISABLE_LOANED_MESSAGES") == "0"
	if !p.shared {
		entry.Shm = config.ShmOff
	}
	unannounced := false
	for _, key := range m.listedEnds(p) {
		group := p.ends[key]
		for _, e := range group.ends {
			endpoint := entry.Connect(key.role, m.topicOf[key.stream])
			endpoint.QoS, m.offShm[endpoint] = writable(e.qos), !e.shared
			if key.role == qos.Writer && !e.announced && e.qos.Latched() == 0 { // its depth is unknown, and takes no chunks
				endpoint.QoS = endpoint.Topic.QoS
				endpoint.QoS.History, endpoint.QoS.Durability = qos.KeepLast, qos.Volatile
			}
			endpoint.Held = min(max(group.held, 1), map[qos.Role]int{qos.Writer: limits.LoansPerPublisher, qos.Reader: limits.QueueCapacity}[key.role])
			unannounced = unannounced || !e.announced && !key.stream.plain()
		}
	}
	if unannounced {
		m.remark(entry, "reliability, and endpoints on the network, which only DDS discovery tells")
	}
	if services := p.neverCalled(m.listed); len(services) > 0 {
		allowed := m.Plan.Builtin[len(m.Plan.Builtin)-1].MaxSize
		m.remark(entry, fmt.Sprintf("any call to %s; messages of up to %s are planned for", strings.Join(services, ", "), config.FormatSize(allowed)))
	}
}

func (m *model) remark(entry *config.Process, unobserved string) {
	entry.Comment = strings.TrimSpace(entry.Comment + "\n" + m.gap(entry.Name, unobserved))
}
