package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/config"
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
	if base, err := os.Stat(planned.System.Cyclone.Base); err == nil {
		for _, name := range []string{plan.SharedMemoryFile, plan.NetworkFile} {
			if target, err := os.Stat(filepath.Join(o.out, name)); err == nil && os.SameFile(base, target) {
				return nil, fmt.Errorf("the base file %s would be replaced, and later plans need it: rename it, or give another --out", planned.System.Cyclone.Base)
			}
		}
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
		err = errors.Join(fmt.Errorf("the generated files are stale: plan again with the same flags, --out %s and no --check", dir), errors.Join(stale...))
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
	rebase := func(path string) string {
		if absolute, err := filepath.Abs(path); err == nil && path != "" && !filepath.IsAbs(path) {
			path, _ = filepath.Rel(dir, absolute) // cannot fail for two absolute paths
		}
		return path
	}
	saved := *system
	saved.Interfaces, saved.Cyclone.Base = nil, rebase(system.Cyclone.Base)
	for _, folder := range system.Interfaces {
		saved.Interfaces = append(saved.Interfaces, rebase(folder))
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := textfile.Write(o.manifest, config.Marshal("Written by shmctl plan from "+origin+". It is yours to edit.", &saved)); err != nil {
		return err
	}
	cmd.PrintErrln("wrote", terminal.Text(o.manifest))
	return nil
}
