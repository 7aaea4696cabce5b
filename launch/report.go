package launch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/prometheus/procfs"

	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/launch/internal/explain"
	"github.com/shmctl/shmctl/launch/internal/supervise"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

// topicOf names a service as the manifest does.
func topicOf(service inspect.Service) string {
	if channel, ok := rosname.FromIceoryx(service.Name, service.Instance, service.Event); ok {
		return channel.Name
	}
	return strings.Join([]string{service.Name, service.Instance, service.Event}, "/")
}

// nameOf prefers the manifest's name for a process, since Cyclone's runtime names say nothing.
func nameOf(process *inspect.Process) string {
	if process == nil {
		return "a process that has gone"
	}
	name := process.Name
	if proc, err := procfs.NewProc(process.Pid); err == nil && process.Visible {
		command, _ := proc.Comm() // it may just have ended
		name = cmp.Or(supervise.NameOf(process.Pid), filepath.Base(command), name)
	}
	return fmt.Sprintf("%s (pid %d)", name, process.Pid)
}

// describePool says how full a pool is, and who holds the most of it.
func describePool(pool *inspect.Pool) string {
	const shown = 4
	lines := []string{fmt.Sprintf("the pool of size %d has %d of its %d chunks in use", pool.Size, pool.Used, pool.Count)}
	for _, holder := range pool.Holders[:min(shown, len(pool.Holders))] {
		port := holder.Port
		lines = append(lines, terminal.Text(fmt.Sprintf("%s holds %d of %s as a %s", nameOf(port.Process), holder.Chunks, topicOf(port.Service), port.Kind)))
	}
	if more := len(pool.Holders) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more; see 'shmctl top'", more))
	}
	return strings.Join(lines, "\n  ")
}

// detail continues the sentence that gives a symptom's cause.
func (w *poolWatch) detail(wanted explain.Detail) string {
	snapshot := w.snapshot()
	if snapshot == nil {
		return ""
	}
	var dry strings.Builder
	var largest uint32
	for _, pool := range snapshot.Pools {
		if largest = max(largest, pool.Size); wanted == explain.DryPools && pool.LeastFree == 0 {
			dry.WriteString("\n" + describePool(pool))
		}
	}
	if wanted == explain.LargestPool {
		return fmt.Sprint(", whose size is ", largest)
	}
	return dry.String()
}

// summary is a table of each pool's peak beside its plan. A daemon that was running before us has
// counted since its own start.
func (w *poolWatch) summary() string {
	snapshot := w.snapshot()
	if snapshot == nil {
		return ""
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "POOL SIZE\tPEAK\tCOUNT\t")
	for i, pool := range snapshot.Pools {
		var notes []string
		if i < len(w.daemon.demand) && w.daemon.demand[i].Size == pool.Size && len(w.daemon.demand[i].Topics) > 0 {
			notes = append(notes, terminal.Text(finding.Some(w.daemon.demand[i].Topics, mostTopics)))
		}
		if pool.LeastFree == 0 {
			notes = append(notes, "(ran dry)")
		}
		fmt.Fprintf(table, "%d\t%d\t%d\t%s\n", pool.Size, pool.Count-pool.LeastFree, pool.Count, strings.TrimRight("  "+strings.Join(notes, " "), " "))
	}
	_ = table.Flush() // into memory
	return strings.TrimRight(text.String(), "\n")
}
