package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/environ"
	"github.com/shmctl/shmctl/rmwshm/host"
)

// JoinOptions describe a process that is to join the system that runs on this machine.
type JoinOptions struct {
	// Env is the environment that it would otherwise have.
	Env   []string
	Shm   config.ShmMode
	Loans bool
	// Command is what it will run, if that is known.
	Command []string
}

// A Guest is the environment for joining.
type Guest struct {
	// Settings are the variables to set, as KEY=VALUE.
	Settings []string
	// Warnings are for the user.
	Warnings []string

	env environ.List
}

// Join works out a guest's environment. Its own DDS settings are kept, and those that it lacks are
// the running system's. With ShmAuto a daemon must be running.
func Join(options JoinOptions) (Guest, error) {
	machine, err := host.Open("")
	if err != nil {
		return Guest{}, err
	}
	var guest Guest
	if options.Shm == config.ShmAuto {
		if err := machine.Probe(); errors.Is(err, fs.ErrPermission) {
			return Guest{}, fmt.Errorf("%s: %w; run as RouDi's user, and see 'shmctl doctor'", machine.Socket(), err)
		} else if err != nil {
			return Guest{}, fmt.Errorf("no RouDi is running at %s; start the system with 'shmctl up' first", machine.Socket())
		}
		if onlyAsks(options.Command) {
			options.Shm = config.ShmOff
		} else if seen, _, err := machine.Look(); err == nil && seen.Daemon.Stock {
			guest.Warnings = append(guest.Warnings, stockCaveat)
		}
	}

	env := anchorURI(options.Env, config.Cyclone{})
	system := readRecord(machine)
	for _, key := range networkVariables {
		theirs, set := system.Lookup(key)
		if ours := env.Get(key); ours == "" && set {
			env = env.With(key, theirs)
		} else if key == domainVariable && system != nil && domainOf(env) != domainOf(system) {
			guest.Warnings = append(guest.Warnings, fmt.Sprintf("%s is %s here and %s in the running system, so they will not meet", key, ours, domainOf(system)))
		}
	}
	worn, err := settings{Shm: options.Shm, Loans: options.Loans}.apply(env, "")
	if err != nil {
		return Guest{}, err
	}
	if worn.uncured != "" {
		guest.Warnings = append(guest.Warnings, worn.caveat("this environment"))
	}
	guest.env, guest.Settings = worn.env, changes(options.Env, worn.env)
	return guest, nil
}

// onlyAsks recognises the ros2 tools that carry no large data. They gain nothing from shared memory,
// and "ros2 param dump" makes more clients than a process can have on it.
func onlyAsks(command []string) bool {
	return len(command) > 1 && filepath.Base(command[0]) == "ros2" &&
		slices.Contains([]string{"component", "daemon", "doctor", "lifecycle", "node", "param"}, command[1])
}

func domainOf(env environ.List) string {
	if domain := env.Get(domainVariable); domain != "" {
		return domain
	}
	return "0"
}

// Exec replaces this process with command. It returns only on failure.
func (g Guest) Exec(command []string) error {
	found, err := find(command, g.env, "")
	if err != nil {
		return err
	}
	return found.become(g.env)
}
