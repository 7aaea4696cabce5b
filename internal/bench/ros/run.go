// Package ros compares Go nodes with Cyclone DDS programs in C, in turns as package bench does.
package ros

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/internal/bench"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// The contenders besides bench.Ours, which is Go to Go.
const (
	Cyclone = "C to C"
	Mixed   = "Go to C"
	UDP     = "C to C over UDP"
	CLI     = "ros2"
)

// Options choose what to run.
type Options struct {
	// Turns is how often each contender runs each case, for about Length.
	Turns  int
	Length time.Duration
}

// A Runner runs the cases. It takes the machine's RouDi address and uses the network, so it belongs in a sandbox.
type Runner struct {
	Options
	self, peer string
	// shared and network are the environments with shared memory on and off.
	shared, network []string
	// Close stops the daemon.
	Close func() error
}

var pools = []roudi.Segment{{Pools: []roudi.Pool{{Size: 2048, Count: 512}, {Size: 2<<20 + 64, Count: 10}, {Size: 6 << 20, Count: 10}}}}

// Start builds the C peer in folder and starts a daemon, which all contenders use.
func Start(ctx context.Context, options Options, folder string) (r *Runner, err error) {
	r = &Runner{Options: options}
	if r.self, err = os.Executable(); err != nil {
		return nil, err
	}
	if r.peer, err = buildPeer(ctx, folder); err != nil {
		return nil, err
	}
	plain := append(os.Environ(), "CYCLONEDDS_URI=", "ROS_DOMAIN_ID=0", "ROS_LOCALHOST_ONLY=0", "RMW_IMPLEMENTATION=rmw_cyclonedds_cpp")
	for _, env := range []*[]string{&r.shared, &r.network} {
		uri, err := cyclone.ProcessURI(cyclone.Process{Env: plain, SharedMemory: env == &r.shared})
		if err != nil {
			return nil, err
		}
		*env = slices.Concat(plain, []string{"CYCLONEDDS_URI=" + uri.Value})
	}
	config := filepath.Join(folder, "roudi.toml")
	if err := os.WriteFile(config, rouditoml.Marshal(pools, rouditoml.Comments{}), 0o644); err != nil {
		return nil, err
	}
	r.Close, err = bench.StartDaemon(ctx, r.self, "roudi", "-c", config)
	return r, err
}

// Latency calls emit with the one-way times of each message.
func (r *Runner) Latency(ctx context.Context, emit func(bench.Row)) error {
	inGo, inC := []string{r.self, "bench", "ros", "peer"}, []string{r.peer}
	contenders := []struct {
		name            string
		ping, echo, env []string
	}{{bench.Ours, inGo, inGo, r.shared}, {Cyclone, inC, inC, r.shared}, {Mixed, inGo, inC, r.shared}, {UDP, inC, inC, r.network}}
	for _, c := range [][2]string{{"small", "64 B POD"}, {"large", "2 MiB POD, loaned"}, {"image", "1080p Image, 6.2 MB"}} {
		turns := map[string][]bench.Figure{}
		for range r.Turns {
			for _, who := range contenders {
				var figure bench.Figure
				args := []string{c[0], strconv.FormatInt(r.Length.Milliseconds(), 10)}
				err := r.beside(ctx, who.env, slices.Concat(who.echo, []string{"echo"}, args), func(ctx context.Context) error {
					text, err := output(ctx, who.env, slices.Concat(who.ping, []string{"ping"}, args)...)
					if err == nil {
						_, err = fmt.Sscanf(text, "median_ns=%d p99_ns=%d", &figure.Median, &figure.P99)
					}
					return err
				})
				if err != nil {
					return fmt.Errorf("%s, %s: %w", c[1], who.name, err)
				}
				turns[who.name] = append(turns[who.name], figure)
			}
		}
		emit(bench.MedianRow(c[1], Cyclone, turns))
	}
	return nil
}

// TopicList times how soon each command lists a running peer's topics. ros2 takes part if it is installed.
func (r *Runner) TopicList(ctx context.Context) (bench.Row, error) {
	commands := map[string][]string{bench.Ours: {r.self, "topic", "list"}}
	if ros2, err := exec.LookPath("ros2"); err == nil {
		commands[CLI] = []string{ros2, "topic", "list", "--no-daemon"}
	}
	turns := map[string][]bench.Figure{}
	err := r.beside(ctx, r.shared, []string{r.self, "bench", "ros", "peer", "echo", "image", "0"}, func(ctx context.Context) error {
		time.Sleep(time.Second) // for the peer to start
		for range r.Turns {
			for who, command := range commands {
				start := time.Now()
				text, err := output(ctx, r.shared, command...)
				if err != nil || !strings.Contains(text, "/ping\n/pong\n") {
					return errors.Join(fmt.Errorf("%s listed %q", who, text), err)
				}
				turns[who] = append(turns[who], bench.Figure{Median: time.Since(start)})
			}
		}
		return nil
	})
	if err != nil {
		return bench.Row{}, err
	}
	return bench.MedianRow("topic list", CLI, turns), nil
}

// beside calls work while a command runs.
func (r *Runner) beside(ctx context.Context, env, command []string, work func(context.Context) error) error {
	const hang = 2 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, hang+r.Length)
	defer cancel()
	failure := make(chan error)
	go func() {
		_, err := output(ctx, env, command...)
		if ctx.Err() != nil {
			err = nil // we have ended it
		}
		cancel()
		failure <- err
	}()
	err := work(ctx)
	cancel()
	return errors.Join(<-failure, err)
}

func output(ctx context.Context, env []string, words ...string) (string, error) {
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Env = env
	text, err := cmd.Output()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s", filepath.Base(words[0]), err, ended.Stderr)
	}
	return string(text), err
}
