package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/internal/topic"
)

func newTopicEchoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "echo NAME [TYPE]",
		Short:   "Print a topic's messages",
		Long:    "Print messages as YAML, with a QoS that suits the publishers. Standard error says how they come.",
		Example: "  shmctl topic echo /chatter --once\n  shmctl topic echo /camera/image --field header.stamp",
		Args:    cobra.RangeArgs(1, 2),
	}
	var options topic.EchoOptions
	flags := cmd.Flags()
	once := flags.Bool("once", false, "print one message and end")
	times := flags.Uint32("times", 0, "print this many messages and end")
	full := flags.BoolP("full-length", "f", false, "print lists and strings whole")
	truncate := flags.Uint32P("truncate-length", "l", 128, "most elements or characters to print of each")
	flags.StringVar(&options.Field, "field", "", "print only the field with this dotted path")
	flags.BoolVar(&options.NoArrays, "no-arr", false, "print only the length of lists")
	flags.BoolVar(&options.NoStrings, "no-str", false, "print only the length of strings")
	format, define, watch := formatFlag(cmd), definitionFlags(cmd), receiverFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if options.JSON = *format == "json"; options.JSON && (options.Field != "" || options.NoArrays || options.NoStrings) {
			return misuse("--format json prints whole messages, so --field, --no-arr and --no-str do not apply")
		}
		if options.Times = int(*times); *once {
			options.Times = 1
		}
		if !*full {
			options.Truncate = int(*truncate)
		}
		return watch(args, options.Times, func(ctx context.Context, w *topic.Watch, profile qos.Profile) error {
			definition, err := define(w.Type)
			if err != nil {
				return err
			}
			return w.Echo(ctx, definition, profile, options)
		})
	}
	return cmd
}

func newTopicHzCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "hz NAME [TYPE]",
		Short:   "Print how fast a topic's messages arrive",
		Long:    "Print the rate of a topic's messages, and the spread of the intervals between them.",
		Example: "  shmctl topic hz /camera/image --window 100",
		Args:    cobra.RangeArgs(1, 2),
	}
	window := cmd.Flags().IntP("window", "w", 10000, "intervals to average over")
	format, watch := formatFlag(cmd), receiverFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *window < 1 {
			return misuse("--window must be at least 1")
		}
		return watch(args, 0, func(ctx context.Context, w *topic.Watch, profile qos.Profile) error {
			profile.Durability = qos.Volatile // latched messages would come in one burst
			return w.Hz(ctx, profile, *window, *format == "json")
		})
	}
	return cmd
}

type watcher func(context.Context, *topic.Watch, qos.Profile) error

// receiverFlags adds the flags that echo and hz share, and returns the function that finds the topic for them.
func receiverFlags(cmd *cobra.Command) func(args []string, times int, run watcher) error {
	chooseQoS, asNode := qosFlags(cmd), nodeFlags(cmd)
	return func(args []string, times int, run watcher) (err error) {
		w := &topic.Watch{Out: cmd.OutOrStdout(), Notes: cmd.ErrOrStderr()}
		if w.Name, err = fullTopicName(args[0]); err != nil {
			return err
		}
		if len(args) > 1 {
			if w.Type, err = rosname.Type(args[1], "msg"); err != nil {
				return misuse("%w", err)
			}
		}
		if _, err := chooseQoS(qos.Profile{}); err != nil { // before any waiting
			return err
		}
		return asNode(w.Name, times, func(ctx context.Context, node *ddsbridge.Node, graph *ddsbridge.Graph) error {
			w.Node, w.Graph = node, graph
			found, err := w.Discover(ctx)
			if err != nil {
				return err
			}
			profile, _ := chooseQoS(topic.Compatible(found))
			return run(ctx, w, profile)
		})
	}
}
