package main

import (
	"context"
	"encoding"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/internal/topic"
)

// seconds is a duration flag that also takes a bare number, as ros2's do.
type seconds time.Duration

func (s *seconds) Type() string { return "seconds" }
func (s *seconds) String() string {
	return strconv.FormatFloat(time.Duration(*s).Seconds(), 'g', -1, 64)
}

func (s *seconds) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return errors.New("give seconds, or a duration such as 500ms")
	}
	*s = seconds(d)
	return nil
}

func secondsFlag(cmd *cobra.Command, name string, value time.Duration, usage string) *time.Duration {
	cmd.Flags().Var((*seconds)(&value), name, usage)
	return &value
}

// qosFlags adds ros2's --qos-* flags. The function it returns applies those that were given to a profile.
func qosFlags(cmd *cobra.Command) func(qos.Profile) (qos.Profile, error) {
	flags := cmd.Flags()
	preset := flags.String("qos-profile", "", "one of "+strings.Join(qos.PresetNames(), ", "))
	depth := flags.Uint16("qos-depth", 0, "messages to keep")
	history := flags.String("qos-history", "", "keep_last or keep_all")
	reliability := flags.String("qos-reliability", "", "reliable or best_effort")
	durability := flags.String("qos-durability", "", "volatile or transient_local")
	return func(p qos.Profile) (qos.Profile, error) {
		if *preset != "" {
			var known bool
			if p, known = qos.Preset(*preset); !known {
				return p, misuse("--qos-profile must be one of %s", strings.Join(qos.PresetNames(), ", "))
			}
		}
		if flags.Changed("qos-depth") {
			p.Depth = int(*depth)
		}
		for text, policy := range map[*string]encoding.TextUnmarshaler{history: &p.History, reliability: &p.Reliability, durability: &p.Durability} {
			if *text == "" {
				continue
			}
			if err := policy.UnmarshalText([]byte(*text)); err != nil {
				return p, misuse("%w", err)
			}
		}
		return p, nil
	}
}

// definitionFlags adds --interfaces, and returns the function that finds a message type.
func definitionFlags(cmd *cobra.Command) func(name string) (*rosidl.Message, error) {
	folders := cmd.Flags().StringArray("interfaces", nil, "search `DIR` for definitions before AMENT_PREFIX_PATH")
	return func(name string) (*rosidl.Message, error) {
		registry, err := rosidl.Open(*folders...)
		if err != nil {
			return nil, err
		}
		return registry.Message(name)
	}
}

type nodeJob func(context.Context, *ddsbridge.Node, *ddsbridge.Graph) error

// nodeFlags adds the flags of a command that is a node on a topic, and returns the function that runs it as one.
// With a number of messages, times, being interrupted before the last is a failure.
func nodeFlags(cmd *cobra.Command) func(topicName string, times int, run nodeJob) error {
	flags := cmd.Flags()
	name := flags.StringP("node-name", "n", "", "the node's name (default a hidden one)")
	network := flags.Bool("network", false, "do not use shared memory")
	timeout := secondsFlag(cmd, "timeout", 0, "fail if not done after this long")
	return func(topicName string, times int, run nodeJob) error {
		var options []ddsbridge.Option
		if *network {
			options = append(options, ddsbridge.WithoutSharedMemory())
		}
		if *name == "" {
			*name = fmt.Sprint("_shmctl_", os.Getpid())
		}
		return untilInterrupted(cmd, func(ctx context.Context) error {
			if *timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, *timeout)
				defer cancel()
			}
			node, err := ddsbridge.NewNode(ctx, *name, options...)
			if err != nil {
				return err
			}
			graph, err := ddsbridge.NewGraph(ctx)
			if err != nil {
				return errors.Join(err, node.Close())
			}
			stopExplaining := topic.ExplainMismatches(graph, node.Name(), topicName, cmd.ErrOrStderr())
			err = run(ctx, node, graph)
			if stopExplaining(); errors.Is(err, context.DeadlineExceeded) {
				err = fmt.Errorf("not done after %s", *timeout)
			} else if times > 0 && errors.Is(err, context.Canceled) {
				err = errors.New("interrupted before it was done")
			}
			return errors.Join(err, graph.Close(), node.Close())
		})
	}
}
