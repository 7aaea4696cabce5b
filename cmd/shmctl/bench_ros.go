package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/internal/bench"
	"github.com/shmctl/shmctl/internal/bench/ros"
)

func newBenchROSCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ros",
		Short: "Compare Go nodes with Cyclone DDS programs in C, and topic list with ros2's",
		Long: `Time ping-pong between two Go nodes, two Cyclone DDS programs in C with shared memory on, one of each, and
two in C over UDP. The ratio is C's median over Go's. It needs a C compiler, and Cyclone's headers and idlc.`,
		Example: "  shmctl bench ros --turns 9",
		Args:    cobra.NoArgs,
	}
	var options ros.Options
	cmd.Flags().IntVar(&options.Turns, "turns", 5, "turns for each contender")
	cmd.Flags().DurationVar(&options.Length, "length", 200*time.Millisecond, "about how long a turn takes")
	format := formatFlag(cmd)
	cmd.RunE = sandboxed(cmd, func(cmd *cobra.Command, folder string) (err error) {
		if options.Turns < 1 {
			return misuse("--turns must be at least 1")
		}
		runner, err := ros.Start(cmd.Context(), options, folder)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, runner.Close()) }()
		var rows []bench.Row
		table := bench.Table{Out: cmd.OutOrStdout(), Columns: []string{bench.Ours, ros.Cyclone, ros.Mixed, ros.UDP}}
		emit := func(row bench.Row) {
			if rows = append(rows, row); *format == "text" {
				table.Add(row)
			}
		}
		if err := runner.Latency(cmd.Context(), emit); err != nil {
			return err
		}
		row, err := runner.TopicList(cmd.Context())
		if err != nil {
			return err
		}
		table = bench.Table{Out: cmd.OutOrStdout(), Columns: []string{bench.Ours, ros.CLI}}
		if emit(row); *format == "text" {
			return nil
		}
		return writeJSON(cmd.OutOrStdout(), map[string]any{"rows": rows})
	})
	cmd.AddCommand(&cobra.Command{
		Use: "peer ping|echo small|large|image MILLISECONDS", Hidden: true, Args: cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			length, err := strconv.Atoi(args[2])
			if err != nil {
				return misuse("%w", err)
			}
			return ros.Peer{Message: args[1], Pings: args[0] == "ping", Length: time.Duration(length) * time.Millisecond, Out: cmd.OutOrStdout()}.Run(cmd.Context())
		},
	})
	return cmd
}
