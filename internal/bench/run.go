// Package bench compares the transport with stock iceoryx, Unix sockets and the bare machine.
//
// Each figure comes from two fresh processes on CPUs 0 and 1 and a fresh daemon. The contenders take turns
// and the median turn counts, because only ratios within one run mean anything on a shared machine.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// Options choose what to run.
type Options struct {
	// All adds fan-out, streams, copies, wait sets, listeners, calls, port creation and the daemon itself.
	All bool
	// Only, if set, keeps the cases whose name contains it.
	Only string
	// Turns is how often each contender runs each case, for about Length.
	Turns  int
	Length time.Duration
	// Iceoryx is the prefix of the installation to compare with. The default is the one installed.
	Iceoryx string
}

// A Figure is what one contender measured.
type Figure struct {
	Median time.Duration `json:"median_ns"`
	P99    time.Duration `json:"p99_ns,omitempty"`
}

// A Row is one case, by contender.
type Row struct {
	Name    string            `json:"name"`
	Figures map[string]Figure `json:"figures"`
}

// A Runner runs cases. It takes the machine's RouDi address, so it belongs in a sandbox.
type Runner struct {
	// WithoutStock says why iceoryx is left out, if it is.
	WithoutStock error

	options             Options
	self, folder, pools string
	stock               stock
}

var pools = []roudi.Segment{{Pools: []roudi.Pool{
	{Size: 512, Count: 1024}, {Size: 8 * kib, Count: 16}, {Size: 512 * kib, Count: 8}, {Size: 4*mib + 64, Count: 6},
}}}

// NewRunner prepares a run, with its files in folder.
func NewRunner(ctx context.Context, options Options, folder string) (*Runner, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	r := &Runner{options: options, self: self, folder: folder, pools: filepath.Join(folder, "roudi.toml")}
	if r.stock, r.WithoutStock = buildStock(ctx, options.Iceoryx, folder); r.WithoutStock != nil && options.Iceoryx != "" {
		return nil, r.WithoutStock
	}
	return r, os.WriteFile(r.pools, rouditoml.Marshal(pools, rouditoml.Comments{}), 0o644)
}

// Run calls emit with each row as it is measured.
func (r *Runner) Run(ctx context.Context, emit func(Row)) error {
	cases := headlineCases()
	if r.options.All || r.options.Only != "" {
		cases = append(cases, furtherCases()...)
	}
	cases = slices.DeleteFunc(cases, func(c benchCase) bool { return !strings.Contains(c.name, r.options.Only) })
	daemons := r.WithoutStock == nil && (r.options.Only == daemonCase || r.options.All && r.options.Only == "")
	if len(cases) == 0 && !daemons {
		return fmt.Errorf("no case has %q in its name", r.options.Only)
	}
	for _, c := range cases {
		turns, cpu := map[string][]Figure{}, map[string][]Figure{}
		for range r.options.Turns {
			for _, who := range c.contenders {
				if who.needsStock() && r.WithoutStock != nil {
					continue
				}
				figure, used, err := r.measure(ctx, &c, who)
				if err != nil {
					return fmt.Errorf("%s, %s: %w", c.name, who.name, err)
				}
				if turns[who.name] = append(turns[who.name], figure); used > 0 {
					cpu[who.name] = append(cpu[who.name], Figure{Median: used})
				}
			}
		}
		if emit(MedianRow(c.name, Stock, turns)); len(cpu) > 0 {
			emit(MedianRow("  receiver's CPU per sample", Stock, cpu))
		}
	}
	if daemons {
		return r.compareDaemons(ctx, emit)
	}
	return nil
}

// MedianRow returns the turn in which the ratio of Ours to the peer was the median. A virtual machine's CPUs
// move, so figures from different turns may not belong together.
func MedianRow(name, peer string, turns map[string][]Figure) Row {
	order := make([]int, len(turns[Ours]))
	for i := range order {
		order[i] = i
	}
	ratio := func(turn int) float64 {
		if len(turns[peer]) == 0 {
			return float64(turns[Ours][turn].Median)
		}
		return float64(turns[Ours][turn].Median) / float64(turns[peer][turn].Median)
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ratio(a), ratio(b)) })
	row := Row{name, map[string]Figure{}}
	for who, figures := range turns {
		row.Figures[who] = figures[order[len(order)/2]]
	}
	return row
}

func (r *Runner) measure(ctx context.Context, c *benchCase, who contender) (figure Figure, cpu time.Duration, err error) {
	const hang = time.Minute
	ctx, cancel := context.WithTimeout(ctx, hang+10*r.options.Length)
	defer cancel()
	stop, err := r.daemonFor(ctx, who.daemon)
	if err != nil {
		return figure, 0, err
	}
	defer func() { err = errors.Join(err, stop()) }()

	mode, roundTime := c.mode, c.roundTime
	if who.mode != "" {
		mode = who.mode
	}
	if mode == "socket" {
		roundTime = 30*us + time.Duration(c.size)/2
	}
	rounds := c.rounds
	if rounds == 0 {
		rounds = max(20, int(r.options.Length/roundTime))
	}
	ping := r.command(ctx, who.ping, append([]string{"ping", mode, strconv.Itoa(c.size), strconv.Itoa(rounds)}, c.settings...))
	echo := r.command(ctx, who.echo, append([]string{"echo", mode, fmt.Sprint("size=", c.size), fmt.Sprint("rounds=", rounds)}, c.settings...))
	output, err := runPair(ping, echo, mode, cancel)
	if err != nil {
		return figure, 0, err
	}
	// Only a paced run prints the third.
	if n, _ := fmt.Sscanf(output, "median_ns=%d p99_ns=%d cpu_ns=%d", &figure.Median, &figure.P99, &cpu); n < 2 {
		return figure, 0, fmt.Errorf("the peers printed %q", output)
	}
	if c.samples > 0 {
		figure = Figure{2 * figure.Median / time.Duration(c.samples), 2 * figure.P99 / time.Duration(c.samples)}
	}
	return figure, cpu, nil
}
