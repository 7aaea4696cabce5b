package main

import (
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/doctor"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/terminal"
)

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [MANIFEST]",
		Short: "Find what keeps shared memory from working on this machine",
		Long: `Look at /dev/shm, the running RouDi, this user's groups, and this shell's ROS 2 and Cyclone DDS
settings, and say how to mend each fault. Run it where, and as whom, the failing program runs.`,
		Example: `  shmctl doctor
  shmctl doctor --fix`,
		Args: cobra.MaximumNArgs(1),
	}
	var options doctor.Options
	cmd.Flags().BoolVar(&options.Fix, "fix", false, "remove the files of processes that have died; nothing in use is touched")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 1 {
			if options.System, err = config.Load(args[0]); err != nil {
				return err
			}
		} else if _, err := os.Stat(config.DefaultPath); err == nil {
			if options.System, err = config.Load(config.DefaultPath); err != nil {
				printWarnings(cmd, []string{config.DefaultPath + " is left out, as it has errors; see 'shmctl check'"})
				options.System = nil
			}
		}
		report, err := doctor.Examine(cmd.Context(), options)
		if err != nil {
			return err
		}
		if *format == "json" {
			err = writeJSON(cmd.OutOrStdout(), report)
		} else {
			err = writeExamination(cmd.OutOrStdout(), report)
		}
		if err == nil && finding.Any(report.Findings, finding.Error) {
			return statusFailed
		}
		return err
	}
	return cmd
}

func writeExamination(w io.Writer, report doctor.Report) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, fact := range report.Facts {
		fmt.Fprintf(table, "%s\t%s\n", fact.Subject, terminal.Text(fact.State))
	}
	fmt.Fprintln(table)
	if err := table.Flush(); err != nil {
		return err
	}
	if err := finding.WriteText(w, report.Findings); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w, finding.Summary(report.Findings))
	return err
}
