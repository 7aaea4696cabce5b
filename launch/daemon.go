package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/internal/ament"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

const (
	daemonName = "roudi"
	readyLine  = "RouDi is ready for clients"
	poolsFile  = "roudi.toml"
	// guestSeconds is how long a daemon that stops gives the clients that we did not start.
	guestSeconds = 10
	// mostTopics is how many of a pool's topics a message names.
	mostTopics = 3

	stockCaveat = "under iox-roudi a late subscription misses latched topics such as /tf_static; " +
		"use shmctl's daemon, or turn shm off for a process that needs them"
)

// A daemonChoice says which RouDi serves the system, and with what pools.
type daemonChoice struct {
	stock bool
	// running is set when the daemon was there before us, and so stays after us.
	running bool
	program
	segments []roudi.Segment
	// demand is what the manifest can hold in each pool. It is empty without a manifest.
	demand []plan.Pool
}

func (d daemonChoice) kind() config.Daemon {
	if d.stock {
		return config.StockDaemon
	}
	return config.OurDaemon
}

func (l *Launch) findDaemon(ctx context.Context, options Options) error {
	if err := awaitPredecessor(ctx, l.machine, options.Waiting); err != nil {
		return err
	}
	switch err := l.machine.Probe(); {
	case err == nil:
		return l.adoptDaemon(ctx)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%s is another user's; run as that user, or see 'shmctl doctor'", l.machine.Socket())
	}

	args := []string{ownName, DaemonCommand}
	env := l.env
	if l.daemon.stock = cmp.Or(options.Daemon, l.system.Daemon) == config.StockDaemon; l.daemon.stock {
		if l.machine.Domain() != "" {
			return errors.New("iox-roudi has no domains; unset SHMCTL_DOMAIN")
		}
		// Its watchdog takes a paused process for dead, but nothing else frees a dead one's ports.
		monitoring := "off"
		if slices.ContainsFunc(l.system.Processes, func(p *config.Process) bool { return p.Restart.When != config.Never }) {
			monitoring = "on"
		}
		args = []string{string(config.StockDaemon), "--monitoring-mode", monitoring, "--compatibility", "minor"}
		// The ROS installation's own has the limits that its nodes were built with.
		for _, prefix := range slices.Backward(ament.From(env)) {
			env = env.With("PATH", filepath.Join(prefix, "bin")+":"+env.Get("PATH"))
		}
	}
	var err error
	l.daemon.program, err = find(append(args, "--kill-delay", strconv.Itoa(guestSeconds), "--config-file", filepath.Join(l.folder, poolsFile)), env, "")
	return err
}

func (l *Launch) adoptDaemon(ctx context.Context) error {
	seen, segments, err := l.machine.Look()
	if err != nil || seen.Daemon.Stopped {
		// It may still be starting, or systemd may be holding the socket for the first client.
		if _, err = l.machine.Greet(ctx); err == nil {
			seen, segments, err = l.machine.Look()
		}
	}
	if err != nil {
		return fmt.Errorf("a RouDi is running already and cannot be used: %w", err)
	}
	l.daemon = daemonChoice{stock: seen.Daemon.Stock, running: true, segments: segments}
	return nil
}

// choosePools takes the pools of the running daemon, the project's own file, the plan, or else the
// default ones, and makes sure that the system fits them and that they fit the machine.
func (l *Launch) choosePools(planned *plan.Plan) error {
	room, err := l.machine.Room()
	if err != nil {
		return err
	}
	d := &l.daemon
	var need uint64
	switch {
	case d.running:
		if len(l.system.Topics) == 0 {
			l.warnOfSmallPools(d.segments, "under the RouDi that is running", "stop it to get larger pools")
		}
		return l.fitInto("the RouDi that is running", "stop it, or restart it with the pools from 'shmctl plan --out'")
	case l.system.RouDiConfig != "":
		if d.segments, err = rouditoml.Load(l.system.RouDiConfig); err == nil {
			err = l.fitInto(l.system.RouDiConfig, "change it, or remove it from the manifest to have the pools planned")
		}
	case planned != nil && len(planned.Topics) > 0:
		d.segments, d.demand, err = planned.Segments(), planned.Pools, planned.CheckBudget()
		need = planned.Bytes(d.kind())
	default:
		d.segments, err = l.defaultPools(room)
	}
	if err != nil {
		return err
	}
	if need = max(need, plan.Footprint(d.kind(), d.segments)); need > room {
		return fmt.Errorf("the pools need %s of /dev/shm and %s is free; give Docker --shm-size=%dm, or see what 'shmctl plan' can save",
			config.FormatSize(need), config.FormatSize(room), plan.DockerSize(need))
	}
	return nil
}

// defaultPools leaves some of /dev/shm for ports and other programs, and most of the memory.
func (l *Launch) defaultPools(room uint64) ([]roudi.Segment, error) {
	budget := room / 8 * 7
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if memory, err := proc.Meminfo(); err == nil && memory.MemAvailableBytes != nil {
			budget = min(budget, *memory.MemAvailableBytes/4)
		}
	}
	if limit, err := os.ReadFile("/sys/fs/cgroup/memory.max"); err == nil {
		// A container's pages in /dev/shm count against its limit, which /proc/meminfo does not show.
		if bytes, err := config.ParseSize(strings.TrimSpace(string(limit))); err == nil {
			budget = min(budget, bytes/4)
		}
	}
	budget = min(budget, cmp.Or(l.system.Plan.Budget, budget))
	bare := roudi.DefaultSegments()
	tables := plan.Footprint(l.daemon.kind(), bare) - plan.Footprint(config.OurDaemon, bare)
	pools, err := plan.Default(budget - min(budget, tables))
	if err != nil {
		return nil, fmt.Errorf("%s can have %s of /dev/shm, which is too little for the smallest pools; give Docker a larger --shm-size",
			l.daemon.kind(), config.FormatSize(budget))
	}
	segments := []roudi.Segment{{Pools: pools}}
	l.warnOfSmallPools(segments, "with "+config.FormatSize(room)+" of /dev/shm free", "give Docker a larger --shm-size")
	return segments, nil
}

// warnOfSmallPools is for a system with no topics to check, whose user expects what the default pools take.
func (l *Launch) warnOfSmallPools(segments []roudi.Segment, when, fix string) {
	var largest uint32
	for _, segment := range segments {
		for _, pool := range segment.Pools {
			largest = max(largest, pool.Size)
		}
	}
	if ample, err := plan.Default(math.MaxUint64); err == nil && largest < ample[len(ample)-1].Size {
		l.Warnings = append(l.Warnings, fmt.Sprintf("%s, no message may be larger than %s; %s, or write a manifest", when, config.FormatSize(uint64(largest)), fix))
	}
}

// fitInto compares the manifest with pools that were chosen elsewhere.
func (l *Launch) fitInto(whose, fix string) error {
	sizes, _ := plan.Measure(l.system) // the plan has reported the findings
	fit := plan.Fit(l.system, sizes, l.daemon.segments)
	l.daemon.demand = fit.Pools
	var shortfalls []string
	for _, topic := range fit.Homeless {
		shortfalls = append(shortfalls, fmt.Sprintf("no pool takes the %s of %s", config.FormatSize(sizes[topic].Max), topic.Name))
	}
	for _, pool := range fit.Pools {
		if pool.Needed > uint64(pool.Count) {
			shortfalls = append(shortfalls, fmt.Sprintf("the pool of size %d has %d chunks, and %s can hold %d",
				pool.Size, pool.Count, finding.Some(pool.Topics, mostTopics), pool.Needed))
		}
	}
	if len(shortfalls) > 0 {
		return fmt.Errorf("the pools of %s do not suffice; %s:\n  %s", whose, fix, strings.Join(shortfalls, "\n  "))
	}
	return nil
}
