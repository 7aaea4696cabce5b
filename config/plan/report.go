package plan

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/terminal"
)

// shownSavings is how many savings the reports suggest.
const shownSavings = 3

// WriteText prints the arithmetic for people, with the topics that take the most memory first. If
// mostTopics is positive, the topics past it are only counted.
func (p *Plan) WriteText(w io.Writer, mostTopics int) error {
	r := report{Plan: p, out: bufio.NewWriter(w), colour: terminal.ColourFor(w)}
	topics := slices.Clone(p.Topics)
	slices.SortStableFunc(topics, func(a, b Topic) int { return cmp.Compare(b.Bytes, a.Bytes) })
	if mostTopics > 0 {
		topics = topics[:min(mostTopics, len(topics))]
	}
	r.topics(topics)
	for index := range p.System.Segments {
		r.pools(index)
	}
	r.notes(topics)
	r.totals()
	return r.out.Flush()
}

type report struct {
	*Plan
	out    *bufio.Writer
	colour terminal.Colour
}

func (r *report) line(format string, args ...any) {
	fmt.Fprintln(r.out, terminal.Text(fmt.Sprintf(format, args...)))
}

func (r *report) topics(shown []Topic) {
	if len(shown) == 0 {
		return
	}
	t := table{left: map[int]bool{0: true, 9: true}}
	t.add("TOPIC", "MAX SIZE", "PUB", "SUB", "TOOLS", "WORST", "TYPICAL", "POOLS", "MEMORY", "SHARE")
	total := r.poolBytes()
	for _, topic := range shown {
		size := "unknown"
		if topic.Size.Known {
			size = config.FormatSize(topic.Size.Max)
		}
		if topic.Pools == 0 {
			t.add(topic.Name, size, "-", "-", "-", "-", "-", "-", "-", whyNoChunks(topic.Topic))
		} else {
			t.add(topic.Name, size, topic.Writers, topic.Readers, topic.Tools, topic.Worst(), topic.Typical, topic.Pools, config.FormatSize(topic.Bytes), bar(topic.Bytes, total))
		}
	}
	t.write(r.out, r.colour)
	if rest := len(r.Topics) - len(shown); rest > 0 {
		r.line("and %d smaller topics, which --all shows", rest)
	}
	r.line("")
}

func whyNoChunks(topic *config.Topic) string {
	profile := topic.QoS
	switch {
	case len(topic.Publishers) > 0:
		profile = topic.Publishers[0].QoS
	case topic.OtherPublishers == 0:
		return "no publisher"
	}
	if obstacles := profile.Obstacles(qos.Writer); len(obstacles) > 0 {
		return "network: " + obstacles[0].Reason
	}
	return "network: its publisher has shm off"
}

func (r *report) pools(segment int) {
	if s := r.System.Segments[segment]; s.Name != "" || s.Reader != "" || len(r.System.Segments) > 1 {
		const own = "the daemon's group"
		r.line("Segment %s, written by %s and read by %s", cmp.Or(s.Name, fmt.Sprint(segment+1)), cmp.Or(s.Writer, own), cmp.Or(s.Reader, own))
	}
	t := table{left: map[int]bool{5: true, 6: true}}
	t.add("POOL SIZE", "COUNT", "DECLARED", "TYPICAL", "MEMORY", "SHARE", "USED BY")
	total := r.poolBytes()
	for _, pool := range r.Pools {
		if pool.Segment == segment {
			t.add(pool.Size, pool.Count, pool.Needed, pool.Typical, config.FormatSize(pool.Bytes()), bar(pool.Bytes(), total), pool.users(2))
		}
	}
	t.write(r.out, r.colour)
	r.line("")
}

// notes states what the counts rest on besides the manifest.
func (r *report) notes(shown []Topic) {
	var notes []string
	if slices.ContainsFunc(r.Pools, func(pool Pool) bool { return pool.Builtin }) {
		nodes := countNodes(r.System)
		var parts []string
		for _, allowance := range r.System.Plan.Builtin {
			parts = append(parts, fmt.Sprintf("%d up to %s", allowanceChunks(allowance, nodes), config.FormatSize(allowance.MaxSize)))
		}
		notes = append(notes, fmt.Sprintf("Chunks for built-in and unlisted traffic (nodes = %d): %s.", nodes, strings.Join(parts, ", ")))
	}
	var assumed []string
	for _, topic := range shown {
		for _, bound := range topic.Size.Assumed {
			if text := fmt.Sprintf("%s = %d", bound.Path, bound.Elements); !slices.Contains(assumed, text) {
				assumed = append(assumed, text)
			}
		}
	}
	if len(assumed) > 0 {
		const most = 8
		if len(assumed) > most {
			assumed = append(assumed[:most], "and more, which --format json lists")
		}
		notes = append(notes, "Assumed bounds: "+strings.Join(assumed, ", ")+".")
	}
	for _, note := range notes {
		r.line("%s", note)
	}
	if len(notes) > 0 {
		r.line("")
	}
}

func (r *report) totals() {
	daemon, other := config.OurDaemon, config.StockDaemon
	if r.System.Daemon == other {
		daemon, other = other, daemon
	}
	total := r.colour.Paint(terminal.Bold, config.FormatSize(r.Bytes(daemon)))
	fmt.Fprintf(r.out, "/dev/shm  %s under %s (%s under %s)\n", total, daemon, config.FormatSize(r.Bytes(other)), other)
	r.line("Docker    --shm-size=%s", r.DockerFlag())
	for i, saving := range r.Savings(shownSavings) {
		if i == 0 {
			r.line("")
			r.line("To save memory:")
		}
		place := ""
		if saving.File != "" {
			place = " (" + saving.Location() + ")"
		}
		r.line("%11s  %s%s", config.FormatSize(saving.Bytes), saving.Change, place)
	}
}

// DockerFlag returns the value of Docker's --shm-size for the plan, under the system's daemon.
func (p *Plan) DockerFlag() string { return fmt.Sprintf("%dm", DockerSize(p.Bytes(p.System.Daemon))) }

func (p *Plan) poolBytes() (total uint64) {
	for _, pool := range p.Pools {
		total += pool.Bytes()
	}
	return total
}
