package main

import "github.com/spf13/cobra"

type commandGroup struct {
	title    string
	commands []func() *cobra.Command
}

func group(title string, commands ...func() *cobra.Command) commandGroup {
	return commandGroup{title, commands}
}

// commandGroups lists every command, in the order of the help.
var commandGroups = []commandGroup{
	group("Prepare a system", newInitCommand, newCheckCommand, newLearnCommand, newPlanCommand, newValidateCommand, newTypesCommand),
	group("Run it", newUpCommand, newExecCommand, newEnvCommand, newRoudiCommand, newBridgeCommand),
	group("Look into it", newTopCommand, newTopicCommand, newDoctorCommand),
	group("Other commands", newGenCommand, newBenchCommand, newVersionCommand, newCompletionCommand, newHelpCommand),
	group("", newSampleCommand, newGuardCommand, newPrefixCommand), // hidden
}

func init() { cobra.EnableCommandSorting = false }

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "shmctl",
		Short: "Zero-copy shared memory for ROS 2",
		Long: `Run ROS 2 on zero-copy shared memory, with no change to its nodes: shmctl checks the code, sizes the
pools, configures Cyclone DDS, and starts the daemon and the processes.

The exit status is 0 if all is well, 1 for an error finding or a failed job, and 2 for misuse.`,
		Example: `  shmctl init && shmctl up                               # try it; needs no ROS
  shmctl check src                                       # what would shared memory break?
  shmctl up -- ros2 launch my_robot bringup.launch.py    # run a system on it
  shmctl top                                             # which topics use it?`,
		Version:           thisBuild().Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	for _, g := range commandGroups {
		if g.title != "" {
			root.AddGroup(&cobra.Group{ID: g.title, Title: g.title + ":"})
		}
		for _, newCommand := range g.commands {
			cmd := newCommand()
			if cmd.GroupID = g.title; cmd.Name() == "help" {
				root.SetHelpCommand(cmd)
			}
			root.AddCommand(cmd)
		}
	}
	return root
}
