package launch

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// A Description is what Run would do.
type Description struct {
	// Daemon has no Command when the one that is running is used.
	Daemon Step `json:"daemon"`
	// Bytes is how much of /dev/shm the pools take.
	Bytes     uint64 `json:"bytes"`
	Pools     []Pool `json:"pools"`
	Processes []Step `json:"processes"`
}

// A Pool is one of the daemon's.
type Pool struct {
	Size  uint32 `json:"size"`
	Count uint32 `json:"count"`
}

// A Step is the start of one process.
type Step struct {
	Name    string   `json:"name"`
	Command []string `json:"command,omitempty"`
	Dir     string   `json:"cwd,omitempty"`
	// Env holds the variables that differ from the launcher's, as KEY=VALUE.
	Env          []string `json:"env,omitempty"`
	SharedMemory bool     `json:"shm"`
	After        []string `json:"after,omitempty"`
	// LaunchedBy is set, in place of Command, for a process that a launch file starts.
	LaunchedBy string `json:"launched_by,omitempty"`
}

// Describe returns the commands and environments, and starts nothing.
func (l *Launch) Describe() Description {
	d := Description{
		Daemon:    Step{Name: string(l.daemon.kind()), Command: l.daemon.commandLine(), SharedMemory: true},
		Bytes:     plan.Footprint(l.daemon.kind(), l.daemon.segments),
		Processes: []Step{},
	}
	for _, pool := range allPools(l.daemon.segments) {
		d.Pools = append(d.Pools, Pool(pool))
	}
	for _, j := range l.jobs {
		d.Processes = append(d.Processes, Step{
			Name: j.Name, Command: j.commandLine(), Dir: from(j.Dir, "."), After: namesOf(j.After),
			Env: changes(os.Environ(), j.outfit.env), SharedMemory: j.outfit.shared,
		})
		if j.roster == nil {
			continue
		}
		for _, each := range j.roster.Members {
			if worn, err := each.Settings.apply(j.outfit.env, j.Dir); err == nil {
				d.Processes = append(d.Processes, Step{Name: each.Name, LaunchedBy: j.Name, Env: changes(os.Environ(), worn.env), SharedMemory: worn.shared})
			}
		}
	}
	return d
}

func (p program) commandLine() []string {
	if p.path == "" {
		return nil
	}
	return append([]string{p.path}, p.args[1:]...)
}

func allPools(segments []roudi.Segment) (pools []roudi.Pool) {
	for _, segment := range segments {
		pools = append(pools, segment.Pools...)
	}
	return pools
}

func namesOf(processes []*config.Process) (names []string) {
	for _, p := range processes {
		names = append(names, p.Name)
	}
	return names
}

// WriteText writes the description with each command as a shell would take it.
func (d Description) WriteText(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s, with %s of /dev/shm\n", daemonName, config.FormatSize(d.Bytes))
	for _, pool := range d.Pools {
		fmt.Fprintf(&out, "#   %d chunks of %d bytes\n", pool.Count, pool.Size)
	}
	if d.Daemon.Command == nil {
		fmt.Fprintf(&out, "# %s is running already\n", d.Daemon.Name)
	} else {
		fmt.Fprintln(&out, terminal.Command(d.Daemon.Command...))
	}
	for _, step := range d.Processes {
		heading := step.Name + ", shared memory " + map[bool]string{true: "on", false: "off"}[step.SharedMemory]
		if len(step.After) > 0 {
			heading += ", after " + strings.Join(step.After, " and ")
		}
		if step.LaunchedBy != "" {
			heading += ", started by " + step.LaunchedBy
		}
		fmt.Fprintf(&out, "\n# %s\n", terminal.Text(heading))
		if step.Command != nil {
			fmt.Fprintln(&out, terminal.Command("cd", step.Dir))
		}
		for _, setting := range step.Env {
			key, value, _ := strings.Cut(setting, "=")
			fmt.Fprintf(&out, "%s=%s \\\n", terminal.Command(key), terminal.Command(value))
		}
		if step.Command == nil {
			fmt.Fprintln(&out, "  ...")
		} else {
			fmt.Fprintln(&out, " ", terminal.Command(step.Command...))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
