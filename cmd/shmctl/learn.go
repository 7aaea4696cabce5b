package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/bag"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/learn"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/internal/textfile"
	"github.com/shmctl/shmctl/internal/watch"
	"github.com/shmctl/shmctl/launch"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

type learnOptions struct {
	watch.Options
	path     string
	command  []string
	duration time.Duration
	headroom percentage
	dryRun   bool
	format   *string
}

func newLearnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn [MANIFEST] [-- COMMAND...]",
		Short: "Write the manifest from a running system",
		Long: `Watch the system that runs on shared memory, or run COMMAND on it until it ends or you press Ctrl-C,
and write its processes, topics, QoS and message sizes to the manifest. Make the system do all that it
does meanwhile. What could not be observed is marked NOT OBSERVED.

An existing manifest keeps all that you wrote: learn adds what is new, and raises a size or a depth
only if the system was seen to exceed it.`,
		Example: `  shmctl learn -- ros2 launch my_robot bringup.launch.py
  shmctl learn robot.toml --duration 2m
  shmctl learn --dry-run | diff shm.toml -`,
	}
	o := learnOptions{path: config.DefaultPath, headroom: bag.DefaultHeadroom}
	flags := cmd.Flags()
	flags.DurationVarP(&o.duration, "duration", "d", 0, "how long to watch; 0 is until Ctrl-C (default 10s, or as long as COMMAND runs)")
	flags.Var(&o.headroom, "headroom", "how much larger or smaller than those seen a message can be")
	flags.BoolVarP(&o.dryRun, "dry-run", "n", false, "print the manifest, and write nothing")
	watchFlags(cmd, &o.Options)
	o.format = formatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := o.settle(cmd, args); err != nil {
			return err
		}
		// A manifest that cannot be updated is found out before the system is put through its paces.
		existing, err := o.load()
		if err != nil {
			return err
		}
		observation := &learn.Observation{Command: o.command, Env: os.Environ()}
		trouble := o.observe(cmd, observation, existing)
		if observation.Empty() {
			return o.sawNothing(trouble)
		}
		if existing, err = o.load(); err != nil { // the user may have edited it meanwhile
			return err
		}
		result, err := observation.Manifest(learn.Options{Path: o.path, Existing: existing, Headroom: uint64(o.headroom)})
		if err == nil && result.Changed && !o.dryRun {
			err = textfile.Write(o.path, result.Text)
		}
		if err != nil {
			return err
		}
		return o.report(cmd, result, existing != nil, trouble)
	}
	return cmd
}

func (o *learnOptions) settle(cmd *cobra.Command, args []string) error {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		if args, o.command = args[:dash], args[dash:]; len(o.command) == 0 {
			return misuse("a command must follow --")
		}
	}
	switch {
	case len(args) > 1:
		return misuse("learn takes one manifest; to run a command, put -- before it")
	case o.duration < 0:
		return misuse("--duration cannot be negative")
	case len(args) == 1:
		o.path = args[0]
	}
	if o.command == nil && !cmd.Flags().Changed("duration") {
		o.duration = 10 * time.Second
	}
	if info, err := os.Stat(o.path); err == nil && info.IsDir() {
		o.path = filepath.Join(o.path, config.DefaultPath)
	}
	if err := unix.Access(filepath.Dir(o.path), unix.W_OK); err != nil && !o.dryRun {
		return &fs.PathError{Op: "write", Path: o.path, Err: err}
	}
	return nil
}

// load returns nil if there is no manifest yet.
func (o *learnOptions) load() (*config.System, error) {
	system, err := config.Load(o.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return system, err
}

// observe returns what cut the watch short.
func (o *learnOptions) observe(cmd *cobra.Command, observation *learn.Observation, existing *config.System) error {
	source, err := watch.OpenSource(o.Options)
	if err != nil {
		return err
	}
	defer source.Close()
	ctx, hurry, release := interruptible(cmd.Context())
	defer release()
	if o.duration > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, o.duration)
		defer cancel()
	}
	if o.command == nil {
		if terminal.IsTerminal(cmd.ErrOrStderr()) {
			cmd.PrintErrf("shmctl: watching %s\n", map[bool]string{true: "until Ctrl-C", false: fmt.Sprint("for ", o.duration, ", or until Ctrl-C")}[o.duration == 0])
		}
		return observation.Watch(ctx, source)
	}
	streams := launch.RunOptions{Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(), Stderr: cmd.ErrOrStderr(), Hurry: hurry}
	if o.dryRun || *o.format == "json" {
		streams.Stdout = streams.Stderr
	}
	return observation.Run(ctx, source, existing, streams)
}

func (o *learnOptions) sawNothing(trouble error) error {
	switch {
	case errors.Is(trouble, inspect.ErrNoDaemon):
		return errors.New("no RouDi is running, so there is nothing to watch; let learn start the system: shmctl learn -- COMMAND")
	case trouble != nil:
		return fmt.Errorf("nothing was learnt: %w", trouble)
	case o.command != nil:
		return errors.New("nothing was learnt: no process of the command used Cyclone DDS or iceoryx")
	}
	return errors.New("nothing was learnt: no process is connected to RouDi; let learn start the system: shmctl learn -- COMMAND")
}

func (o *learnOptions) report(cmd *cobra.Command, r *learn.Result, existed bool, trouble error) (err error) {
	if trouble != nil {
		r.Warnings = append(r.Warnings, fmt.Sprintf("%v; the manifest has what was seen until then", trouble))
	}
	account := cmd.OutOrStdout()
	switch {
	case *o.format == "json":
		err = writeJSON(account, r.Summary(o.path, o.dryRun))
	case o.dryRun:
		_, err = account.Write(r.Text)
		account = cmd.ErrOrStderr()
		fallthrough
	default:
		err = errors.Join(err, r.WriteText(account, o.path, existed, o.dryRun))
		printWarnings(cmd, r.Warnings)
		err = errors.Join(err, finding.WriteText(cmd.ErrOrStderr(), r.Findings))
	}
	if err == nil && (trouble != nil || len(r.Findings) > 0) {
		return statusFailed
	}
	return err
}
