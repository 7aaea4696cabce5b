package watch

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

// A builder is the work on one Report.
type builder struct {
	*Report
	sight      *Sight
	past, next memory
	topics     map[Name]*Topic
	endpoints  map[*inspect.Port]*Endpoint
}

func newBuilder(past *memory, sight *Sight) *builder {
	daemon := Daemon{Name: string(config.OurDaemon), Pid: pidOrNil(sight.Daemon.Pid), Running: !sight.Daemon.Stopped}
	if sight.Daemon.Stock {
		daemon.Name = string(config.StockDaemon)
	}
	daemon.UnreadablePorts = min(sight.Skipped, past.skipped)
	discovery := Discovery{sight.Discovery.Active, terminal.Text(sight.Discovery.Problem)}
	return &builder{
		Report: &Report{Time: sight.Time, Daemon: daemon, Discovery: discovery, Pools: []*Pool{}, Topics: []*Topic{}, Processes: []*Process{}},
		sight:  sight, past: *past,
		next:   memory{generation: past.generation, skipped: sight.Skipped, meters: map[uint64]*meter{}, topics: map[Name]history{}, programs: map[program]string{}},
		topics: map[Name]*Topic{}, endpoints: map[*inspect.Port]*Endpoint{},
	}
}

func pidOrNil(pid int) *int {
	if pid == 0 {
		return nil
	}
	return &pid
}

func (b *builder) addProcess(party *Party) {
	p := &Process{Name: terminal.Text(b.nameOf(party)), Pid: pidOrNil(party.Pid), Runtime: terminal.Text(party.Runtime), Nodes: []string{}}
	for _, node := range party.Nodes() {
		p.Nodes = append(p.Nodes, terminal.Text(node))
	}
	if party.Cyclone && party.Runtime != "" {
		p.ReaderLimit = &b.sight.Daemon.Limits.Notifiers
	}
	for _, end := range party.Ends {
		p.Endpoints = append(p.Endpoints, b.addEndpoint(p, end))
	}
	if party.Host == "" {
		b.Processes = append(b.Processes, p)
	}
}

func (b *builder) addEndpoint(p *Process, end *End) *Endpoint {
	t := b.topic(end.Topic.printable())
	e := &Endpoint{
		Role: end.Role.String(), Process: p.Name, Pid: p.Pid, Transport: Network, Reason: terminal.Text(end.Reason),
		Topic: t, Owner: p, End: end.Role,
	}
	if end.Role == qos.Writer {
		t.Publishers, e.Depth = append(t.Publishers, e), end.QoS.Latched()
	} else {
		t.Subscriptions, e.Depth = append(t.Subscriptions, e), end.QoS.Depth
	}
	if end.Port != nil {
		b.measure(e, end.Port)
	}
	return e
}

func (b *builder) topic(name Name) *Topic {
	t := b.topics[name]
	if t == nil {
		t = &Topic{Name: name, Builtin: name.Builtin(), MaxSize: b.past.topics[name].largest, Publishers: []*Endpoint{}, Subscriptions: []*Endpoint{}}
		b.topics[name], b.Topics = t, append(b.Topics, t)
	}
	return t
}

func (b *builder) measure(e *Endpoint, port *inspect.Port) {
	b.endpoints[port], e.Transport = e, SharedMemory
	if e.Topic.Kind == Call {
		e.Role = port.Kind.String()
	}
	m := cmp.Or(b.past.meters[port.ID], &meter{topic: e.Topic.Name})
	b.next.meters[port.ID] = m
	e.Sent, e.Lost = port.Sent, port.Lost
	counted := reading{b.Time, port.Sent, port.Lost}
	if port.Kind == inspect.Server { // a call counts once
		counted.sent = 0
	}
	rate, lossRate := m.read(counted)
	if port.Kind != inspect.Publisher {
		e.Owner.Readers++
		e.Owner.Lost += port.Lost
		_, isDDS := e.Topic.Channel()
		taken, capacity := port.Holdings.Taken, port.Options.QueueCapacity
		// A reader that lags has one free place just after each take.
		full := isDDS && max(taken, m.taken) >= capacity && min(taken, m.taken) >= max(capacity-1, 1)
		e.LossRate, e.Backlog, m.taken = lossRate, Backlog{port.Holdings.Queued, capacity, taken, full}, taken
	}
	if port.Kind != inspect.Subscriber {
		e.Owner.Writers++
	}
	if e.End == qos.Writer {
		e.Rate = rate
		e.describeSamples(port.Samples)
	}
}

var encodings = map[inspect.Encoding]string{inspect.Raw: "raw", inspect.Serialized: "serialized"}

func (e *Endpoint) describeSamples(samples *inspect.Samples) {
	if e.Rate != nil && *e.Rate == 0 {
		e.Bandwidth = new(0.0)
	}
	if samples == nil {
		return
	}
	if e.Size = &samples.Latest; e.Rate != nil {
		e.Bandwidth = new(*e.Rate * float64(samples.Latest))
	}
	t := e.Topic
	t.MaxSize = larger(t.MaxSize, &samples.Largest)
	encoding := encodings[samples.Encoding]
	if _, isDDS := t.Channel(); !isDDS {
		encoding = encodings[inspect.Raw]
	}
	switch {
	case encoding == "":
	case t.Encoding == nil:
		t.Encoding = &encoding
	case *t.Encoding != encoding:
		t.Encoding = new("mixed")
	}
}

func larger(a, b *uint32) *uint32 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

func sum(a, b *float64) *float64 {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}

func (b *builder) addPools(pools []*inspect.Pool) {
	for i, from := range pools {
		p := &Pool{Segment: terminal.Text(from.Segment), Size: from.Size, Count: from.Count, Used: from.Used, LeastFree: from.LeastFree, Holders: []*Holder{}, Unreadable: from.Unreadable}
		unowned := from.Used - min(from.Held, from.Used)
		if b.next.unowned = append(b.next.unowned, unowned); i < len(b.past.unowned) {
			p.Unowned = min(unowned, b.past.unowned[i])
		}
		for _, h := range from.Holders {
			e := b.endpoints[h.Port]
			e.Chunks += h.Chunks
			e.Owner.Chunks += h.Chunks
			e.Owner.Bytes += uint64(h.Chunks) * uint64(p.Size)
			p.Holders = append(p.Holders, &Holder{
				Topic: e.Topic.Name.Name, Kind: e.Topic.Kind, Process: e.Process, Pid: e.Pid, Role: e.Role, Chunks: h.Chunks, Alone: h.Alone,
				Loaned: h.Loaned, Latest: h.Latest, History: h.History, Queued: h.Queued, Taken: h.Taken, Endpoint: e,
			})
		}
		b.Pools = append(b.Pools, p)
	}
}

func (b *builder) finishTopics() {
	departed := map[Name]history{}
	maps.Copy(departed, b.past.topics)
	for id, m := range b.past.meters {
		if b.next.meters[id] == nil {
			h := departed[m.topic]
			departed[m.topic] = history{sent: h.sent + m.latest().sent, lost: h.lost + m.latest().lost}
		}
	}
	for name, t := range b.topics {
		h := departed[name]
		t.Sent, t.Lost = h.sent, h.lost
		t.total()
		b.next.topics[name] = history{h.sent, h.lost, t.MaxSize}
	}
}

func (t *Topic) total() {
	var reasons []string
	for _, e := range slices.Concat(t.Publishers, t.Subscriptions) {
		if t.Transport = cmp.Or(t.Transport, e.Transport); t.Transport != e.Transport {
			t.Transport = Mixed
		}
		if e.Reason != "" {
			reasons = append(reasons, e.Process+": "+e.Reason)
		}
		if e.End == qos.Writer {
			t.Sent += e.Sent
		}
		t.Lost += e.Lost
		t.Rate, t.Bandwidth, t.LossRate = sum(t.Rate, e.Rate), sum(t.Bandwidth, e.Bandwidth), sum(t.LossRate, e.LossRate)
		t.Size = larger(t.Size, e.Size)
		if e.Capacity > 0 && (t.Capacity == 0 || e.Fill() > t.Fill() || e.CacheFull) {
			t.Backlog = e.Backlog
		}
	}
	slices.Sort(reasons)
	const most = 3
	if reasons = slices.Compact(reasons); len(reasons) > most {
		reasons = append(reasons[:most], "and more")
	}
	t.Reason = strings.Join(reasons, "; ")
}

// Waiting returns the samples that count against Capacity. Cyclone DDS empties iceoryx's queue into its
// own cache at once, so the backlog of a slow ROS subscription shows as Taken.
func (b Backlog) Waiting() int { return max(b.Queued, min(b.Taken, b.Capacity)) }

// Fill returns Waiting as a share of Capacity.
func (b Backlog) Fill() float64 { return float64(b.Waiting()) / float64(max(b.Capacity, 1)) }
