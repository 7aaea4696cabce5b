package main

import "github.com/spf13/cobra"

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "shmctl",
		Short:         "Zero-copy shared memory for ROS 2",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newRoudiCommand(),
		newBenchCommand(),
	)
	root.AddCommand(newTypesCommand(), newGenCommand())
	root.AddCommand(newPlanCommand())
	root.AddCommand(newValidateCommand())
	root.AddCommand(newCheckCommand())
	root.AddCommand(newInitCommand(), newUpCommand(), newEnvCommand(), newExecCommand(), newDoctorCommand())
	root.AddCommand(newTopCommand(), newLearnCommand())
	root.AddCommand(newSampleCommand(), newGuardCommand(), newPrefixCommand())
	root.AddCommand(newTopicCommand(), newBridgeCommand())
	return root
}
