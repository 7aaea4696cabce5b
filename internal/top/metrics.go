package top

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/shmctl/shmctl/internal/watch"
)

// The text format is written here, since Prometheus's client library would add milliseconds to the start
// of every shmctl command. The tests read it back with Prometheus's own parser and linter.

// A family is one metric. Series with equal labels are added up, as a scrape may hold each only once.
type family struct {
	name, help string
	series     []string
	values     map[string]float64
}

type exposition struct{ families []*family }

func (e *exposition) family(name, help string) *family {
	f := &family{name: "shmctl_" + name, help: help, values: map[string]float64{}}
	e.families = append(e.families, f)
	return f
}

func (f *family) add(labels string, value float64) {
	if _, known := f.values[labels]; !known {
		f.series = append(f.series, labels)
	}
	f.values[labels] += value
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// labels takes names and values in turn.
func labels(pairs ...string) string {
	var parts []string
	for i := 0; i < len(pairs); i += 2 {
		parts = append(parts, pairs[i]+`="`+labelEscapes.Replace(pairs[i+1])+`"`)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func (e *exposition) write(w io.Writer) error {
	out := bufio.NewWriter(w)
	for _, f := range e.families {
		kind := "gauge"
		if strings.HasSuffix(f.name, "_total") {
			kind = "counter"
		}
		if len(f.series) > 0 {
			fmt.Fprintf(out, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", f.name, f.help, kind)
		}
		for _, series := range f.series {
			fmt.Fprintf(out, "%s%s %s\n", f.name, series, strconv.FormatFloat(f.values[series], 'f', -1, 64))
		}
	}
	return out.Flush()
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// writeMetrics takes nil for a system that cannot be read.
func writeMetrics(w io.Writer, r *watch.Report) error {
	var e exposition
	e.family("up", "Whether RouDi runs and its segments can be read.").add("", oneIf(r != nil && r.Daemon.Running))
	if r != nil {
		e.family("daemon_info", "Which RouDi is watched.").add(labels("daemon", r.Daemon.Name), 1)
		e.family("daemon_restarts_total", "Times that a new RouDi took over.").add("", float64(r.Daemon.Restarts))
		e.pools(r.Pools)
		e.topics(r.Topics)
		e.processes(r.Processes)
	}
	return e.write(w)
}

func (e *exposition) pools(pools []*watch.Pool) {
	chunks := e.family("pool_chunks", "Chunks in the pool.")
	used := e.family("pool_used_chunks", "Chunks in use.")
	leastFree := e.family("pool_least_free_chunks", "The fewest chunks that were ever free.")
	held := e.family("pool_held_chunks", "Chunks that a process holds for a topic. A chunk can have several holders.")
	for _, p := range pools {
		size := strconv.FormatUint(uint64(p.Size), 10)
		pool := labels("segment", p.Segment, "size", size)
		chunks.add(pool, float64(p.Count))
		used.add(pool, float64(p.Used))
		leastFree.add(pool, float64(p.LeastFree))
		for _, h := range p.Holders {
			held.add(labels("segment", p.Segment, "size", size, "topic", h.Topic, "kind", string(h.Kind), "process", h.Process, "role", h.Role), float64(h.Chunks))
		}
	}
}

func (e *exposition) topics(topics []*watch.Topic) {
	sent := e.family("topic_sent_samples_total", "Samples sent through shared memory.")
	lost := e.family("topic_lost_samples_total", "Samples pushed out of a full iceoryx queue.")
	size := e.family("topic_sample_size_bytes", "Size of the latest sample.")
	fill := e.family("topic_queue_fill_ratio", "How full the fullest subscription is.")
	endpoints := e.family("topic_endpoints", "Endpoints of the topic, by role and transport.")
	for _, t := range topics {
		names := []string{"topic", t.Name.Name, "kind", string(t.Kind), "type", t.Type}
		topic := labels(names...)
		if t.Transport != watch.Network {
			sent.add(topic, float64(t.Sent))
			lost.add(topic, float64(t.Lost))
		}
		if t.Size != nil {
			size.add(topic, float64(*t.Size))
		}
		if t.Capacity > 0 {
			fill.add(topic, t.Fill())
		}
		for _, list := range [][]*watch.Endpoint{t.Publishers, t.Subscriptions} {
			for _, end := range list {
				endpoints.add(labels(append(names, "role", end.Role, "transport", string(end.Transport))...), 1)
			}
		}
	}
}

func (e *exposition) processes(processes []*watch.Process) {
	readers := e.family("process_readers", "Ports that the process receives on.")
	limit := e.family("process_reader_limit", "The most readers that the process can have.")
	writers := e.family("process_writers", "Ports that the process sends on.")
	held := e.family("process_held_bytes", "Size of the chunks that the process holds.")
	for _, p := range processes {
		process := labels("process", p.Name, "pid", pid(p.Pid).text)
		readers.add(process, float64(p.Readers))
		writers.add(process, float64(p.Writers))
		held.add(process, float64(p.Bytes))
		if p.ReaderLimit != nil {
			limit.add(process, float64(*p.ReaderLimit))
		}
	}
}
