package inspect

import (
	"cmp"
	"slices"

	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
)

// A scan is the work on one Snapshot. Everything it reads can change at any time, so it follows an offset
// only into a table or pool that is known to have memory.
type scan struct {
	*view
	found []*foundPort
	// byQueue has ports by the offset that senders list them under, byPlace by their own.
	byQueue, byPlace map[uint64]*foundPort
	holdings         []holding
	skipped          int
	departed         []*Port
	// processList is iox-roudi's publisher of its processes.
	processList *knownPort
}

type foundPort struct {
	Port
	known *knownPort
	// owner is a row of our daemon's processes.
	owner uint32
}

// A holding is one reference from a port to a chunk.
type holding struct {
	pool  *pool.Pool
	chunk uint32
	port  *Port
	role  port.Role
}

func newScan(v *view) *scan {
	return &scan{view: v, byQueue: map[uint64]*foundPort{}, byPlace: map[uint64]*foundPort{}}
}

func (s *scan) readPorts() {
	known := make(map[uint64]*knownPort, len(s.known))
	for _, kind := range []port.Kind{Publisher, Subscriber, Client, Server} {
		s.places(kind, func(at uint64, entry *catalog.Entry) {
			k := s.portAt(kind, at)
			if k == nil {
				s.skipped++
				return
			}
			known[at] = k
			if k.spec.Runtime != shm.DaemonName {
				s.readPort(at, k, entry)
			} else if k.spec.Service.Topic == processListTopic && k.Sender != nil {
				s.processList = k
			}
		})
	}
	for at, k := range s.known {
		if now := known[at]; (now == nil || now.id != k.id) && k.Sender != nil && k.spec.Runtime != shm.DaemonName {
			s.departed = append(s.departed, &Port{Kind: k.Kind, ID: k.id, Service: Service(k.spec.Service.Topic)})
		}
	}
	s.known = known
}

func (s *scan) readPort(at uint64, k *knownPort, entry *catalog.Entry) {
	spec := &k.spec
	p := &foundPort{known: k, Port: Port{
		Kind: k.Kind, ID: k.id, Service: Service(spec.Service.Topic), Node: spec.Node, Active: k.Wanted.Get(),
		Options: Options{int(spec.History), int(spec.Capacity), spec.BlockingQueue, spec.Patient, spec.NeedsHistory},
	}}
	if entry != nil {
		p.owner = entry.Owner
	}
	before := len(s.holdings)
	k.Refs(func(ref pool.Ref, role port.Role) { s.hold(&p.Port, ref, role) })
	if k.Sender != nil {
		p.Sent = k.Sender.Sent()
	}
	if r := k.Receiver; r != nil {
		k.lost = max(k.lost, r.Queue.Evicted(spec.Capacity))
		p.Lost, p.Watcher = k.lost, r.Watcher()
	}
	if k.ID() != k.id { // its place went to another port meanwhile
		s.holdings = s.holdings[:before]
		return
	}
	s.found, s.byPlace[at] = append(s.found, p), p
	if k.Receiver != nil {
		s.byQueue[k.Receiver.At] = p
	}
}

// readGates counts what our daemon holds back for a reader as queued for that reader.
func (s *scan) readGates() {
	if s.ours == nil {
		return
	}
	s.places(catalog.Gates, func(at uint64, entry *catalog.Entry) {
		reader := s.byPlace[s.ours.Tables[Subscriber].Body(entry.Subscriber)]
		gate := port.OpenReceiver(s.space, at, &s.space.Layout.Subscriber.Receiver)
		if reader == nil || gate == nil {
			return
		}
		s.byQueue[at] = reader
		for ref := range gate.Queue.Values {
			s.hold(&reader.Port, ref, port.Queued)
		}
	})
}

func (s *scan) link() {
	for _, p := range s.found {
		if p.known.Sender == nil {
			continue
		}
		for _, at := range p.known.Sender.Linked() {
			if to := s.byQueue[at]; to != nil && to.Service == p.Service {
				p.Links = append(p.Links, &to.Port)
			}
		}
	}
}

func (s *scan) hold(p *Port, ref pool.Ref, role port.Role) {
	if in, chunk := s.locate(ref); in != nil {
		s.holdings = append(s.holdings, holding{in, chunk, p, role})
		p.Holdings.add(role)
	}
}

// locate returns nil for a chunk outside the payload segments, such as the daemon's own.
func (s *scan) locate(ref pool.Ref) (*pool.Pool, uint32) {
	for _, segment := range s.space.Segments {
		if _, ok := segment.Records.Index(pool.RecordPointer(ref)); !ok {
			continue
		}
		record := s.space.Record(ref)
		if record == nil {
			break
		}
		for _, p := range segment.Pools {
			if chunk, ok := p.Index(record.Header); ok {
				return p, chunk
			}
		}
	}
	return nil, 0
}

func (h *Holdings) add(role port.Role) {
	*[...]*int{port.Loaned: &h.Loaned, port.Latest: &h.Latest, port.InHistory: &h.History, port.Queued: &h.Queued, port.Taken: &h.Taken}[role]++
}

func (s *scan) ports() []*Port {
	ports := make([]*Port, len(s.found))
	for i, p := range s.found {
		ports[i] = &p.Port
	}
	return ports
}

func (s *scan) tally() []*Pool {
	byPool := map[*pool.Pool][]holding{}
	for _, h := range s.holdings {
		byPool[h.pool] = append(byPool[h.pool], h)
	}
	var pools []*Pool
	for _, segment := range s.space.Segments {
		for _, p := range segment.Pools {
			tallied := &Pool{Segment: segment.Name, Size: payloadRoom(p), Count: p.Count, Unreadable: segment.File == nil}
			tallied.Used, tallied.LeastFree = p.Usage()
			tallied.addHolders(byPool[p])
			pools = append(pools, tallied)
		}
	}
	return pools
}

func (p *Pool) addHolders(holdings []holding) {
	slices.SortFunc(holdings, func(a, b holding) int {
		return cmp.Or(cmp.Compare(a.chunk, b.chunk), cmp.Compare(a.port.ID, b.port.ID))
	})
	holders := map[*Port]*Holder{}
	var sole *Holder // of the chunk at hand, so far
	for i, h := range holdings {
		holder := holders[h.port]
		if holder == nil {
			holder = &Holder{Port: h.port}
			holders[h.port], p.Holders = holder, append(p.Holders, holder)
		}
		holder.add(h.role)
		switch {
		case i == 0 || h.chunk != holdings[i-1].chunk:
			p.Held++
			holder.Chunks++
			holder.Alone++
			sole = holder
		case h.port != holdings[i-1].port:
			holder.Chunks++
			if sole != nil {
				sole.Alone--
				sole = nil
			}
		}
	}
	slices.SortFunc(p.Holders, func(a, b *Holder) int {
		return cmp.Or(b.Chunks-a.Chunks, b.Alone-a.Alone, cmp.Compare(a.Port.ID, b.Port.ID))
	})
}

func (s *scan) header(p *pool.Pool, chunk uint32) (*layout.ChunkHeader, layout.Pointer) {
	at := layout.Pointer{Segment: p.Memory.Segment, Offset: p.Offset(chunk)}
	return s.space.Header(at), at
}
