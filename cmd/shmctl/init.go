package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/starter"
)

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Write a manifest that runs as it is",
		Long:    "Write " + config.DefaultPath + ` with a publisher and a subscriber that "shmctl up" runs with nothing else installed.`,
		Example: "  shmctl init && shmctl up",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := os.OpenFile(config.DefaultPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
			if errors.Is(err, fs.ErrExist) {
				return fmt.Errorf("%s exists already and is left as it is", config.DefaultPath)
			} else if err != nil {
				return err
			}
			_, err = file.Write(starter.Manifest)
			if err = errors.Join(err, file.Close()); err != nil {
				return errors.Join(err, os.Remove(config.DefaultPath))
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Run it with: shmctl up\n", config.DefaultPath)
			return err
		},
	}
}

// newSampleCommand is what the manifest of init runs.
func newSampleCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "sample publish|subscribe",
		Short:     "Be one of the two processes of the manifest that init writes",
		Hidden:    true,
		ValidArgs: []string{"publish", "subscribe"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, _, release := interruptible(cmd.Context())
			defer release()
			if args[0] == "publish" {
				return starter.Publish(ctx, cmd.OutOrStdout())
			}
			return starter.Subscribe(ctx, cmd.OutOrStdout())
		},
	}
}
