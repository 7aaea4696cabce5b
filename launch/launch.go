// Package launch starts a system on shared memory: RouDi first, then each process with an environment
// of its own. It keeps them running, explains their failures, and leaves nothing behind.
//
// [Prepare] decides everything and starts nothing; [Launch.Run] carries the decision out. The daemon
// and two helpers are the running program itself, started with the arguments [DaemonCommand],
// [GuardCommand] and [PrefixCommand].
package launch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/internal/environ"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/launch/internal/console"
	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/rmwshm/host"
)

// The subcommands that the running program must have.
const (
	// DaemonCommand takes iox-roudi's flags and serves.
	DaemonCommand = "roudi"
	// GuardCommand calls [Guard].
	GuardCommand = "launch-guard"
	// PrefixCommand calls [Prefix].
	PrefixCommand = "launch-prefix"
)

// Options say what to launch. At least one of System and Command is set.
type Options struct {
	// System is the manifest. Prepare settles its processes' shm = "auto".
	System *config.System
	// Command runs in place of the manifest's processes, with our own streams and folder.
	Command []string
	// Shm and Loans are Command's settings.
	Shm   config.ShmMode
	Loans bool
	// Daemon, if set, overrides the manifest's choice.
	Daemon config.Daemon
	// Waiting is called if Prepare has to wait for an earlier launch to end.
	Waiting func()
}

// A Launch is a system that is ready to start.
type Launch struct {
	// Findings are the check's, none of them an error.
	Findings []finding.Finding
	// Warnings say where the launch departs from what the user might expect.
	Warnings []string

	system  *config.System
	machine host.Host
	env     environ.List
	self    string
	// folder is for the files of this run, and is made by Run.
	folder string
	daemon daemonChoice
	jobs   []*job
	// lone is set when the only job is Options.Command.
	lone bool
}

// Prepare checks the system against this machine and works out what to start. When the check has
// errors, the error is a *config.Error.
func Prepare(ctx context.Context, options Options) (*Launch, error) {
	machine, err := host.Open("")
	if err != nil {
		return nil, err
	}
	l := &Launch{
		system: options.System, machine: machine, lone: len(options.Command) > 0,
		folder: filepath.Join(os.TempDir(), "shmctl-"+rand.Text()[:10]),
	}
	if l.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if l.system == nil {
		l.system = config.New()
	}
	l.env = anchorURI(withoutSystemd(os.Environ()), l.system.Cyclone)
	if err := l.findDaemon(ctx, options); err != nil {
		return nil, err
	}

	// The pools are those that "shmctl plan" shows, whoever ends up off shared memory.
	planned, planErr := plan.New(l.system)
	processes := l.system.Processes
	if l.lone {
		name := filepath.Base(options.Command[0])
		if name == daemonName || name == console.OwnName {
			name = "command"
		}
		processes = []*config.Process{{
			Name: name, Command: options.Command, Dir: ".",
			Shm: options.Shm, Loans: options.Loans, Required: true, Entities: config.Entities{Nodes: 1},
		}}
	}
	if err := l.settleSharedMemory(processes); err != nil {
		return nil, err
	}
	if planErr != nil {
		return nil, planErr
	}
	if options.System == nil {
		planned = nil
	}
	if err := errors.Join(l.addJobs(processes), l.choosePools(planned)); err != nil {
		return nil, err
	}
	l.warnAboutEnvironment()
	return l, nil
}

// withoutSystemd keeps what systemd has told us from being taken for a child's own orders.
func withoutSystemd(env environ.List) environ.List {
	for _, key := range []string{"NOTIFY_SOCKET", "LISTEN_FDS", "LISTEN_PID", "LISTEN_FDNAMES", "WATCHDOG_USEC", "WATCHDOG_PID"} {
		env = env.Without(key)
	}
	return env
}

func (l *Launch) settingsOf(p *config.Process) settings {
	return settings{Env: p.Env, Shm: p.Shm, Loans: p.Loans, Interface: l.system.Cyclone.Interface}
}

func speaksDDS(p *config.Process) bool {
	return p.Entities.AllNodes() > 0 || slices.ContainsFunc(p.Endpoints, func(e *config.Endpoint) bool { return !e.Topic.Plain })
}

// settleSharedMemory takes off shared memory each "auto" process that would lose messages on it, and
// checks the system that results.
func (l *Launch) settleSharedMemory(processes []*config.Process) error {
	for _, p := range processes {
		if !p.Startable() || !speaksDDS(p) {
			continue
		}
		worn, err := l.settingsOf(p).apply(l.env, p.Dir)
		if err != nil {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		if worn.uncured != "" {
			l.Warnings = append(l.Warnings, worn.caveat(p.Name))
		}
		if !worn.shared {
			p.Shm = config.ShmOff
		}
	}
	checked := qoscheck.ForLaunch(l.system, qoscheck.Setup{StockDaemon: l.daemon.stock})
	if finding.Any(checked.Findings, finding.Error) {
		return &config.Error{Findings: checked.Findings}
	}
	l.Findings = checked.Findings
	for _, p := range processes {
		why := checked.Off[p]
		if why == "" && l.daemon.stock && p.Shm == config.ShmAuto && p.Entities.TFListeners+p.Entities.TFListenerNodes > 0 {
			why = "under iox-roudi its tf2 listener would miss what /tf_static has latched"
		}
		if why != "" {
			p.Shm = config.ShmOff
			l.Warnings = append(l.Warnings, outfit{uncured: why}.caveat(p.Name))
		}
	}
	return nil
}

func (l *Launch) warnAboutEnvironment() {
	if !slices.ContainsFunc(l.jobs, func(j *job) bool { return speaksDDS(j.Process) }) {
		return
	}
	opaque := func(j *job) bool { return speaksDDS(j.Process) && j.Shm == config.ShmAuto && len(j.Endpoints) == 0 }
	if l.daemon.stock && slices.ContainsFunc(l.jobs, opaque) {
		l.Warnings = append(l.Warnings, stockCaveat)
	}
	if rmw := l.env.Get(rmwVariable); rmw != "" && rmw != cycloneRMW {
		l.Warnings = append(l.Warnings, fmt.Sprintf("%s is %s in this shell; the processes get %s", rmwVariable, rmw, cycloneRMW))
	}
	if l.env.Get(loansVariable) == "0" {
		l.Warnings = append(l.Warnings, loansVariable+"=0 in this shell gives every process subscriber loans, "+
			"under which a callback that keeps a shared_ptr reads freed memory; unset it, and ask with loans = true")
	}
	if domain := l.machine.Domain(); domain != "" {
		l.Warnings = append(l.Warnings, fmt.Sprintf("only Go programs follow SHMCTL_DOMAIN=%s; Cyclone DDS and iceoryx will not find this daemon", domain))
	}
}
