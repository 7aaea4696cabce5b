package launch

import (
	"html"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/internal/environ"
)

const (
	uriVariable   = "CYCLONEDDS_URI"
	rmwVariable   = "RMW_IMPLEMENTATION"
	loansVariable = "ROS_DISABLE_LOANED_MESSAGES"
	cycloneRMW    = "rmw_cyclonedds_cpp"
)

// settings are what makes one process's environment differ from the one it inherits. The fields are
// exported for the file that a launch prefix reads.
type settings struct {
	Env   map[string]string
	Shm   config.ShmMode
	Loans bool
	// Interface is the manifest's.
	Interface string
}

// An outfit is a process's whole environment.
type outfit struct {
	env    environ.List
	shared bool
	// uncured says why shared memory does not work well under the user's own Cyclone settings.
	uncured string
}

// apply keeps what the user has configured and adds only what shared memory needs. Applying it to its
// own result changes nothing.
func (s settings) apply(inherited environ.List, dir string) (outfit, error) {
	env := inherited.With(rmwVariable, cycloneRMW)
	if s.Loans {
		env = env.With(loansVariable, "0")
	}
	env = withInterface(env.WithAll(s.Env), s.Interface)
	process := cyclone.Process{Env: env, Dir: dir, SharedMemory: s.Shm != config.ShmOff}
	uri, err := cyclone.ProcessURI(process)
	uncured := uri.Uncured
	if uncured != "" && s.Shm == config.ShmAuto {
		process.SharedMemory = false
		uri, err = cyclone.ProcessURI(process)
	}
	return outfit{env.With(uriVariable, uri.Value), process.SharedMemory, uncured}, err
}

// anchorURI puts the project's own Cyclone files in front of the shell's settings, and makes file
// names absolute, since processes have working folders of their own.
func anchorURI(env environ.List, project config.Cyclone) environ.List {
	uri := env.Get(uriVariable)
	inline := len(uri)
	if at := strings.IndexByte(uri, '<'); at >= 0 {
		inline = at
	}
	var items []string
	for _, item := range append([]string{project.Base, project.Config}, strings.Split(uri[:inline], ",")...) {
		name := strings.TrimPrefix(strings.TrimLeft(item, " \t\r\n"), "file://")
		if name == "" {
			continue
		}
		if absolute, err := filepath.Abs(name); err == nil && !strings.Contains(absolute, ",") {
			name = absolute
		}
		// Read twice, a file would select its interfaces twice, which Cyclone refuses.
		if item = "file://" + name; !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	if inline < len(uri) {
		items = append(items, uri[inline:])
	}
	if len(items) == 0 {
		return env
	}
	return env.With(uriVariable, strings.Join(items, ","))
}

// withInterface selects the manifest's network interface, unless the user's settings select one.
func withInterface(env environ.List, name string) environ.List {
	uri := env.Get(uriVariable)
	if name == "" || name == cyclone.AnyInterface || name == cyclone.NoInterface || len(cyclone.CheckURI(uri, cyclone.Options{Env: env}).Interfaces()) > 0 {
		return env
	}
	item := `<General><Interfaces><NetworkInterface name="` + html.EscapeString(name) + `"/></Interfaces></General>`
	return env.With(uriVariable, strings.TrimSuffix(item+","+uri, ","))
}

// caveat is the sentence for the user about an uncured process.
func (o outfit) caveat(name string) string {
	if o.shared {
		return name + " has shared memory as asked, but " + o.uncured
	}
	return name + " stays off shared memory: " + o.uncured
}

// changes lists, in order, the settings of after that before lacks. Ours are listed even so.
func changes(before, after environ.List) []string {
	changed := slices.DeleteFunc(slices.Clone(after), func(setting string) bool {
		key, _, _ := strings.Cut(setting, "=")
		return key != uriVariable && key != rmwVariable && slices.Contains(before, setting)
	})
	slices.Sort(changed)
	return changed
}
