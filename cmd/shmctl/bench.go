package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/internal/bench"
	"github.com/shmctl/shmctl/internal/bench/peer"
	"github.com/shmctl/shmctl/internal/sandbox"
)

func newBenchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Compare latency with stock iceoryx, Unix sockets and the bare machine",
		Long: `Time ping-pong between two processes on CPUs 0 and 1, with the contenders taking turns. The ratio is
iceoryx's median over ours. The floor is one cache line each way, or one futex wake-up for a blocking take.

It runs in namespaces of its own, so it leaves a running RouDi alone. iceoryx takes part if it and a C
compiler are installed.`,
		Example: `  shmctl bench
  shmctl bench --all --format json`,
		Args: cobra.NoArgs,
	}
	var options bench.Options
	flags := cmd.Flags()
	flags.BoolVar(&options.All, "all", false, "add fan-out, streams, copies, wait sets, listeners, calls, port creation and the daemon itself")
	flags.StringVar(&options.Only, "only", "", "run the cases with this text in their name")
	flags.IntVar(&options.Turns, "turns", 5, "turns for each contender")
	flags.DurationVar(&options.Length, "length", 150*time.Millisecond, "about how long a turn takes")
	flags.StringVar(&options.Iceoryx, "iceoryx", "", "installation prefix of the iceoryx to compare with")
	format := formatFlag(cmd)
	cmd.RunE = sandboxed(cmd, func(cmd *cobra.Command, folder string) error {
		if options.Turns < 1 {
			return misuse("--turns must be at least 1")
		}
		runner, err := bench.NewRunner(cmd.Context(), options, folder)
		if err != nil {
			return err
		}
		if runner.WithoutStock != nil {
			cmd.PrintErrln("iceoryx is left out:", runner.WithoutStock)
		}
		if *format == "text" {
			table := bench.Table{Out: cmd.OutOrStdout(), Columns: []string{bench.Ours, bench.Stock, bench.Sockets, bench.Floor}}
			return runner.Run(cmd.Context(), table.Add)
		}
		var rows []bench.Row
		if err := runner.Run(cmd.Context(), func(row bench.Row) { rows = append(rows, row) }); err != nil {
			return err
		}
		return writeJSON(cmd.OutOrStdout(), map[string]any{"rows": rows})
	})
	cmd.AddCommand(
		newPeerCommand("ping poll|wait SIZE ROUNDS", "Send rounds to an echo under the running RouDi, and print the one-way time", true),
		newPeerCommand("echo poll|wait", "Answer a ping under the running RouDi", false),
		newBenchROSCommand(),
	)
	return cmd
}

func newPeerCommand(use, short string, pings bool) *cobra.Command {
	const example = "  shmctl bench echo poll & shmctl bench ping poll 4096 100000"
	return &cobra.Command{Use: use, Short: short, Example: example, RunE: func(cmd *cobra.Command, args []string) error {
		spec, err := peer.Parse(args, pings)
		if err != nil {
			return misuse("%w", err)
		}
		return peer.Run(cmd.Context(), spec, pings, cmd.OutOrStdout())
	}}
}

// sandboxed returns a RunE that runs the same command line again in a sandbox, where run gets a scratch folder.
func sandboxed(cmd *cobra.Command, run func(cmd *cobra.Command, folder string) error) func(*cobra.Command, []string) error {
	here := cmd.Flags().Bool("here", false, "use this machine's /dev/shm and /tmp, where no RouDi may be running")
	return func(cmd *cobra.Command, _ []string) error {
		if *here {
			folder, err := os.MkdirTemp("", "shmctl-bench")
			if err != nil {
				return err
			}
			defer os.RemoveAll(folder)
			return run(cmd, folder)
		}
		inner, err := sandbox.Command(cmd.Context(), os.Args, append(os.Args[1:], "--here")...)
		if err != nil {
			return err
		}
		inner.Stdout, inner.Stderr, inner.Env = cmd.OutOrStdout(), cmd.ErrOrStderr(), append(inner.Env, "SHMCTL_DOMAIN=")
		err = inner.Run()
		if ended, ok := errors.AsType[*exec.ExitError](err); ok {
			return exitStatus(max(ended.ExitCode(), int(statusFailed)))
		} else if err != nil {
			return fmt.Errorf("cannot make namespaces to run in; stop any RouDi and pass --here: %w", err)
		}
		return nil
	}
}
