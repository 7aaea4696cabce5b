package roudi

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// reports are the daemon's own topics: the service registry and iceoryx's introspection. One is written
// only while it has a subscriber, so an unwatched daemon spends nothing on them.
type reports struct {
	registry      *report
	listings      []*port.Listing
	registryStale bool
	introspection []*report
}

type report struct {
	*endpoint
	writer *port.Writer
	size   uint64
	fill   func(shm.Region)
	due    time.Time
}

// ownPools hold the samples, which get memory only when they are written.
func ownPools(l *layout.Layout) []Pool {
	const chunksEach = 10 // as stock has
	in, tables := &l.Introspection, catalog.Lay(l).Tables
	small := max(in.Pools.Size, in.Throughput.Size, in.Queues.Size)
	fullRegistry := port.RegistrySize(l, int(tables[port.Publisher].Capacity+tables[port.Server].Capacity))
	counts := map[uint64]uint32{}
	for _, size := range []uint64{small, small, in.Registry.Size, in.Ports.Size, max(in.Processes.Size, fullRegistry)} {
		counts[size] += chunksEach
	}
	var pools []Pool
	for _, size := range slices.Sorted(maps.Keys(counts)) {
		pools = append(pools, Pool{uint32(size), counts[size]})
	}
	return pools
}

func (s *server) startReports() (err error) {
	if s.reports.registry, err = s.newReport(port.RegistryTopic, "Service Registry"); err != nil {
		return err
	}
	in := &s.memory.Layout.Introspection
	for _, kind := range []struct {
		event string
		size  uint64
		fill  func(shm.Region)
	}{
		{"MemPool", in.Pools.Size, s.describePools},
		{"Process", in.Processes.Size, s.describeProcesses},
		{"Port", in.Ports.Size, s.describePorts},
		{"PortThroughput", in.Throughput.Size, func(r shm.Region) { *r.Word(in.Throughput.List.Count) = 0 }}, // stock's is empty too
		{"SubscriberPortsData", in.Queues.Size, s.describeQueues},
	} {
		r, err := s.newReport(port.Topic{Name: "Introspection", Instance: "RouDi_ID", Event: kind.event}, "introspection")
		if err != nil {
			return err
		}
		r.size, r.fill = kind.size, kind.fill
		s.reports.introspection = append(s.reports.introspection, r)
	}
	return nil
}

func (s *server) newReport(name port.Topic, node string) (r *report, err error) {
	r = &report{}
	if t := s.topics[name]; t != nil && len(t.ports[port.Publisher]) > 0 { // adopted
		r.endpoint = t.ports[port.Publisher][0]
	} else {
		spec := port.Spec{Kind: port.Publisher, Runtime: shm.DaemonName, Node: node, Service: port.Service{Topic: name}, History: 1, Active: true}
		if r.endpoint, err = s.newEndpoint(&spec, nil, s.memory.own.At); err != nil {
			return nil, err
		}
	}
	r.writer = port.NewWriter(r.Port, s.memory.own, pool.Shape{Alignment: limits.ChunkAlignment}, self)
	return r, nil
}

func (r *report) watched() bool {
	return slices.ContainsFunc(r.topic.ports[port.Subscriber], func(e *endpoint) bool { return e.active })
}

// report publishes what is due. It runs before new subscribers are linked, so their history is current.
func (s *server) report() {
	const period = time.Second
	if r := s.reports.registry; r != nil && s.reports.registryStale && r.watched() {
		listings := s.reports.listings
		s.reports.registryStale = !s.publish(r, port.RegistrySize(s.memory.Layout, len(listings)), func(sample shm.Region) {
			port.WriteRegistry(sample, s.memory.Layout, listings)
		})
	}
	for _, r := range s.reports.introspection {
		if !s.now.Before(r.due) && r.watched() {
			r.due = s.now.Add(period)
			s.publish(r, r.size, r.fill)
		}
	}
}

func (s *server) publish(r *report, size uint64, fill func(shm.Region)) bool {
	ticket, chunk, err := r.writer.Loan(size)
	if err != nil {
		s.grumble.Warn().Stringer("service", r.spec.Service.Topic).Err(err).Msg("cannot publish")
		return false
	}
	if err = s.memory.Management.Commit(s.memory.Management.OffsetOf(chunk.Payload()), size); err == nil {
		fill(chunk.Payload())
		err = r.writer.Send(ticket, port.ToAll)
	}
	if err != nil {
		s.grumble.Warn().Stringer("service", r.spec.Service.Topic).Err(cmp.Or(r.writer.Discard(ticket), err)).Msg("cannot publish")
	}
	return err == nil
}

// inOrder returns the live ports of a kind, oldest first.
func (s *server) inOrder(kinds ...port.Kind) []*endpoint {
	var ports []*endpoint
	for e := range s.endpoints {
		if !e.doomed && slices.Contains(kinds, e.Kind) {
			ports = append(ports, e)
		}
	}
	slices.SortFunc(ports, func(a, b *endpoint) int { return cmp.Compare(a.id, b.id) })
	return ports
}

// list counts a publisher or server that has just begun or ceased to offer.
func (r *reports) list(e *endpoint) {
	r.registryStale = true
	t := e.topic
	if t.listing == nil {
		t.listing = &port.Listing{Service: e.spec.Service}
		r.listings = append(r.listings, t.listing)
	}
	count := &t.listing.Publishers
	if e.Kind == port.Server {
		count = &t.listing.Servers
	}
	if e.active {
		*count++
	} else if *count--; t.listing.Publishers+t.listing.Servers == 0 {
		i := slices.Index(r.listings, t.listing)
		r.listings, t.listing = slices.Delete(r.listings, i, i+1), nil
	}
}
