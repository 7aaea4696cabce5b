package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/internal/terminal"
)

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

const (
	statusFailed exitStatus = 1
	statusMisuse exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// misuseError is a mistake on the command line that only the command itself can see.
type misuseError struct{ error }

func misuse(format string, args ...any) error { return misuseError{fmt.Errorf(format, args...)} }

// execute runs root and maps the outcome to an exit status. Whatever cobra rejects before a command
// starts is misuse.
func execute(ctx context.Context, root *cobra.Command) int {
	started := false
	markStart(root, &started)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	// cobra indents its suggestions with a tab, which would be shown as an escape.
	root.PrintErrln("shmctl:", terminal.Lines(strings.ReplaceAll(err.Error(), "\n\t", "\n  ")))
	if _, ok := errors.AsType[misuseError](err); ok || !started {
		root.PrintErrf("See '%s --help'.\n", cmd.CommandPath())
		return int(statusMisuse)
	}
	return int(statusFailed)
}

func markStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		markStart(child, started)
	}
}
