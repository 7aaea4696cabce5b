package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// newHelpCommand replaces cobra's, which takes an unknown command for a success.
func newHelpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND...]",
		Short:   "Describe a command",
		Long:    "Describe a command and its flags, as its --help does.",
		Example: "  shmctl help topic echo",
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
			if parent, unknown, _ := cmd.Root().Find(args); len(unknown) == 0 {
				for _, child := range parent.Commands() {
					if child.IsAvailableCommand() && strings.HasPrefix(child.Name(), typed) {
						names = append(names, cobra.CompletionWithDesc(child.Name(), child.Short))
					}
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			subject, unknown, err := cmd.Root().Find(args)
			if err == nil {
				err = cobra.NoArgs(subject, unknown)
			}
			if err != nil {
				return misuseError{err}
			}
			subject.InitDefaultHelpFlag()
			subject.InitDefaultVersionFlag()
			return subject.Help()
		},
	}
}
