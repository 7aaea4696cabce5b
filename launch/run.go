package launch

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"

	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/launch/internal/console"
	"github.com/shmctl/shmctl/launch/internal/supervise"
	"github.com/shmctl/shmctl/rmwshm/host"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// RunOptions connect a running system to its user.
type RunOptions struct {
	// Stdin is for Options.Command. It is used only if it is an *os.File.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// LogDir, if set, gets a log file for each process.
	LogDir string
	// Quiet keeps the launcher's own messages to warnings and errors.
	Quiet bool
	// Hurry, when closed, kills whatever has not stopped yet.
	Hurry <-chan struct{}
}

// A run is a launch in progress.
type run struct {
	*Launch
	console *console.Console
	log     zerolog.Logger
	pools   *poolWatch
	// address is our daemon's socket and locks. While we hold them, clients ride out its restart.
	address *roudi.Address
	record  *os.File
	// loneStatus is how Options.Command ended.
	loneStatus int
}

// Run starts the system and supervises it until ctx ends, a required process exits, or all have. The
// status is that of the required process, or of Options.Command however it was stopped.
func (l *Launch) Run(ctx context.Context, options RunOptions) (status int, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	names := []string{daemonName}
	for _, j := range l.jobs {
		names = append(names, j.Name)
	}
	r := &run{Launch: l}
	if l.lone {
		r.loneStatus = 128 + int(syscall.SIGINT) // should it be stopped before it starts
	}
	r.console, err = console.New(console.Options{
		Stdin: options.Stdin, Stdout: options.Stdout, Stderr: options.Stderr, LogDir: options.LogDir, Names: names, Gone: stop,
	})
	if err != nil {
		return 0, err
	}
	defer func() {
		r.closeConsole(ctx, options.Hurry)
		if lost := r.console.Lost(); lost != nil && status == 0 {
			err = errors.Join(err, lost)
		}
	}()
	if r.log = r.console.Log; options.Quiet {
		r.log = r.log.Level(zerolog.WarnLevel)
	}
	for _, warning := range l.Warnings {
		r.log.Warn().Msg(warning)
	}

	defer r.cleanUp()
	if err := r.setUp(); err != nil {
		return 0, err
	}
	err = r.supervise(ctx, options)
	if exit, ok := errors.AsType[*supervise.ExitError](err); ok {
		return exit.Status, nil
	}
	return r.loneStatus, err
}

func (r *run) supervise(ctx context.Context, options RunOptions) (err error) {
	if r.pools, err = newPoolWatch(r.Launch, r.log); err != nil {
		return err
	}
	defer r.pools.close()
	watching, stopWatching := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	var summary string
	processes := r.processes(options.Quiet)
	watcher.Go(func() { r.pools.watch(watching) })
	defer watcher.Wait()
	defer stopWatching()

	var guardFiles []*os.File
	if r.record != nil {
		held, err := guardRecord(r.machine)
		if err != nil {
			return err
		}
		defer held.Close()
		guardFiles = append(guardFiles, held)
	}
	err = supervise.Run(ctx, processes, supervise.Options{
		Log: r.log, Hurry: options.Hurry, GuardArgs: []string{GuardCommand, r.folder}, GuardFiles: guardFiles,
		Ready: func() {
			_, _ = systemd.SdNotify(false, systemd.SdNotifyReady) // systemd times out by itself
			if len(r.jobs) == 0 {
				r.log.Info().Msg("the manifest has no process to start; join with 'shmctl exec -- COMMAND', and stop with Ctrl-C")
			}
		},
		Stopping: func() {
			_, _ = systemd.SdNotify(false, systemd.SdNotifyStopping)
			stopWatching()
			summary = r.pools.summary()
			if summary != "" && !r.daemon.running {
				dropCaches(r.machine)
			}
		},
	})
	for _, j := range r.jobs {
		if j.roster != nil && (ctx.Err() != nil || err == nil) {
			j.roster.reportAbsent(r.log, j.Name)
		}
	}
	if summary != "" {
		r.log.Info().Msg(summary)
	}
	return err
}

// dropCaches spares the daemon its wait for a guest that will not go.
func dropCaches(machine host.Host) {
	if snapshot, _, err := machine.Look(); err == nil {
		for _, process := range snapshot.Processes {
			if process.Visible {
				supervise.DropCache(process.Pid)
			}
		}
	}
}

func (r *run) setUp() (err error) {
	if err := os.Mkdir(r.folder, 0o700); err != nil {
		return err
	}
	for _, j := range r.jobs {
		if j.roster != nil {
			if err := j.roster.write(); err != nil {
				return err
			}
		}
	}
	if r.daemon.running {
		r.log.Info().Msgf("using the RouDi that is already running (%s)", r.daemon.kind())
		return nil
	}
	if err := os.WriteFile(filepath.Join(r.folder, poolsFile), rouditoml.Marshal(r.daemon.segments, rouditoml.Comments{}), 0o600); err != nil {
		return err
	}
	if !r.daemon.stock {
		if r.address, err = roudi.Claim(r.machine.Domain()); err != nil {
			return err
		}
	}
	if r.record, err = writeRecord(r.machine, r.guestEnvironment()); err != nil {
		r.log.Warn().Msgf("shmctl env and exec will not know this system's DDS settings: %v", err)
	}
	return nil
}

// guestEnvironment is that of the first ROS 2 process.
func (r *run) guestEnvironment() []string {
	for _, j := range r.jobs {
		if speaksDDS(j.Process) {
			return withInterface(r.env.WithAll(j.Env), j.settings.Interface)
		}
	}
	return r.env
}

func (r *run) cleanUp() {
	var err error
	if r.record != nil {
		err = errors.Join(os.Remove(r.record.Name()), r.record.Close())
	}
	if r.address != nil {
		err = errors.Join(err, r.address.RemoveSegments(), r.address.Close())
	}
	if err = errors.Join(err, tidy(r.machine, r.folder)); err != nil {
		r.log.Warn().Msgf("some files are left over: %v", err)
	}
}

// tidy removes a run's folder, and what its processes left behind if they were killed.
func tidy(machine host.Host, folder string) error {
	if began, err := os.Stat(folder); err == nil {
		_, _ = machine.Sweep(began.ModTime()) // other users' leftovers are not ours to remove
	}
	return os.RemoveAll(folder)
}

// closeConsole waits for a slow reader of our output, but not for long once we are asked to stop.
func (r *run) closeConsole(ctx context.Context, hurry <-chan struct{}) {
	const patience = 5 * time.Second
	giveUp, closed := make(chan struct{}), make(chan struct{})
	defer close(closed)
	go func() {
		defer close(giveUp)
		select {
		case <-ctx.Done():
		case <-closed:
		}
		select {
		case <-time.After(patience):
		case <-hurry:
			time.Sleep(patience / 10)
		case <-closed:
		}
	}()
	r.console.Close(giveUp)
}
