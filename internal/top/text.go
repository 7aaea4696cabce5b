package top

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/internal/watch"
)

// holdersShown is how many holders of each pool the text names, unless all are asked for.
const holdersShown = 5

// WriteText writes the selected part of a report as tables. Only a terminal has them cut to its width.
func WriteText(w io.Writer, whole *watch.Report, s Selection) error {
	r := s.Apply(whole)
	p := printer{Writer: bufio.NewWriter(w), width: widthOf(w), colour: palette(terminal.ColourFor(w))}
	fmt.Fprintln(p, summary(whole))
	p.table(newTable(r.Pools, poolColumns(severalSegments(r.Pools)), s.Order))
	p.holders(r.Pools, s.All)
	p.table(newTable(r.Topics, topicColumns(), s.Order))
	if hidden := len(whole.Topics) - len(r.Topics); hidden > 0 && s.Filter == "" {
		p.note("and %s that ROS makes for its nodes; --all shows them", plural(hidden, "topic", "topics"))
	}
	if blind := blindSpot(r); blind != "" {
		p.note("%s", blind)
	}
	p.table(newTable(r.Processes, processColumns(), s.Order))
	return p.Flush()
}

func widthOf(w io.Writer) int {
	if file, ok := w.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return unlimited
}

type printer struct {
	*bufio.Writer
	width  int
	colour palette
}

func (p printer) table(t *table) {
	if len(t.rows) == 0 {
		return
	}
	widths := t.fit(p.width)
	fmt.Fprintf(p, "\n%s\n", p.colour.paint(strong, t.header(widths)))
	for _, row := range t.rows {
		fmt.Fprintln(p, t.line(row, widths, p.colour))
	}
}

func (p printer) note(format string, args ...any) {
	fmt.Fprintln(p, p.colour.paint(quiet, fmt.Sprintf(format, args...)))
}

func (p printer) holders(pools []*watch.Pool, all bool) {
	var holders []*watch.Holder
	poolOf, omitted := map[*watch.Holder]*watch.Pool{}, 0
	for _, pool := range pools {
		for i, h := range pool.Holders {
			if i < holdersShown || all {
				holders, poolOf[h] = append(holders, h), pool
			} else {
				omitted++
			}
		}
	}
	first := column[*watch.Holder]{heading{title: "POOL", numeric: true}, func(h *watch.Holder) cell { return byteCount(poolOf[h].Size) }}
	p.table(newTable(holders, slices.Insert(holderColumns(), 0, first), Order{}))
	if omitted > 0 {
		p.note("and %s; --all shows them", plural(omitted, "smaller holder", "smaller holders"))
	}
}

func severalSegments(pools []*watch.Pool) bool {
	return slices.ContainsFunc(pools, func(p *watch.Pool) bool { return p.Segment != pools[0].Segment })
}

func summary(r *watch.Report) string {
	daemon := r.Daemon.Name
	if daemon == string(config.OurDaemon) {
		daemon += " roudi"
	}
	if r.Daemon.Pid != nil {
		daemon += fmt.Sprintf(" (%d)", *r.Daemon.Pid)
	}
	var used, total uint64
	for _, p := range r.Pools {
		used += uint64(p.Used) * uint64(p.Size)
		total += uint64(p.Count) * uint64(p.Size)
	}
	return strings.Join([]string{
		daemon, plural(len(r.Processes), "process", "processes"), config.FormatSize(used) + " of " + config.FormatSize(total) + " in use",
	}, " · ")
}

// blindSpot says what the report lacks, if anything.
func blindSpot(r *watch.Report) string {
	switch {
	case r.Daemon.UnreadablePorts > 0:
		return plural(r.Daemon.UnreadablePorts, "port is", "ports are") + " not shown: damaged, or from an iceoryx built with ONE_TO_MANY_ONLY"
	case slices.ContainsFunc(r.Pools, func(p *watch.Pool) bool { return p.Unreadable }):
		return "some sizes are not shown: this user may not read every segment; join its reader group"
	case r.Discovery.Problem != "":
		return "network topics are not shown: " + r.Discovery.Problem
	}
	return ""
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
