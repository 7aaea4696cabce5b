package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/cdr/dynamic"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/topic"
)

func newTopicPubCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pub NAME TYPE [YAML]",
		Short: "Publish a message",
		Long: `Publish a message once a second. Fields left out have their defaults; a time can be "now" and a header
"auto". The QoS is reliable and transient_local with depth 1, which every ordinary subscription accepts.`,
		Example: `  shmctl topic pub /cmd_vel geometry_msgs/msg/Twist '{linear: {x: 0.2}}' -r 10
  shmctl topic pub --once /chatter std_msgs/String 'data: hello'`,
		Args: cobra.RangeArgs(2, 3),
	}
	flags := cmd.Flags()
	rate := flags.Float64P("rate", "r", 1, "messages a second")
	once := flags.BoolP("once", "1", false, "publish one message and end")
	times := flags.Uint32P("times", "t", 0, "publish this many messages and end")
	every := flags.Uint32P("print", "p", 1, "print only every `N`-th message, or none for 0")
	wait := flags.Uint32P("wait-matching-subscriptions", "w", 0, "subscriptions to wait for (default 1 with --once or --times)")
	keepAlive := secondsFlag(cmd, "keep-alive", 100*time.Millisecond, "stay this long after the last message")
	cmd.MarkFlagsMutuallyExclusive("once", "times")
	define, chooseQoS, asNode := definitionFlags(cmd), qosFlags(cmd), nodeFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		const slowest, fastest = 1e-6, 1e9
		if !(*rate >= slowest && *rate <= fastest) {
			return misuse("--rate must be from %g to %g", slowest, fastest)
		}
		options := topic.PublishOptions{
			Period: time.Duration(float64(time.Second) / *rate), Times: int(*times), PrintEvery: int(*every),
			Subscriptions: int(*wait), KeepAlive: *keepAlive, Out: cmd.OutOrStdout(), Notes: cmd.ErrOrStderr(),
		}
		if *once {
			options.Times = 1
		}
		if options.Times > 0 && !flags.Changed("wait-matching-subscriptions") {
			options.Subscriptions = 1
		}
		name, err := fullTopicName(args[0])
		if err != nil {
			return err
		}
		profile, err := chooseQoS(qos.Latching(1))
		if err != nil {
			return err
		}
		definition, err := define(args[1])
		if err != nil {
			return err
		}
		message, err := dynamic.New(definition)
		if err == nil && len(args) > 2 {
			err = message.SetYAML([]byte(args[2]))
		}
		if err != nil {
			return err
		}
		return asNode(name, options.Times, func(ctx context.Context, node *ddsbridge.Node, _ *ddsbridge.Graph) error {
			pub, err := ddsbridge.NewDynamicPublisher(node, name, definition, profile)
			if err != nil {
				return err
			}
			return topic.Publish(ctx, pub, message, options)
		})
	}
	return cmd
}
