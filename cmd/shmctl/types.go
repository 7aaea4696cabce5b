package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

type typesOptions struct {
	interfaces, bounds []string
	format             *string
}

func newTypesCommand() *cobra.Command {
	var options typesOptions
	cmd := &cobra.Command{
		Use:   "types [TYPE...]",
		Short: "Show which message types can be loaned, and their sizes",
		Long: `Show whether each type is plain data (POD) and so can be loaned, the field that keeps it from
being so, the size of its C struct, and its least and greatest serialized size.

With no TYPE, show every type under --interfaces, or without that flag every type known.`,
		Example: "  shmctl types --interfaces src\n  shmctl types sensor_msgs/msg/Image --bound data=1920x1080xrgb8",
		RunE:    options.run,
	}
	cmd.Flags().StringArrayVar(&options.interfaces, "interfaces", nil, "search `DIR` for definitions before AMENT_PREFIX_PATH")
	cmd.Flags().StringArrayVar(&options.bounds, "bound", nil, "the most elements of a field, as `FIELD=N`; N can be 6MiB, 1920x1080xrgb8 or 131072x32")
	options.format = formatFlag(cmd)
	return cmd
}

func (o *typesOptions) run(cmd *cobra.Command, names []string) error {
	bounds, err := parseBoundFlags(o.bounds)
	if err != nil {
		return err
	}
	registry, err := rosidl.Open(o.interfaces...)
	if err != nil {
		return err
	}
	if len(names) == 0 && len(o.interfaces) == 0 {
		names = registry.Names()
	} else if len(names) == 0 {
		if names, err = localInterfaces(registry, o.interfaces); err != nil {
			return err
		}
	}

	// One broken definition does not hide the others.
	messages, problems := findMessages(registry, names)
	shares, err := shareBounds(bounds, messages)
	if err != nil {
		return errors.Join(append(problems, err)...)
	}
	reports := []typeReport{}
	for i, m := range messages {
		report, err := reportType(m, shares[i])
		reports, problems = append(reports, report), append(problems, err)
	}
	if *o.format == "json" {
		err = writeJSON(cmd.OutOrStdout(), reports)
	} else if len(reports) > 0 {
		err = writeTypeTable(cmd.OutOrStdout(), reports)
	}
	return errors.Join(append(problems, err)...)
}

func localInterfaces(registry *rosidl.Registry, folders []string) ([]string, error) {
	names := registry.LocalNames()
	if len(names) == 0 {
		return nil, fmt.Errorf("found no definitions under %s: they belong in PACKAGE/msg, PACKAGE/srv or PACKAGE/action, with the package's name in lower case", strings.Join(folders, ", "))
	}
	return names, nil
}

// findMessages expands a service or an action into its messages. It reports each fault once, however
// many types it breaks.
func findMessages(registry *rosidl.Registry, names []string) (messages []*rosidl.Message, problems []error) {
	reported := map[string]bool{}
	for _, name := range names {
		if m, err := registry.Message(name); err == nil {
			messages = append(messages, m)
		} else if declared, err := registry.Interface(name); err == nil {
			messages = append(messages, declared.Messages...)
		} else if text := err.Error(); !reported[text] {
			reported[text], problems = true, append(problems, err)
		}
	}
	return messages, problems
}

func parseBoundFlags(flags []string) (rosidl.Bounds, error) {
	bounds := rosidl.Bounds{}
	for _, flag := range flags {
		path, text, ok := strings.Cut(flag, "=")
		if !ok {
			return nil, misuse("--bound takes FIELD=N, not %q", flag)
		}
		elements, err := rosidl.ParseBound(text)
		if err != nil {
			return nil, misuse("--bound %s: %w", path, err)
		}
		bounds[strings.TrimSpace(path)] = elements
	}
	return bounds, nil
}

// shareBounds gives each message the bounds of the fields it has. A bound that fits none is an error.
func shareBounds(bounds rosidl.Bounds, messages []*rosidl.Message) ([]rosidl.Bounds, error) {
	shares := make([]rosidl.Bounds, len(messages))
	for i := range shares {
		shares[i] = rosidl.Bounds{}
	}
	for _, path := range slices.Sorted(maps.Keys(bounds)) {
		used := false
		for i, m := range messages {
			if m.CheckBound(path) == nil {
				shares[i][path], used = bounds[path], true
			}
		}
		if !used && len(messages) > 0 {
			return nil, messages[0].CheckBound(path)
		}
	}
	return shares, nil
}
