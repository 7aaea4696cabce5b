// Package top shows the reports of package watch: as a terminal view, as text, or as Prometheus metrics.
package top

import (
	"slices"
	"strconv"
	"strings"

	"github.com/shmctl/shmctl/internal/watch"
)

// A Selection says which rows are shown, and in what order.
type Selection struct {
	// Filter keeps what has this text in its name, type or node, or this pid, with the topics of such a
	// process and the processes of such a topic. Letter case does not matter.
	Filter string
	// All shows the topics that ROS makes for every node. Without it they show only if they match Filter
	// by name or are losing samples.
	All   bool
	Order Order
}

// Apply returns a report with the selected rows. Every pool stays, with the selected holders.
func (s Selection) Apply(r *watch.Report) *watch.Report {
	m := newMatcher(s, r)
	selected := *r
	selected.Topics = sortBy(keep(r.Topics, m.topic), topicColumns(), s.Order)
	selected.Processes = sortBy(keep(r.Processes, m.process), processColumns(), s.Order)
	selected.Pools = make([]*watch.Pool, len(r.Pools))
	for i, pool := range r.Pools {
		selected.Pools[i] = new(*pool)
		selected.Pools[i].Holders = keep(pool.Holders, func(h *watch.Holder) bool { return m.matches(h.Endpoint) })
	}
	selected.Pools = sortBy(selected.Pools, poolColumns(false), s.Order)
	return &selected
}

func keep[T any](items []T, wanted func(T) bool) []T {
	kept := []T{}
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// A matcher knows the topics and processes that match a filter by themselves.
type matcher struct {
	Selection
	topics    map[*watch.Topic]bool
	processes map[*watch.Process]bool
}

func newMatcher(s Selection, r *watch.Report) *matcher {
	m := &matcher{s, map[*watch.Topic]bool{}, map[*watch.Process]bool{}}
	if m.Filter = strings.ToLower(strings.TrimSpace(s.Filter)); m.Filter == "" {
		return m
	}
	has := func(text string) bool { return strings.Contains(strings.ToLower(text), m.Filter) }
	for _, t := range r.Topics {
		// A node's own services carry its name, and asking for the node is not asking for them.
		name := t.Name.Name
		if t.Builtin && !s.All {
			name = name[max(strings.LastIndexByte(name, '/'), 0):]
		}
		m.topics[t] = has(name) || has(t.Type) || has(shortType(t.Type))
	}
	for _, p := range r.Processes {
		m.processes[p] = has(p.Name) || slices.ContainsFunc(p.Nodes, has) || p.Pid != nil && strconv.Itoa(*p.Pid) == m.Filter
	}
	return m
}

func (m *matcher) matches(e *watch.Endpoint) bool {
	return m.Filter == "" || m.topics[e.Topic] || m.processes[e.Owner]
}

func (m *matcher) endpoint(e *watch.Endpoint) bool {
	t := e.Topic
	return m.matches(e) && (m.All || !t.Builtin || m.topics[t] || t.Losing())
}

func (m *matcher) topic(t *watch.Topic) bool {
	return slices.ContainsFunc(t.Publishers, m.endpoint) || slices.ContainsFunc(t.Subscriptions, m.endpoint)
}

func (m *matcher) process(p *watch.Process) bool {
	return m.Filter == "" || m.processes[p] || slices.ContainsFunc(p.Endpoints, m.endpoint)
}
