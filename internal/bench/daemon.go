package bench

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm/inspect"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// daemonCase names the rows about the daemons themselves, which serve stock clients from iceoryx's default pools.
const daemonCase = "daemon"

// crowds are the numbers of clients, each with a publisher and a subscriber, at which the daemons are timed.
var crowds = []int{0, 10, 250, 1000}

func (r *Runner) compareDaemons(ctx context.Context, emit func(Row)) error {
	var names []string
	turns := map[string]map[string][]Figure{}
	for range r.options.Turns {
		for _, who := range pair {
			err := r.timeDaemon(ctx, who, func(name string, took time.Duration) {
				if turns[name] == nil {
					names, turns[name] = append(names, name), map[string][]Figure{}
				}
				turns[name][who.name] = append(turns[name][who.name], Figure{Median: took})
			})
			if err != nil {
				return fmt.Errorf("%s, %s: %w", daemonCase, who.name, err)
			}
		}
	}
	for _, name := range names {
		emit(MedianRow(name, Stock, turns[name]))
	}
	return nil
}

func (r *Runner) timeDaemon(ctx context.Context, who contender, note func(string, time.Duration)) (err error) {
	command, most := []string{r.self, "roudi", "-l", "warning"}, limits.Processes
	if who.daemon == stockDaemon {
		command, most = []string{r.stock.daemon}, limits.StockProcesses
	}
	start := time.Now()
	daemon, err := startDaemon(ctx, command[0], command[1:])
	if err != nil {
		return err
	}
	note("daemon, start to ready", time.Since(start))
	var clients []*exec.Cmd
	defer func() {
		// iox-roudi aborts if a client that it wants to stop has gone.
		err = errors.Join(err, stopDaemon(daemon))
		for _, client := range clients {
			err = errors.Join(err, kill(client))
		}
	}()
	first, err := r.join(ctx, "first")
	if err != nil {
		return err
	}
	note("  to its first publisher", time.Since(start))
	if err := errors.Join(first.Process.Signal(unix.SIGTERM), first.Wait()); err != nil {
		return err
	}
	for _, crowd := range crowds {
		var joins []time.Duration
		for crowd <= most && len(clients) < crowd {
			start = time.Now()
			client, err := r.join(ctx, fmt.Sprint("client", len(clients)))
			if err != nil {
				return err
			}
			clients, joins = append(clients, client), append(joins, time.Since(start))
		}
		if len(clients) < crowd {
			break
		}
		if crowd > 0 {
			last := joins[len(joins)-crowds[1]:]
			slices.Sort(last)
			note(fmt.Sprintf("  start client %d", crowd), last[len(last)/2])
		}
		note(fmt.Sprintf("  idle CPU a second, %d", crowd), idleCPU(daemon.Process.Pid))
		if crowd == crowds[1] {
			took, err := r.timeReclaim(ctx)
			if err != nil {
				return err
			}
			note("  clean up after kill -9", took)
		}
	}
	return nil
}

// join starts a client and waits until it has its ports.
func (r *Runner) join(ctx context.Context, name string) (*exec.Cmd, error) {
	client := exec.CommandContext(ctx, r.stock.peer, "idle", name)
	output, err := client.StdoutPipe()
	if err == nil {
		err = client.Start()
	}
	if err != nil {
		return nil, err
	}
	defer output.Close()
	if !bufio.NewScanner(output).Scan() {
		return nil, fmt.Errorf("%s did not connect: %w", name, client.Wait())
	}
	return client, nil
}

func kill(client *exec.Cmd) error {
	err := client.Process.Kill()
	_ = client.Wait() // it reports the signal
	return err
}

func idleCPU(pid int) time.Duration {
	const settle, seconds = time.Second, 5 // a whole cycle of our daemon's
	used := func() time.Duration {
		var t unix.Timespec
		_ = unix.ClockGettime(int32(^pid<<3|2), &t) // clock_getcpuclockid of a child that we have not waited for
		return time.Duration(t.Nano())
	}
	time.Sleep(settle)
	before := used()
	time.Sleep(seconds * time.Second)
	return (used() - before) / seconds
}

func (r *Runner) timeReclaim(ctx context.Context) (time.Duration, error) {
	inspector, err := inspect.Open("")
	if err != nil {
		return 0, err
	}
	defer inspector.Close()
	victim, err := r.join(ctx, "victim")
	if err != nil {
		return 0, err
	}
	start := time.Now()
	for err = kill(victim); err == nil; err = ctx.Err() {
		snapshot, err := inspector.Snapshot()
		if err != nil && !errors.Is(err, inspect.ErrChanged) {
			return 0, err
		}
		if err == nil && !slices.ContainsFunc(snapshot.Ports, func(p *inspect.Port) bool { return p.Service.Event == "victim" }) {
			return time.Since(start), nil
		}
	}
	return 0, err
}
