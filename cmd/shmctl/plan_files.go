package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/internal/generated"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/internal/textfile"
)

func (o *planOptions) writeFiles(cmd *cobra.Command, planned *plan.Plan, origin string) ([]generated.Status, error) {
	files, err := planned.Files(origin)
	if err != nil {
		return nil, err
	}
	statuses, err := files.Write(o.out, o.force)
	if err != nil {
		return nil, err
	}
	for _, status := range statuses {
		if status.State != generated.Current {
			cmd.PrintErrln("wrote", terminal.Text(status.Path))
		}
	}
	if files.Caveat != "" {
		cmd.PrintErrf("%s: %s\n", plan.SharedMemoryFile, terminal.Text(files.Caveat))
	}
	return statuses, nil
}

func checkPlanFiles(planned *plan.Plan, origin, dir string) ([]generated.Status, error) {
	// A build server has other network interfaces than the robot that the files are for.
	if settings := &planned.System.Cyclone; settings.Interface == "" {
		if text, err := generated.Read(filepath.Join(dir, plan.SharedMemoryFile)); err == nil {
			settings.Interface = cyclone.InterfaceOf(text)
		}
	}
	files, err := planned.Files(origin)
	if err != nil {
		return nil, err
	}
	statuses, err := files.Compare(dir)
	var stale []error
	for _, status := range statuses {
		if status.State != generated.Current {
			stale = append(stale, fmt.Errorf("%s is %s", status.Path, status.State))
		}
	}
	if len(stale) > 0 {
		err = errors.Join(fmt.Errorf("the generated files are stale: plan again with --out %s and without --check", dir), errors.Join(stale...))
	}
	return statuses, err
}

func (o *planOptions) writeManifest(cmd *cobra.Command, system *config.System, origin string) error {
	if _, err := os.Lstat(o.manifest); err == nil && !o.force {
		return fmt.Errorf("%s exists: name another file, or replace it with --force", o.manifest)
	}
	// In the file, paths start from its own folder.
	dir, err := filepath.Abs(filepath.Dir(o.manifest))
	if err != nil {
		return err
	}
	saved := *system
	saved.Interfaces = nil
	for _, folder := range system.Interfaces {
		if absolute, err := filepath.Abs(folder); err == nil && !filepath.IsAbs(folder) {
			folder, _ = filepath.Rel(dir, absolute) // cannot fail for two absolute paths
		}
		saved.Interfaces = append(saved.Interfaces, folder)
	}
	if err := textfile.Write(o.manifest, config.Marshal("Written by shmctl plan from "+origin+". It is yours to edit.", &saved)); err != nil {
		return err
	}
	cmd.PrintErrln("wrote", terminal.Text(o.manifest))
	return nil
}
