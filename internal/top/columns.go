package top

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/internal/watch"
)

// SortKeys are the values of [Order.Key].
func SortKeys() []string {
	keys := slices.Concat(sortKeys(topicColumns()), sortKeys(poolColumns(false)), sortKeys(processColumns()))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func sortKeys[T any](columns []column[T]) (keys []string) {
	for _, c := range columns {
		if c.sortKey != "" {
			keys = append(keys, c.sortKey)
		}
	}
	return keys
}

func poolColumns(severalSegments bool) []column[*watch.Pool] {
	type P = *watch.Pool
	share := func(p P, chunks uint32) float64 { return float64(chunks) / float64(p.Count) }
	return []column[P]{
		{heading{title: "POOL", sortKey: "size", numeric: true}, func(p P) cell { return byteCount(p.Size) }},
		{heading{title: "SEGMENT", shortest: 8, spare: 1}, func(p P) cell {
			if !severalSegments {
				return cell{}
			}
			return text(p.Segment)
		}},
		{heading{title: "FILL", sortKey: "fill", shortest: 12}, func(p P) cell { return gaugeCell(share(p, p.Used), share(p, p.Count-p.LeastFree)) }},
		{heading{title: "USED", sortKey: "chunks", numeric: true, width: 9}, func(p P) cell {
			c := outOf(int(p.Used), int(p.Count))
			c.order = float64(p.Used)
			return c
		}},
		{heading{title: "MIN FREE", numeric: true}, func(p P) cell { return count(p.LeastFree).in(toneOf(share(p, p.Count-p.LeastFree))) }},
		{heading{title: "MOST HELD BY", shortest: 16, spare: 2}, mostHeldBy},
	}
}

func mostHeldBy(p *watch.Pool) cell {
	switch {
	case p.Unowned > 1 && (len(p.Holders) == 0 || int(p.Unowned) > p.Holders[0].Chunks):
		return text(fmt.Sprintf("%d by no port (leaked)", p.Unowned)).in(warning)
	case len(p.Holders) == 0:
		return unknown
	}
	h := p.Holders[0]
	return text(fmt.Sprintf("%d %s %s", h.Chunks, h.Process, h.Endpoint.Topic.Label()))
}

func holderColumns() []column[*watch.Holder] {
	type H = *watch.Holder
	return []column[H]{
		{heading{title: "CHUNKS", sortKey: "chunks", numeric: true}, func(h H) cell { return count(h.Chunks) }},
		{heading{title: "ALONE", numeric: true, spare: 1}, func(h H) cell { return count(h.Alone) }},
		{heading{title: "TOPIC", sortKey: "name", shortest: 16, keepsEnd: true}, func(h H) cell { return text(h.Endpoint.Topic.Label()) }},
		{heading{title: "PROCESS", sortKey: "process", shortest: 12, keepsEnd: true}, func(h H) cell { return text(h.Process) }},
		{heading{title: "PID", numeric: true}, func(h H) cell { return pid(h.Pid) }},
		{heading{title: "ROLE", spare: 2}, func(h H) cell { return text(h.Role) }},
		{heading{title: "HELD AS", shortest: 18}, heldAs},
	}
}

func heldAs(h *watch.Holder) cell {
	var ways []string
	names := []string{"queued", "taken", "loaned", "history", "latest"}
	for i, n := range []int{h.Queued, h.Taken, h.Loaned, h.History, h.Latest} {
		if n > 0 {
			ways = append(ways, fmt.Sprint(n, " ", names[i]))
		}
	}
	return text(strings.Join(ways, ", "))
}

func topicColumns() []column[*watch.Topic] {
	type T = *watch.Topic
	return []column[T]{
		{heading{title: "TOPIC", sortKey: "name", shortest: 20, keepsEnd: true}, func(t T) cell { return text(t.Label()) }},
		{heading{title: "TYPE", sortKey: "type", shortest: 14, spare: 3, keepsEnd: true}, func(t T) cell { return note(shortType(t.Type)) }},
		{heading{title: "VIA", sortKey: "via"}, via},
		{heading{title: "HZ", sortKey: "rate", numeric: true, width: 5}, func(t T) cell { return rate(t.Rate) }},
		{heading{title: "BANDWIDTH", sortKey: "bandwidth", numeric: true, width: 10}, func(t T) cell { return bandwidth(t.Bandwidth) }},
		{heading{title: "SIZE", sortKey: "size", numeric: true, width: 7, spare: 2}, func(t T) cell { return size(t.Size) }},
		{heading{title: "QUEUE", sortKey: "queue", numeric: true, spare: 1}, func(t T) cell { return backlog(t.Backlog) }},
		{heading{title: "LOST", sortKey: "lost", numeric: true}, func(t T) cell { return losses(t.Traffic, t.Backlog) }},
		{heading{title: "PUB", numeric: true, spare: 4}, func(t T) cell { return count(len(t.Publishers)) }},
		{heading{title: "SUB", numeric: true, spare: 4}, func(t T) cell { return count(len(t.Subscriptions)) }},
		{heading{title: "ON THE NETWORK BECAUSE", shortest: 24, spare: 5}, func(t T) cell { return text(t.Reason).in(warning) }},
	}
}

// shortType drops the part that is the same for every message.
func shortType(name string) string { return strings.Replace(name, "/msg/", "/", 1) }

// via says how a topic travels, and in which form if that is shared memory.
func via(t *watch.Topic) cell {
	switch {
	case t.Transport == watch.Network:
		return text("network").in(warning)
	case t.Transport == watch.Mixed:
		return text("shm+net").in(warning)
	case t.Encoding == nil:
		return note("shm")
	case *t.Encoding == "raw":
		return text("shm raw").in(good)
	case *t.Encoding == "serialized":
		return text("shm ser")
	}
	return text("shm mix")
}

func processColumns() []column[*watch.Process] {
	type P = *watch.Process
	return []column[P]{
		{heading{title: "PROCESS", sortKey: "name", shortest: 20, keepsEnd: true}, func(p P) cell { return text(p.Name) }},
		{heading{title: "PID", sortKey: "pid", numeric: true}, func(p P) cell { return pid(p.Pid) }},
		{heading{title: "READERS", sortKey: "readers", numeric: true}, readers},
		{heading{title: "WRITERS", sortKey: "writers", numeric: true, spare: 1}, func(p P) cell { return count(p.Writers) }},
		{heading{title: "CHUNKS", sortKey: "chunks", numeric: true}, func(p P) cell { return count(p.Chunks) }},
		{heading{title: "HOLDS", sortKey: "size", numeric: true, width: 9, spare: 2}, func(p P) cell { return byteCount(p.Bytes) }},
		{heading{title: "LOST", sortKey: "lost", numeric: true}, processLosses},
		{heading{title: "NODES", shortest: 10, spare: 3}, func(p P) cell { return note(strings.Join(p.Nodes, " ")) }},
	}
}

func processLosses(p *watch.Process) cell {
	traffic, backlog := watch.Traffic{Lost: p.Lost}, watch.Backlog{Capacity: p.Readers}
	for _, e := range p.Endpoints {
		backlog.CacheFull = backlog.CacheFull || e.CacheFull
		if e.Losing() {
			traffic.LossRate = e.LossRate
		}
	}
	return losses(traffic, backlog)
}

func readers(p *watch.Process) cell {
	switch {
	case p.Runtime == "":
		return cell{text: "shm off", order: -1, tone: warning}
	case p.ReaderLimit == nil:
		return count(p.Readers)
	}
	c := outOf(p.Readers, *p.ReaderLimit)
	c.order = float64(p.Readers)
	return c
}

// endpointColumns name the topic for the endpoints of one process, and the process for those of one topic.
func endpointColumns(ofProcess bool) []column[*watch.Endpoint] {
	type E = *watch.Endpoint
	who := []column[E]{
		{heading{title: "PROCESS", sortKey: "name", shortest: 14, keepsEnd: true}, func(e E) cell { return text(e.Process) }},
		{heading{title: "PID", numeric: true, spare: 2}, func(e E) cell { return pid(e.Pid) }},
	}
	if ofProcess {
		who = []column[E]{{heading{title: "TOPIC", sortKey: "name", shortest: 20, keepsEnd: true}, func(e E) cell { return text(e.Topic.Label()) }}}
	}
	return append(who, []column[E]{
		{heading{title: "ROLE", sortKey: "role"}, func(e E) cell { return text(e.Role) }},
		{heading{title: "HZ", sortKey: "rate", numeric: true, width: 5, spare: 3}, func(e E) cell { return rate(e.Rate) }},
		{heading{title: "SIZE", sortKey: "size", numeric: true, spare: 5}, func(e E) cell { return size(e.Size) }},
		{heading{title: "DEPTH", numeric: true, spare: 6}, func(e E) cell { return countIfAny(e.Depth) }},
		{heading{title: "QUEUE", sortKey: "queue", numeric: true, spare: 1}, func(e E) cell { return backlog(e.Backlog) }},
		{heading{title: "LOST", sortKey: "lost", numeric: true, spare: 1}, func(e E) cell { return losses(e.Traffic, e.Backlog) }},
		{heading{title: "CHUNKS", sortKey: "chunks", numeric: true, spare: 4}, func(e E) cell { return count(e.Chunks) }},
		{heading{title: "VIA", shortest: 36}, func(e E) cell {
			if e.Transport == watch.Network {
				return text("network: " + e.Reason).in(warning)
			}
			return note("shm")
		}},
	}...)
}
