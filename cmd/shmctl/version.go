package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by "make VERSION=...", for source that has no git history.
var version string

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// thisBuild has the version that Go recorded: a tag, or else the time and hash of the commit.
func thisBuild() build {
	var recorded string
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = info.Main.Version
	}
	return build{cmp.Or(version, recorded, "(devel)"), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
}

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Long: `Print the version: a release's tag, or else the time and hash of the commit, with +dirty if files were
changed. It is (devel) if the build had no git history to read.`,
		Example: `  shmctl version
  shmctl version --format json`,
		Args: cobra.NoArgs,
	}
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *format == "json" {
			return writeJSON(cmd.OutOrStdout(), thisBuild())
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "shmctl version", thisBuild().Version)
		return err
	}
	return cmd
}
