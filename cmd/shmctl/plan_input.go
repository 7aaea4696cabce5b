package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
)

// planInput returns the system to plan, and words for where it came from that hold no folder, so that
// generated files are the same in every checkout.
func (o *planOptions) planInput(cmd *cobra.Command, args []string) (system *config.System, origin string, err error) {
	switch {
	case len(o.bags.paths) > 0 && len(args)+len(o.bounds) > 0:
		return nil, "", misuse("--bag stands in for a manifest, types and --bound; repeat it for several recordings")
	case len(o.bags.paths) > 0:
		return o.bags.system(cmd, o.interfaces)
	case cmd.Flags().Changed("headroom"):
		return nil, "", misuse("--headroom is for --bag")
	}
	if len(args) > 1 || len(args) == 1 && namesType(args[0]) {
		system, err = o.systemOfTypes(args)
		return system, strings.Join(args, ", "), err
	}
	if len(o.bounds) > 0 || o.manifest != "" {
		return nil, "", misuse("--bound and --write-manifest are for planning without a manifest")
	}
	path := config.DefaultPath
	if len(args) == 1 {
		path = args[0]
	}
	if system, err = config.Load(path); err != nil {
		return nil, "", err
	}
	if len(system.Topics)+len(system.Processes)+system.Plan.Nodes == 0 {
		return nil, "", fmt.Errorf("%s declares no topic and no process", system.File)
	}
	return system, filepath.Base(system.File), nil
}

func namesType(arg string) bool {
	if _, err := os.Stat(arg); err == nil || strings.EqualFold(filepath.Ext(arg), ".toml") {
		return false
	}
	_, err := rosidl.CanonicalName(arg)
	return err == nil
}

// systemOfTypes has a topic for each type, with ROS's default QoS, one publisher and one subscription.
func (o *planOptions) systemOfTypes(names []string) (*config.System, error) {
	for _, name := range names {
		if !namesType(name) {
			return nil, misuse("%q is not a type's name; give one manifest, or types such as sensor_msgs/msg/Image", name)
		}
	}
	bounds, err := parseBoundFlags(o.bounds)
	if err != nil {
		return nil, err
	}
	registry, err := rosidl.Open(o.interfaces...)
	if err != nil {
		return nil, err
	}
	messages, problems := findMessages(registry, names)
	if len(problems) > 0 {
		return nil, errors.Join(problems...)
	}
	shares, err := shareBounds(bounds, messages)
	if err != nil {
		return nil, err
	}
	system, uses := config.New(), map[string]int{}
	for i, message := range messages {
		name, kind := "/"+message.Name, rosname.Topic
		if _, category, _ := rosidl.SplitName(message.Name); category != "msg" {
			name, kind = serviceHalf(name)
		}
		if uses[message.Name]++; uses[message.Name] > 1 {
			name += fmt.Sprint("_", uses[message.Name])
		}
		if kind != rosname.Topic {
			name = rosname.DDSTopic(kind, name)
		}
		topic := system.AddTopic(name)
		topic.Type, topic.Bounds = message.Name, shares[i]
	}
	return system, nil
}

func serviceHalf(name string) (string, rosname.Kind) {
	if service, ok := strings.CutSuffix(name, "_Request"); ok {
		return service, rosname.Request
	}
	if service, ok := strings.CutSuffix(name, "_Response"); ok {
		return service, rosname.Reply
	}
	return name, rosname.Topic
}
