package main

import (
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
)

var completionWriters = map[string]func(root *cobra.Command, w io.Writer) error{
	"bash": func(root *cobra.Command, w io.Writer) error { return root.GenBashCompletionV2(w, true) },
	"fish": func(root *cobra.Command, w io.Writer) error { return root.GenFishCompletion(w, true) },
	"zsh":  (*cobra.Command).GenZshCompletion,
}

// newCompletionCommand replaces cobra's, which answers an unknown shell with its help and status 0.
func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "completion bash|fish|zsh",
		Short:     "Print a shell's completion script",
		Long:      `Print the script that completes shmctl's commands and flags. The packages and "make install" install it.`,
		Example:   "  source <(shmctl completion bash)",
		ValidArgs: slices.Sorted(maps.Keys(completionWriters)),
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			return completionWriters[args[0]](cmd.Root(), cmd.OutOrStdout())
		},
	}
}
