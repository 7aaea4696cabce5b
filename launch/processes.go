package launch

import (
	"bytes"
	"cmp"
	"strconv"
	"sync"
	"time"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/roslaunch"
	"github.com/shmctl/shmctl/launch/internal/console"
	"github.com/shmctl/shmctl/launch/internal/explain"
	"github.com/shmctl/shmctl/launch/internal/supervise"
)

// readyTimeout bounds the wait for a process that does not set its own.
const readyTimeout = time.Minute

var restarts = map[config.RestartWhen]supervise.Restart{config.OnFailure: supervise.OnFailure, config.Always: supervise.Always}

// processes translates the launch for the supervisor.
func (r *run) processes(quiet bool) []supervise.Process {
	var processes []supervise.Process
	var first []string
	if r.daemon.running {
		close(r.pools.serving)
	} else {
		processes, first = append(processes, r.daemonProcess(quiet)), []string{daemonName}
	}
	for _, j := range r.jobs {
		process := r.jobProcess(j)
		process.After = append(process.After, first...)
		processes = append(processes, process)
	}
	return processes
}

func (r *run) daemonProcess(quiet bool) supervise.Process {
	serves := sync.OnceFunc(func() { close(r.pools.serving) })
	explainer, env := r.explainer(daemonName), r.env
	process := supervise.Process{
		Name: daemonName, Path: r.daemon.path, Args: r.daemon.args, Env: func() []string { return env },
		Ready: r.pools.serving, ReadyTimeout: readyTimeout, StopTimeout: (guestSeconds + 3) * time.Second, Service: true, Quiet: true,
	}
	source := console.Source{Name: daemonName, Aside: true, Watch: func(lines []byte) {
		if bytes.Contains(lines, []byte(readyLine)) {
			serves()
		}
		explainer.Watch(lines)
	}}
	if quiet {
		process.Args, source.Hide = append(process.Args, "--log-level", "warning"), readyLine
	}
	process.Connect = r.console.Label(source)
	// A second iox-roudi would know nothing of the first one's clients, so only ours is restarted.
	if r.address != nil {
		process.Restart, process.Backoff = supervise.Always, supervise.Backoff{First: 10 * time.Millisecond, Longest: time.Second}
		process.Files = r.address.Files()
		env = env.With("LISTEN_FDS", strconv.Itoa(len(process.Files)))
	}
	return process
}

func (r *run) jobProcess(j *job) supervise.Process {
	process := supervise.Process{
		Name: j.Name, Path: j.path, Args: j.args, Dir: j.Dir, Env: r.environmentOf(j), After: namesOf(j.After),
		OneShot: j.Ready.Exited, ReadyDelay: j.Ready.Delay, ReadyTimeout: cmp.Or(j.Ready.Timeout, readyTimeout),
		Restart: restarts[j.Restart.When], Required: j.Required, StopTimeout: j.StopTimeout,
		Backoff: supervise.Backoff{First: j.Restart.Delay, Longest: j.Restart.MaxDelay, Limit: j.Restart.Limit},
		// Away from a terminal, launch passes SIGINT on, and a second one would cut a node's shutdown short.
		RelaysInterrupt: roslaunch.Is(j.args) && (!r.lone || !r.console.HasKeyboard()),
	}
	explainer := r.explainer(j.Name)
	source := console.Source{Name: j.Name, Watch: explainer.Watch}
	if pattern := j.Ready.Output; pattern != nil {
		ready, matched := make(chan struct{}), false
		process.Ready, source.Watch = ready, func(lines []byte) {
			for line := range bytes.Lines(lines) {
				if !matched && pattern.Match(line[:len(line)-1]) {
					matched = true
					close(ready)
				}
			}
			explainer.Watch(lines)
		}
	} else if j.Ready.Topic != "" {
		process.Ready = r.pools.await(j.Ready.Topic)
	}

	restoreFiles := func() error { return nil }
	if j.roster != nil {
		labels := roslaunch.NewLabels(r.self, j.roster.folder)
		source.Rewrite, restoreFiles = labels.Restore, labels.RestoreFiles
	}
	process.Exited = func(status int) {
		if r.lone {
			r.loneStatus = status
		}
		if err := restoreFiles(); err != nil {
			r.log.Warn().Msgf("the log files of %s keep the prefix's name: %v", j.Name, err)
		}
	}
	if process.Connect = r.console.Label(source); r.lone {
		process.Connect, process.Quiet = r.console.Foreground(source), true
	}
	return process
}

// environmentOf works the Cyclone settings out again at each restart, as interfaces come and go.
func (r *run) environmentOf(j *job) func() []string {
	started := false
	return func() []string {
		if started && speaksDDS(j.Process) {
			if worn, err := j.settings.apply(r.env, j.Dir); err != nil {
				r.log.Warn().Msgf("%s keeps its earlier environment: %v", j.Name, err)
			} else {
				if worn.uncured != "" && j.outfit.uncured == "" {
					r.log.Warn().Msg(worn.caveat(j.Name))
				}
				j.outfit = worn
			}
		}
		started = true
		return j.outfit.env
	}
}

func (r *run) explainer(name string) *explain.Watcher {
	return &explain.Watcher{Report: func(symptom explain.Symptom) {
		r.log.Warn().Msgf("%s: %s%s\n  fix: %s", name, symptom.Cause, r.pools.detail(symptom.Detail), symptom.Fix)
	}}
}
