package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/ddsbridge/bridge"
	"github.com/shmctl/shmctl/internal/terminal"
)

func newBridgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bridge [FILE]",
		Short: "Connect plain iceoryx programs on different machines",
		Long: `Forward the iceoryx services that FILE lists (default ./bridge.toml) to and from the bridges of other
machines, over Cyclone DDS. ROS 2 topics need no bridge.

  [[export]]
  service = "Radar/*/Objects"

  [[import]]
  service = "Planner/Main/Path"

It runs until it is interrupted, logs drops as they happen, and prints each service's counts at the end.`,
		Example: `  shmctl bridge
  shmctl bridge radar.toml --check`,
		Args: cobra.MaximumNArgs(1),
	}
	checkOnly := cmd.Flags().Bool("check", false, "only read the file")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, err := bridge.Load(append(args, "bridge.toml")[0])
		if err != nil || *checkOnly {
			return err
		}
		b, err := bridge.New(config, consoleLog(cmd.ErrOrStderr()))
		if err != nil {
			return err
		}
		if err := untilInterrupted(cmd, b.Run); err != nil {
			return err
		}
		if *format == "json" {
			return writeJSON(cmd.OutOrStdout(), map[string]any{"routes": b.Counts()})
		}
		return writeCounts(cmd.OutOrStdout(), b.Counts())
	}
	return cmd
}

func writeCounts(w io.Writer, counts []bridge.Counts) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "DIRECTION\tSERVICE\tSAMPLES\tBYTES\tDROPPED")
	for _, c := range counts {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%d\n", c.Direction, terminal.Text(c.Service), c.Samples, humanize.IBytes(c.Bytes), c.Dropped)
	}
	return table.Flush()
}
