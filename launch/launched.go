package launch

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rs/zerolog"

	"github.com/shmctl/shmctl/internal/roslaunch"
	"github.com/shmctl/shmctl/internal/terminal"
)

// A roster tells the processes of one launch file apart. It lives in a folder of its own, where each
// process also signs in as it starts.
type roster struct {
	Members []member
	// Others are the settings of a process that matches no member.
	Others settings

	folder string
}

type member struct {
	roslaunch.Pattern
	Settings settings
}

const rosterFile = "roster.json"

func (r *roster) write() error {
	text, err := json.Marshal(r)
	if err == nil {
		err = os.Mkdir(r.folder, 0o700)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.folder, rosterFile), text, 0o600)
}

// choose returns the index of the member that fits best, or -1.
func (r *roster) choose(process roslaunch.Identity) int {
	chosen, best := -1, 0
	for i, each := range r.Members {
		if fit := each.Fit(process); fit > best {
			chosen, best = i, fit
		}
	}
	return chosen
}

func (r *roster) matchFile(index int) string {
	return filepath.Join(r.folder, "matched-"+strconv.Itoa(index))
}

// reportAbsent names the members that never ran, since a misspelt name would go unnoticed.
func (r *roster) reportAbsent(log zerolog.Logger, launcher string) {
	for i, each := range r.Members {
		if _, err := os.Stat(r.matchFile(i)); err != nil {
			log.Warn().Msgf("%s started no process that matches %s, so its settings were not used; "+
				"a node is known by the name that the launch file gives it, and one with its own prefix is not seen", launcher, each.Name)
		}
	}
}

// Prefix is the work of the command that "ros2 launch" puts before each process: it gives command its
// settings from the roster in folder, and becomes it. It returns only on failure.
func Prefix(folder string, command []string, stderr io.Writer) error {
	process := roslaunch.Identify(command)
	r := roster{folder: folder}
	text, err := os.ReadFile(filepath.Join(folder, rosterFile))
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	if err == nil {
		err = roslaunch.Sign(folder, process.Executable)
	}
	chosen := r.Others
	if index := r.choose(process); err == nil && index >= 0 {
		chosen, err = r.Members[index].Settings, os.WriteFile(r.matchFile(index), nil, 0o600)
	}
	if err != nil {
		return err
	}

	// The launch file may have changed the environment, so the URI is worked out afresh.
	worn, err := chosen.apply(os.Environ(), "")
	if err != nil {
		return err
	}
	if worn.uncured != "" {
		fmt.Fprintln(stderr, "shmctl:", terminal.Text(worn.caveat(process.Executable)))
	}
	found, err := find(command, worn.env, "")
	if err != nil {
		return err
	}
	return found.become(worn.env)
}
