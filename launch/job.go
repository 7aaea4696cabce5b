package launch

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/roslaunch"
	"github.com/shmctl/shmctl/launch/internal/console"
)

// A job is a process that we start ourselves.
type job struct {
	*config.Process
	program
	settings settings
	outfit   outfit
	// roster is set for a launch file with processes of its own in the manifest.
	roster *roster
}

func (l *Launch) addJobs(processes []*config.Process) error {
	var problems []error
	for _, p := range processes {
		if !p.Startable() {
			continue
		}
		j, err := l.newJob(p)
		if err != nil && !l.lone {
			err = fmt.Errorf("%s: process %s: %w", p.Location(), p.Name, err)
		}
		l.jobs, problems = append(l.jobs, j), append(problems, err)
	}
	return errors.Join(problems...)
}

func (l *Launch) newJob(p *config.Process) (j *job, err error) {
	j = &job{Process: p, settings: l.settingsOf(p)}
	if p.Name == daemonName || p.Name == console.OwnName {
		return nil, errors.New("that name labels the launcher's own output; choose another")
	}
	if j.program, err = resolve(p, l.env.WithAll(p.Env)); err != nil {
		return nil, err
	}
	if err := errors.Join(l.checkReadiness(p), l.addRoster(j)); err != nil {
		return nil, err
	}
	if j.outfit, err = j.settings.apply(l.env, p.Dir); err != nil && !speaksDDS(p) {
		j.outfit, err = outfit{env: l.env.WithAll(p.Env), shared: true}, nil // a fault in Cyclone's settings is not its concern
	}
	return j, err
}

// checkReadiness refuses to wait for a publisher that shared memory will never show.
func (l *Launch) checkReadiness(p *config.Process) error {
	if p.Ready.Topic == "" {
		return nil
	}
	visible := p.Shm != config.ShmOff
	for _, topic := range l.system.Topics {
		if topic.Name == p.Ready.Topic && len(topic.Publishers) > 0 {
			visible = slices.ContainsFunc(topic.Publishers, (*config.Endpoint).Shared)
		}
	}
	if !visible {
		return fmt.Errorf("it is ready when %s has a publisher, which cannot be seen off shared memory; use ready = { output = ... }", p.Ready.Topic)
	}
	return nil
}

// addRoster leaves a launch file alone unless some of its processes have settings of their own.
func (l *Launch) addRoster(j *job) (err error) {
	r := &roster{folder: filepath.Join(l.folder, fmt.Sprint("launch-", len(l.jobs))), Others: settings{Shm: j.Shm, Loans: j.Loans}}
	for _, p := range l.system.Processes {
		// A lone command stands in for whichever launch file the manifest names.
		if p.LaunchedBy == j.Process || (l.lone && roslaunch.Is(j.args) && !p.Startable()) {
			r.Members = append(r.Members, member{roslaunch.Pattern{Name: p.Name, Node: p.Node, Executable: p.Executable}, l.settingsOf(p)})
		}
	}
	if len(r.Members) == 0 {
		return nil
	}
	if !roslaunch.Is(j.args) {
		return fmt.Errorf("%s has it as launched_by, but it does not run ros2 launch", r.Members[0].Name)
	}
	// Loans are handed out one process at a time, never inherited.
	j.roster, j.settings.Loans = r, false
	j.args, err = roslaunch.WithPrefix(j.args, []string{l.self, PrefixCommand, r.folder})
	return err
}
