package watch

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/internal/environ"
	"github.com/shmctl/shmctl/launch"
)

// A network follows DDS discovery. It stays off shared memory, so it takes no port and no chunk.
type network struct {
	off bool
	// env is ours as it was before we joined.
	env      environ.List
	settings []string
	// anchor is the daemon's generation for which settings were taken from one of its clients.
	anchor int
	graph  *ddsbridge.Graph
	joined time.Time
	// problem says why there is no graph.
	problem string

	latest ddsbridge.Snapshot
	taken  time.Time
	// shared has the participants and endpoints that were seen on shared memory. Discovery is slower
	// to notice that they have gone.
	shared map[ddsbridge.GUID]bool
}

// refresh comes before the look at shared memory, where an endpoint shows sooner.
func (n *network) refresh() {
	const freshFor = 90 * time.Millisecond
	if n.graph != nil && time.Since(n.taken) > freshFor {
		n.latest, n.taken = n.graph.Snapshot(), time.Now()
	}
}

// add tells a sight what discovery knows.
func (n *network) add(sight *Sight) {
	if n.off {
		return
	}
	n.join(sight)
	var found int
	found, n.shared = merge(sight, n.latest, n.shared)
	sight.Discovery = Discovery{Active: n.graph != nil, Problem: n.problem}
	const enoughToMeet = 800 * time.Millisecond
	if n.graph != nil && found == 0 && time.Since(n.joined) > enoughToMeet && slices.ContainsFunc(sight.Parties, (*Party).SpeaksDDS) {
		sight.Discovery.Problem = "DDS discovery finds none of the processes; use their network and CYCLONEDDS_URI"
	}
}

// SpeaksDDS reports whether the party has an endpoint of DDS.
func (p *Party) SpeaksDDS() bool {
	return slices.ContainsFunc(p.Ends, func(e *End) bool { _, isDDS := e.Topic.Channel(); return isDDS })
}

// join waits for a sign of DDS, so that watching plain iceoryx sends nothing to the network.
func (n *network) join(sight *Sight) {
	if n.anchor == sight.Daemon.Generation || sight.Daemon.Stopped {
		return
	}
	env := n.env
	if at := slices.IndexFunc(sight.Parties, (*Party).SpeaksDDS); at >= 0 {
		n.anchor, env = sight.Daemon.Generation, withDomainOf(sight.Parties[at], env)
	} else if n.settings != nil || cmp.Or(env.Get("ROS_DISTRO"), env.Get("CYCLONEDDS_URI")) == "" {
		return
	}
	guest, err := launch.Join(launch.JoinOptions{Env: env, Shm: config.ShmOff})
	settings := slices.Concat(env, guest.Settings)
	if slices.Equal(settings, n.settings) {
		return
	}
	if n.settings = settings; err == nil {
		err = errors.Join(n.close(), n.open(settings))
	}
	if n.problem = ""; errors.Is(err, ddsbridge.ErrNoLibrary) {
		n.problem = "Cyclone DDS's libddsc is not to be found; source your ROS 2 installation"
	} else if err != nil {
		n.problem = err.Error()
	}
}

// DomainVariables decide whom a ROS 2 process meets, beside CYCLONEDDS_URI.
var DomainVariables = []string{"ROS_DOMAIN_ID", "ROS_LOCALHOST_ONLY", "ROS_AUTOMATIC_DISCOVERY_RANGE", "ROS_STATIC_PEERS"}

// withDomainOf takes the party's settings if they can be read. Our own would show another system.
func withDomainOf(p *Party, env environ.List) environ.List {
	process, err := procfs.NewProc(p.Pid)
	if err != nil || !p.Visible {
		return env
	}
	theirs, err := process.Environ()
	if err != nil {
		return env
	}
	for _, key := range DomainVariables {
		if value, set := environ.List(theirs).Lookup(key); set || env.Get(key) != "" {
			env = env.With(key, value)
		}
	}
	return env
}

// open changes this process's environment, which is where ddsbridge takes its settings from.
func (n *network) open(settings []string) (err error) {
	for _, setting := range settings {
		if key, value, _ := strings.Cut(setting, "="); key != "" {
			err = errors.Join(err, os.Setenv(key, value))
		}
	}
	if err == nil {
		n.graph, err = ddsbridge.NewGraph(context.Background(), ddsbridge.WithoutSharedMemory())
	}
	n.joined = time.Now()
	return err
}

func (n *network) settle(ctx context.Context) {
	if n.graph != nil {
		_ = n.graph.Settle(ctx) // fails only when ctx ends, and then we take what there is
	}
}

func (n *network) close() error {
	graph := n.graph
	if n.graph, n.latest = nil, (ddsbridge.Snapshot{}); graph == nil {
		return nil
	}
	return graph.Close()
}
