package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/ddsbridge/gen"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/internal/terminal"
)

type genOptions struct {
	interfaces      []string
	out, importPath string
	check           bool
}

func newGenCommand() *cobra.Command {
	var options genOptions
	cmd := &cobra.Command{
		Use:   "gen [PACKAGE|TYPE...]",
		Short: "Write Go types for messages, services and actions",
		Long: `Write a Go package for each ROS package named and for those it depends on. A type stands for
its whole package. With no argument, write every package under --interfaces.`,
		Example: "  shmctl gen --interfaces src --out msgs\n  shmctl gen visualization_msgs",
		RunE:    options.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&options.interfaces, "interfaces", nil, "search `DIR` for definitions before AMENT_PREFIX_PATH")
	flags.StringVarP(&options.out, "out", "o", "msgs", "write the packages into `DIR`")
	flags.StringVar(&options.importPath, "import-path", "", "the import `PATH` of --out (default: from go.mod)")
	flags.BoolVar(&options.check, "check", false, "write nothing, and fail if a file is missing or stale")
	return cmd
}

func (o *genOptions) run(cmd *cobra.Command, args []string) error {
	if len(args)+len(o.interfaces) == 0 {
		return misuse("name a package, or a folder with --interfaces")
	}
	files, err := o.generate(args)
	if errors.Is(err, gen.ErrNoImportPath) {
		return fmt.Errorf("%w: write inside a Go module, or give --import-path", err)
	} else if err != nil {
		return err
	}
	if o.check {
		files, err = gen.Stale(o.out, files)
	} else {
		err = gen.Write(o.out, files)
	}
	if err != nil {
		return err
	}
	for _, file := range files {
		fmt.Fprintln(cmd.OutOrStdout(), terminal.Text(filepath.Join(o.out, file.Path)))
	}
	if o.check && len(files) > 0 {
		return errors.New("these files are stale: run the command again without --check")
	}
	return nil
}

func (o *genOptions) generate(names []string) ([]gen.File, error) {
	registry, err := rosidl.Open(o.interfaces...)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		if names, err = localInterfaces(registry, o.interfaces); err != nil {
			return nil, err
		}
	}
	packages := make([]string, len(names))
	for i, name := range names {
		if packages[i] = strings.TrimSuffix(name, "/"); strings.ContainsAny(packages[i], "/:.") {
			declared, err := registry.Interface(name)
			if err != nil {
				return nil, err
			}
			packages[i], _, _ = rosidl.SplitName(declared.Name)
		}
	}
	if o.importPath == "" {
		if o.importPath, err = gen.ImportPath(o.out); err != nil {
			return nil, err
		}
	}
	return gen.Generate(registry, o.importPath, packages...)
}
