package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/internal/topic"
)

func newTopicCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "topic",
		Short: "List, watch and publish ROS 2 topics, and see how each travels",
		Long: `Do what "ros2 topic" does, with no ROS installation and no daemon. It needs Cyclone DDS 0.10, and obeys
ROS_DOMAIN_ID, ROS_LOCALHOST_ONLY and CYCLONEDDS_URI. It uses shared memory if a RouDi is running.`,
		Example: `  shmctl topic list --verbose
  shmctl topic echo /chatter --once`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return misuse("choose one of list, info, echo, hz and pub") },
	}
	cmd.AddCommand(newTopicListCommand(), newTopicInfoCommand(), newTopicEchoCommand(), newTopicHzCommand(), newTopicPubCommand())
	return cmd
}

func newTopicListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the topics",
		Long:  "List the topics that DDS discovery finds in this ROS domain.",
		Example: `  shmctl topic list --show-types
  shmctl topic list --verbose`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	withTypes := flags.BoolP("show-types", "t", false, "show each topic's type")
	count := flags.BoolP("count-topics", "c", false, "print only how many there are")
	verbose := flags.BoolP("verbose", "v", false, "show each endpoint and its transport")
	hidden := flags.Bool("include-hidden-topics", false, "include names with a part that starts with _")
	format, discover := formatFlag(cmd), discoveryFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		snapshot, err := discover()
		if err != nil {
			return err
		}
		switch topics, out := topic.Topics(snapshot, *hidden), cmd.OutOrStdout(); {
		case *count:
			return writeJSON(out, len(topics))
		case *format == "json":
			return writeJSON(out, map[string]any{"topics": topics})
		case *verbose && len(topics) > 0:
			return topic.WriteVerbose(out, topics)
		default:
			return topic.WriteNames(out, topics, *withTypes)
		}
	}
	return cmd
}

func newTopicInfoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "info NAME",
		Short:   "Show a topic's endpoints and their transports",
		Long:    "Show a topic's type, its publishers and subscriptions, and whether they use shared memory.",
		Example: "  shmctl topic info /camera/image --verbose",
		Args:    cobra.ExactArgs(1),
	}
	verbose := cmd.Flags().BoolP("verbose", "v", false, "show each endpoint's process and QoS")
	format, discover := formatFlag(cmd), discoveryFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := fullTopicName(args[0])
		if err != nil {
			return err
		}
		snapshot, err := discover()
		if err != nil {
			return err
		}
		switch t, found := topic.Find(snapshot, name); {
		case !found:
			return fmt.Errorf("unknown topic %s%s", name, topic.Hint(snapshot, name))
		case *format == "json":
			return writeJSON(cmd.OutOrStdout(), t)
		default:
			return topic.WriteInfo(cmd.OutOrStdout(), t, *verbose)
		}
	}
	return cmd
}

// discoveryFlags adds --spin-time, and returns the function that takes one look at the domain.
func discoveryFlags(cmd *cobra.Command) func() (ddsbridge.Snapshot, error) {
	spin := secondsFlag(cmd, "spin-time", 0, "wait at least this long for slow peers")
	cmd.Flags().Bool("no-daemon", false, "accepted as ros2 accepts it; there is no daemon")
	return func() (ddsbridge.Snapshot, error) {
		graph, err := ddsbridge.NewGraph(cmd.Context())
		if err != nil {
			return ddsbridge.Snapshot{}, err
		}
		time.Sleep(*spin)
		err = graph.Settle(cmd.Context())
		return graph.Snapshot(), errors.Join(err, graph.Close())
	}
}

func fullTopicName(name string) (string, error) {
	full, err := rosname.Resolve(name, "", "")
	if err != nil {
		return "", misuse("%w", err)
	}
	return full, nil
}

// untilInterrupted runs a command whose ordinary end is Ctrl-C.
func untilInterrupted(cmd *cobra.Command, run func(ctx context.Context) error) error {
	ctx, _, release := interruptible(cmd.Context())
	defer release()
	err := run(ctx)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}
