package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/internal/top"
	"github.com/shmctl/shmctl/internal/watch"
)

type topOptions struct {
	watch.Options
	selection top.Selection
	interval  time.Duration
	once      bool
	metrics   string
	format    *string
}

func newTopCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Watch the pools, topics and processes of a running system",
		Long: `Show how full the pools are and who holds their chunks, each topic's rate, size and losses, and each
process's readers. It only reads shared memory, under either RouDi. Press ? for the keys.

Without a terminal it prints one report, as --once does.`,
		Example: `  shmctl top
  shmctl top --once --filter camera
  shmctl top --once --format json
  shmctl top --metrics 9464`,
		Args: cobra.NoArgs,
	}
	var o topOptions
	flags := cmd.Flags()
	flags.BoolVar(&o.once, "once", false, "print one report, with rates measured over the interval")
	flags.DurationVarP(&o.interval, "interval", "i", time.Second, "time between looks; with --once, 0 prints at once, without rates or discovery")
	flags.StringVar(&o.metrics, "metrics", "", "serve Prometheus metrics at `[HOST:]PORT` instead; the host is loopback unless given")
	flags.StringVarP(&o.selection.Filter, "filter", "f", "", "show only what has `TEXT` in its topic, type, process or node, or has it as pid")
	flags.BoolVarP(&o.selection.All, "all", "a", false, "also show the topics that ROS makes for every node, as JSON and metrics always do")
	flags.StringVarP(&o.selection.Order.Key, "sort", "s", "", "sort by `COLUMN`: "+strings.Join(top.SortKeys(), ", "))
	flags.BoolVarP(&o.selection.Order.Reversed, "reverse", "r", false, "reverse the order of --sort")
	watchFlags(cmd, &o.Options)
	o.format = formatFlag(cmd)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("sort", cobra.FixedCompletions(top.SortKeys(), cobra.ShellCompDirectiveNoFileComp)))

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if err := o.settle(cmd); err != nil {
			return err
		}
		watcher, err := watch.New(o.Options)
		if err != nil {
			return misuseError{err}
		}
		defer watcher.Close()
		ctx, _, release := interruptible(cmd.Context())
		defer release()
		switch {
		case o.metrics != "":
			return o.serve(ctx, cmd, watcher)
		case o.once:
			return o.print(ctx, cmd, watcher)
		}
		return top.Run(ctx, cmd.InOrStdin(), cmd.OutOrStdout(), watcher.Report, o.interval, o.selection)
	}
	return cmd
}

func watchFlags(cmd *cobra.Command, o *watch.Options) {
	cmd.Flags().BoolVar(&o.NoDiscovery, "no-discovery", false, "do not join DDS discovery, which finds the endpoints that use the network")
}

func (o *topOptions) settle(cmd *cobra.Command) (err error) {
	const shortestInterval = 100 * time.Millisecond
	changed, order := cmd.Flags().Changed, o.selection.Order
	input, _ := cmd.InOrStdin().(io.Writer)
	o.once = o.once || *o.format == "json" || !terminal.IsTerminal(cmd.OutOrStdout()) || !terminal.IsTerminal(input)
	o.selection.All = o.selection.All || *o.format == "json" || changed("metrics")
	o.NoDiscovery = o.NoDiscovery || o.interval == 0
	o.selection.Filter = terminal.Text(o.selection.Filter)
	switch {
	case order.Key != "" && !slices.Contains(top.SortKeys(), order.Key):
		return misuse("--sort %q: choose one of %s", order.Key, strings.Join(top.SortKeys(), ", "))
	case order.Reversed && order.Key == "":
		return misuse("--reverse needs --sort")
	case o.interval < shortestInterval && (o.interval != 0 || !o.once):
		return misuse("--interval must be at least %v, or 0 with --once", shortestInterval)
	case !changed("metrics"):
		return nil
	case slices.ContainsFunc([]string{"once", "format", "interval", "sort"}, changed):
		return misuse("--metrics answers each scrape, and takes none of --once, --format, --interval and --sort")
	}
	if o.metrics, err = top.ListenAddress(o.metrics); err != nil {
		return misuse("--metrics: %w", err)
	}
	return nil
}

func (o *topOptions) print(ctx context.Context, cmd *cobra.Command, watcher *watch.Watcher) error {
	report, err := watcher.Measure(ctx, o.interval)
	switch {
	case err != nil:
	case *o.format == "json":
		err = writeJSON(cmd.OutOrStdout(), o.selection.Apply(report))
	default:
		err = top.WriteText(cmd.OutOrStdout(), report, o.selection)
	}
	if err == nil && !report.Daemon.Running {
		return errors.New(top.StoppedNotice)
	}
	return err
}

func (o *topOptions) serve(ctx context.Context, cmd *cobra.Command, watcher *watch.Watcher) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.metrics)
	if err != nil {
		return fmt.Errorf("--metrics: %w", err)
	}
	stderr := cmd.ErrOrStderr()
	log := zerolog.New(zerolog.ConsoleWriter{Out: stderr, NoColor: !bool(terminal.ColourFor(stderr)), TimeFormat: time.TimeOnly}).With().Timestamp().Logger()
	log.Info().Msgf("serving http://%s/metrics", listener.Addr())
	return top.Serve(ctx, listener, watcher.Report, o.selection, log)
}
