package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/generated"
)

// shownTopics is how many topics fit a screen beside the pools.
const shownTopics = 20

type planOptions struct {
	interfaces, bounds          []string
	out, base, budget, manifest string
	link                        string
	format, daemon, cyclone     *string
	check, force, all, shmSize  bool
	bags                        bagOptions
}

func newPlanCommand() *cobra.Command {
	var options planOptions
	cmd := &cobra.Command{
		Use:   "plan [MANIFEST | TYPE... | --bag PATH]",
		Short: "Size the pools and write the configuration files",
		Long: `Work out the pools that a system needs so that no publisher runs out, even with every reader
stalled. The system is a manifest (./shm.toml unless named), one topic for each TYPE, or the
topics of a recording.

With --out, write roudi.toml, cyclonedds.xml (shared memory on) and cyclonedds-network.xml (off).`,
		Example: `  shmctl plan --out config
  shmctl plan --out config --check
  shmctl plan sensor_msgs/msg/Image --bound data=1920x1080xrgb8
  shmctl plan --bag rosbag2_run --write-manifest shm.toml
  docker run --shm-size=$(shmctl plan --shm-size) ...`,
		RunE: options.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.out, "out", "o", "", "write the configuration files into `DIR`")
	flags.BoolVar(&options.check, "check", false, "write nothing, and fail if the files in --out or beside the manifest are stale")
	flags.BoolVar(&options.force, "force", false, "replace files that shmctl did not write, or that were edited")
	flags.StringVar(&options.base, "base", "", "keep the Cyclone settings and comments of `FILE`")
	flags.StringVar(&options.link, "interface", "", "keep data off UDP on a robot with the network interface `NAME`, or with any (auto); none, the default, works everywhere")
	options.cyclone = choiceFlag(cmd, "cyclone", "", "the Cyclone DDS to write for", "0.10", "11")
	options.daemon = choiceFlag(cmd, "daemon", "", "the RouDi whose memory counts", string(config.OurDaemon), string(config.StockDaemon))
	flags.StringVar(&options.budget, "budget", "", "fail if the plan needs more than `SIZE` of /dev/shm")
	flags.BoolVar(&options.shmSize, "shm-size", false, "print only the value for Docker's --shm-size")
	flags.BoolVar(&options.all, "all", false, fmt.Sprintf("list every topic, not just the largest %d", shownTopics))
	flags.StringArrayVar(&options.interfaces, "interfaces", nil, "search `DIR` for definitions first")
	flags.StringArrayVar(&options.bounds, "bound", nil, "with TYPE, the most elements of a field, as `FIELD=N`; N can be 6MiB, 1920x1080xrgb8 or 131072x32")
	flags.StringVar(&options.manifest, "write-manifest", "", "without a manifest, write one to `FILE`")
	options.bags.addFlags(cmd)
	options.format = formatFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("check", "force")
	cmd.MarkFlagsMutuallyExclusive("check", "write-manifest")
	cmd.MarkFlagsMutuallyExclusive("shm-size", "format")
	return cmd
}

func (o *planOptions) run(cmd *cobra.Command, args []string) error {
	err := o.plan(cmd, args)
	problems, ok := errors.AsType[*config.Error](err)
	if !ok {
		return err
	}
	if *o.format == "json" {
		if err := writeJSON(cmd.OutOrStdout(), map[string]any{"findings": problems.Findings}); err != nil {
			return err
		}
	}
	if err := finding.WriteText(cmd.ErrOrStderr(), problems.Findings); err != nil {
		return err
	}
	return statusFailed
}

func (o *planOptions) plan(cmd *cobra.Command, args []string) error {
	system, origin, err := o.planInput(cmd, args)
	if err != nil {
		return err
	}
	if err := o.override(cmd, system); err != nil {
		return err
	}
	planned, err := plan.New(system)
	if err != nil {
		return err
	}
	// The report is printed whatever follows, since it shows what to change.
	var files []generated.Status
	failure := planned.CheckBudget()
	if failure == nil && o.manifest != "" {
		failure = o.writeManifest(cmd, system, origin)
	}
	if failure == nil && o.check {
		files, failure = checkPlanFiles(planned, origin, cmp.Or(o.out, system.Dir))
	} else if failure == nil && o.out != "" {
		files, failure = o.writeFiles(cmd, planned, origin)
	}
	return errors.Join(o.report(cmd, planned, files), failure)
}

// override applies the flags that have a key in the manifest.
func (o *planOptions) override(cmd *cobra.Command, system *config.System) error {
	system.Interfaces = append(o.interfaces, system.Interfaces...)
	changed := cmd.Flags().Changed
	if changed("base") {
		system.Cyclone.Base = o.base
	}
	if changed("interface") {
		system.Cyclone.Interface = o.link
	}
	if changed("cyclone") {
		system.Cyclone.Version = *o.cyclone
	}
	if changed("daemon") {
		system.Daemon = config.Daemon(*o.daemon)
	}
	if changed("budget") {
		budget, err := config.ParseSize(o.budget)
		if err != nil {
			return misuse("--budget: %w", err)
		}
		if budget == 0 {
			return misuse("--budget must be more than 0")
		}
		system.Plan.Budget = budget
	}
	return nil
}

func (o *planOptions) report(cmd *cobra.Command, planned *plan.Plan, files []generated.Status) error {
	out := cmd.OutOrStdout()
	switch {
	case *o.format == "json":
		return writeJSON(out, struct {
			plan.Summary
			Files []generated.Status `json:"files,omitempty"`
		}{planned.Summary(), files})
	case o.shmSize:
		_, err := fmt.Fprintln(out, planned.DockerFlag())
		return err
	case o.check && files != nil:
		return nil
	case o.all:
		return planned.WriteText(out, 0)
	}
	return planned.WriteText(out, shownTopics)
}
