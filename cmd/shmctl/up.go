package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/launch"
)

func newUpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up [MANIFEST] [-- COMMAND...]",
		Short: "Start RouDi and a system's processes on shared memory",
		Long: `Check the manifest, start RouDi with the planned pools, and then start and supervise each process
with its own Cyclone DDS settings. Ctrl-C stops everything; a second one kills what is left.

With a COMMAND, run that instead and exit with its status. It needs no manifest.`,
		Example: `  shmctl up
  shmctl up robot.toml --log-dir log
  shmctl up -- ros2 launch demo_nodes_cpp talker_listener.launch.py`,
	}
	var options launch.Options
	var running launch.RunOptions
	flags := cmd.Flags()
	dryRun := flags.BoolP("dry-run", "n", false, "print the commands and environments, and start nothing")
	flags.StringVar(&running.LogDir, "log-dir", "", "also write each process's output to `DIR`/NAME.log")
	flags.BoolVarP(&running.Quiet, "quiet", "q", false, "keep shmctl's own messages to warnings and errors")
	flags.BoolVar(&options.Loans, "loans", false, "let COMMAND's subscriptions borrow their messages")
	shm := shmFlag(cmd)
	daemon := choiceFlag(cmd, "daemon", "", "the RouDi to start, if none is running", string(config.OurDaemon), string(config.StockDaemon))
	format := formatFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if options.System, options.Command, err = upArguments(cmd, args); err != nil {
			return refusal(cmd, err)
		}
		if options.Shm = config.ShmMode(*shm); flags.Changed("daemon") {
			options.Daemon = config.Daemon(*daemon)
		}
		options.Waiting = func() { cmd.PrintErrln("shmctl: waiting for the processes of an earlier launch to stop") }
		ctx, hurry, release := interruptible(cmd.Context())
		defer release()
		prepared, err := launch.Prepare(ctx, options)
		if err != nil {
			return refusal(cmd, err)
		}
		if err := finding.WriteText(cmd.ErrOrStderr(), warningsOf(prepared.Findings)); err != nil {
			return err
		}
		if *dryRun {
			return describeLaunch(cmd, prepared, *format)
		}
		running.Stdin, running.Stdout, running.Stderr, running.Hurry = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), hurry
		status, err := prepared.Run(ctx, running)
		if err == nil && status != 0 {
			return exitStatus(status)
		}
		return err
	}
	return cmd
}

func upArguments(cmd *cobra.Command, args []string) (system *config.System, command []string, err error) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		if args, command = args[:dash], args[dash:]; len(command) == 0 {
			return nil, nil, misuse("a command must follow --")
		}
	}
	switch changed := cmd.Flags().Changed; {
	case len(args) > 1:
		return nil, nil, misuse("up takes one manifest; to run a command, put -- before it")
	case command == nil && (changed("shm") || changed("loans")):
		return nil, nil, misuse("--shm and --loans are for -- COMMAND; a manifest sets them for each process")
	case changed("format") && !changed("dry-run"):
		return nil, nil, misuse("--format is for --dry-run")
	case len(args) == 1:
		system, err = config.Load(args[0])
	case command == nil:
		if _, err := os.Stat(config.DefaultPath); errors.Is(err, fs.ErrNotExist) {
			return nil, nil, errors.New("there is no " + config.DefaultPath + " here; 'shmctl init' writes one, and 'shmctl up -- COMMAND' needs none")
		}
		system, err = config.Load(config.DefaultPath)
	}
	return system, command, err
}

// refusal prints the findings behind err, if it has any, as check would.
func refusal(cmd *cobra.Command, err error) error {
	problems, ok := errors.AsType[*config.Error](err)
	if !ok {
		return err
	}
	if err := finding.WriteText(cmd.ErrOrStderr(), warningsOf(problems.Findings)); err != nil {
		return err
	}
	return errors.New("nothing was started")
}

func warningsOf(findings []finding.Finding) (warnings []finding.Finding) {
	for _, f := range findings {
		if f.Severity != finding.Info {
			warnings = append(warnings, f)
		}
	}
	return warnings
}

func describeLaunch(cmd *cobra.Command, prepared *launch.Launch, format string) error {
	printWarnings(cmd, prepared.Warnings)
	if format == "json" {
		return writeJSON(cmd.OutOrStdout(), prepared.Describe())
	}
	return prepared.Describe().WriteText(cmd.OutOrStdout())
}

// interruptible ends ctx at the first signal to stop, and closes hurry at the second.
func interruptible(parent context.Context) (ctx context.Context, hurry <-chan struct{}, release func()) {
	// make, timeout and sudo pass on a signal that we have had already.
	const echo = 500 * time.Millisecond
	stops, brokenPipes := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stops, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT)
	if !signal.Ignored(unix.SIGHUP) { // nohup
		signal.Notify(stops, unix.SIGHUP)
	}
	signal.Notify(brokenPipes, unix.SIGPIPE) // so that a write fails, and we stop in good order

	ctx, cancel := context.WithCancel(parent)
	again := make(chan struct{})
	go func() {
		var first time.Time
		for received := range stops {
			if first.IsZero() {
				first = time.Now()
				cancel()
			} else if received != unix.SIGHUP && time.Since(first) > echo {
				close(again)
				return
			}
		}
	}()
	return ctx, again, func() {
		signal.Stop(stops)
		signal.Stop(brokenPipes)
		close(stops)
		cancel()
	}
}

// newGuardCommand and newPrefixCommand are started by up, never by hand.
func newGuardCommand() *cobra.Command {
	return &cobra.Command{
		Use: launch.GuardCommand + " FOLDER", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return launch.Guard(args[0], cmd.InOrStdin()) },
	}
}

func newPrefixCommand() *cobra.Command {
	return &cobra.Command{
		Use: launch.PrefixCommand + " FOLDER COMMAND...", Hidden: true, Args: cobra.MinimumNArgs(2), DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return launch.Prefix(args[0], args[1:], cmd.ErrOrStderr())
		},
	}
}
