package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/launch"
)

func newEnvCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "env",
		Short: "Print the environment for joining a running system",
		Long: `Print the shell commands that put this terminal's ROS 2 programs on the running system's shared
memory. The shell's own DDS settings are kept, and those it lacks are the system's.`,
		Example: `  eval "$(shmctl env)"`,
		Args:    cobra.NoArgs,
	}
	join, format := joinFlags(cmd), formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		guest, err := join(nil)
		if err != nil {
			return err
		}
		var script strings.Builder
		values := map[string]string{}
		for _, setting := range guest.Settings {
			key, value, _ := strings.Cut(setting, "=")
			values[key] = value
			fmt.Fprintf(&script, "export %s=%s\n", key, terminal.Command(value))
		}
		if *format == "json" {
			return writeJSON(cmd.OutOrStdout(), values)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), script.String())
		return err
	}
	return cmd
}

func newExecCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "exec -- COMMAND...",
		Short:   "Run a command as part of a running system",
		Long:    `Become COMMAND, with the environment that "shmctl env" prints.`,
		Example: `  shmctl exec -- ros2 topic hz /camera/image`,
		Args:    cobra.MinimumNArgs(1),
	}
	cmd.Flags().SetInterspersed(false)
	join := joinFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		guest, err := join(args)
		if err != nil {
			return err
		}
		return guest.Exec(args)
	}
	return cmd
}

// joinFlags adds the flags of env and exec, and returns the function that acts on them.
func joinFlags(cmd *cobra.Command) func(command []string) (launch.Guest, error) {
	shm := shmFlag(cmd)
	loans := cmd.Flags().Bool("loans", false, "let subscriptions borrow their messages")
	return func(command []string) (launch.Guest, error) {
		guest, err := launch.Join(launch.JoinOptions{Env: os.Environ(), Shm: config.ShmMode(*shm), Loans: *loans, Command: command})
		printWarnings(cmd, guest.Warnings)
		return guest, err
	}
}

func shmFlag(cmd *cobra.Command) *string {
	return choiceFlag(cmd, "shm", "", "use shared memory; auto does unless that would lose messages",
		string(config.ShmAuto), string(config.ShmOn), string(config.ShmOff))
}

func printWarnings(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		cmd.PrintErrln("shmctl: warning:", terminal.Text(warning))
	}
}
