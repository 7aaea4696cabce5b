package supervise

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
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/internal/testenv"
)

// The test program is also its own guard, and a supervisor that a test can kill.
func TestMain(m *testing.M) {
	switch os.Args[1] {
	case "guard":
		Guard(os.Stdin)
	case "supervise":
		service := bench{os.Args[2]}.shell("service", os.Args[3])
		service.Service, service.Ready = true, noted(os.Args[2])
		worker := bench{os.Args[2]}.shell("worker", os.Args[4])
		worker.After = []string{"service"}
		fmt.Println(Run(context.Background(), []Process{service, worker}, Options{GuardArgs: []string{"guard"}}))
	default:
		os.Exit(m.Run())
	}
}

// noted is closed once the first note is there.
func noted(dir string) <-chan struct{} {
	event := make(chan struct{})
	go func() {
		for len(bench{dir}.notes()) == 0 {
			time.Sleep(time.Millisecond)
		}
		close(event)
	}()
	return event
}

func awaitStat(t *testing.T, pid, piece string) {
	t.Helper()
	testenv.Eventually(t, piece, func() bool {
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		return strings.Contains(string(stat), piece)
	})
}

// A bench is a folder in which shell scripts leave notes.
type bench struct{ dir string }

const idle = "; while :; do sleep 0.02; done"

func (b bench) shell(name, script string) Process {
	return Process{
		Name: name, Path: "/bin/sh", Args: []string{"sh", "-c", `note() { echo "$@" >> notes; }; ` + script},
		Env: os.Environ, Dir: b.dir, StopTimeout: testenv.Patience,
	}
}

func (b bench) notes() []string {
	text, _ := os.ReadFile(filepath.Join(b.dir, "notes"))
	return strings.Fields(string(text))
}

func (b bench) await(t *testing.T, count int) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprint(count, " notes"), func() bool { return len(b.notes()) >= count })
}

func (b bench) want(t *testing.T, notes string) {
	t.Helper()
	if got := strings.Join(b.notes(), " "); got != notes {
		t.Errorf("notes: %s\n want: %s", got, notes)
	}
}

// living returns the noted process ids that still run.
func (b bench) living() []string {
	return slices.DeleteFunc(b.notes(), func(note string) bool {
		pid, _ := strconv.Atoi(note)
		found, ok := lookUp(pid)
		return !ok || found.zombie
	})
}

func start(t *testing.T, options Options, processes ...Process) (stop func() error) {
	ctx, cancel := context.WithCancel(t.Context())
	options.GuardArgs = []string{"guard"}
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = Run(ctx, processes, options)
	}()
	t.Cleanup(func() { <-done })
	return func() error {
		cancel()
		<-done
		return err
	}
}

func runToEnd(t *testing.T, processes ...Process) error {
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	err := Run(ctx, processes, Options{GuardArgs: []string{"guard"}})
	if ctx.Err() != nil {
		t.Error("the system did not end by itself")
	}
	return err
}

func TestStartsInOrderAndStopsInReverse(t *testing.T) {
	t.Parallel()
	b := bench{t.TempDir()}
	serving := make(chan struct{})
	first := b.shell("first", `trap 'note first-stops; exit' INT; note first`+idle)
	first.Ready = serving
	setup := b.shell("setup", "sleep 0.1; note setup")
	setup.After, setup.OneShot = []string{"first"}, true
	last := b.shell("last", `trap 'sleep 0.2; note last-stops; exit' INT; note last`+idle)
	last.After = []string{"setup"}
	ready := make(chan struct{})
	stop := start(t, Options{Ready: func() { close(ready) }}, last, setup, first)

	b.await(t, 1)
	time.Sleep(200 * time.Millisecond)
	b.want(t, "first")
	if closed(ready) {
		t.Error("the system is ready before its first process")
	}
	close(serving)
	b.await(t, 3)
	<-ready
	if err := stop(); err != nil {
		t.Error(err)
	}
	b.want(t, "first setup last last-stops first-stops")
}

func TestOutcomes(t *testing.T) {
	t.Parallel()
	never := make(chan struct{})
	for name, c := range map[string]struct {
		script     string
		change     func(*Process)
		alone      bool
		want       string
		wantStatus int
	}{
		"all finish":            {script: "true", alone: true},
		"one fails":             {script: "exit 3", alone: true, want: "p exited with status 3"},
		"required succeeds":     {script: "true", change: func(p *Process) { p.Required = true }},
		"required fails":        {script: "exit 7", change: func(p *Process) { p.Required = true }, want: "p exited with status 7", wantStatus: 7},
		"required is killed":    {script: "kill -SEGV $$", change: func(p *Process) { p.Required = true }, want: "p was killed by SIGSEGV", wantStatus: 139},
		"never ready":           {script: "true" + idle, change: func(p *Process) { p.Ready, p.ReadyTimeout = never, time.Millisecond }, want: "p was not ready after 1ms"},
		"exits before ready":    {script: "true", change: func(p *Process) { p.Ready = never }, want: "p exited with status 0 before it was ready"},
		"set-up fails":          {script: "exit 1", change: func(p *Process) { p.OneShot = true }, want: "p exited with status 1 before it was ready"},
		"restarts run out":      {script: "exit 2", change: func(p *Process) { p.Restart, p.Backoff.Limit = Always, 2 }, alone: true, want: "p exited with status 2"},
		"cannot start":          {change: func(p *Process) { p.Path = "/absent" }, want: "start p: fork/exec /absent: no such file or directory"},
		"service ends":          {script: "true", change: func(p *Process) { p.Service = true }, want: "p exited with status 0, and the system cannot go on without it"},
		"service cannot set up": {script: "exit 1", change: func(p *Process) { p.Service, p.Ready, p.Restart = true, never, Always }, want: "p exited with status 1 before it was ready"},
		"unknown dependency":    {change: func(p *Process) { p.After = []string{"q"} }, want: "p waits for q, which is not started"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := bench{t.TempDir()}
			process, other := b.shell("p", c.script), b.shell("other", "exec sleep 1000")
			if c.change != nil {
				c.change(&process)
			}
			other.Service = c.alone
			err := runToEnd(t, process, other)
			if got := strings.TrimPrefix(fmt.Sprint(err), "<nil>"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if exit, ok := errors.AsType[*ExitError](err); ok != (c.wantStatus != 0) || (ok && exit.Status != c.wantStatus) {
				t.Errorf("got %#v, want status %d", err, c.wantStatus)
			}
		})
	}
}

func TestRestartsUntilSuccessWithGrowingDelays(t *testing.T) {
	t.Parallel()
	b := bench{t.TempDir()}
	flaky := b.shell("flaky", `note run; [ $(wc -l < notes) = 4 ]`)
	flaky.Restart, flaky.Required = OnFailure, true
	began := time.Now()
	if err := runToEnd(t, flaky); err != nil {
		t.Error(err)
	}
	b.want(t, "run run run run")
	if took := time.Since(began); took < (1+2+4)*firstDelay {
		t.Errorf("three restarts took only %v", took)
	}
}

func TestBackoffIsBoundedAndForgives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b Backoff
		previous := time.Duration(0)
		for _, seconds := range rapid.SliceOf(rapid.IntRange(0, 12)).Draw(t, "runs") {
			run := time.Duration(seconds) * time.Second
			delay, _ := b.next(run)
			grew := delay > previous || delay == longestDelay
			if delay > longestDelay || (run >= steadyRun && delay != firstDelay) || (run < steadyRun && !grew) {
				t.Fatalf("after a delay of %v and a run of %v: %v", previous, run, delay)
			}
			previous = delay
		}
	})
}

func TestSignalsEscalate(t *testing.T) {
	t.Parallel()
	b := bench{t.TempDir()}
	stubborn := b.shell("stubborn", `trap 'note INT' INT; trap 'note TERM' TERM; note up`+idle)
	stubborn.StopTimeout = 2 * time.Second
	status := 0
	stubborn.Exited = func(s int) { status = s }
	stop := start(t, Options{}, stubborn)
	b.await(t, 1)
	if err := stop(); err != nil || status != 137 {
		t.Errorf("got %v and status %d, want a kill", err, status)
	}
	b.want(t, "up INT TERM")
}

func TestHurrySkipsTheWaits(t *testing.T) {
	t.Parallel()
	b := bench{t.TempDir()}
	deaf := b.shell("deaf", `trap '' INT TERM; note $$`+idle)
	deaf.StopTimeout = time.Hour
	hurry := make(chan struct{})
	stop := start(t, Options{Hurry: hurry}, deaf)
	b.await(t, 1)
	close(hurry)
	if err := stop(); err != nil || len(b.living()) > 0 {
		t.Errorf("got %v, with %v still running", err, b.living())
	}
}

func TestInterruptReachesTheGroupUnlessTheLeaderRelays(t *testing.T) {
	t.Parallel()
	for relays, want := range map[bool]string{false: "up child leader", true: "up leader child"} {
		b := bench{t.TempDir()}
		linger := map[bool]string{false: "timeout 60 sh -c \"until grep -q child notes; do sleep 0.02; done\"", true: "sleep 0.3"}[relays]
		// A background job of a shell starts with SIGINT ignored.
		leader := b.shell("leader", `trap '`+linger+`; note leader; exit' INT
			env --default-signal=INT sh -c 'trap "echo child >> notes; exit" INT; echo up >> notes`+idle+`' & true`+idle)
		leader.RelaysInterrupt = relays
		stop := start(t, Options{}, leader)
		b.await(t, 1)
		if err := stop(); err != nil {
			t.Error(err)
		}
		b.want(t, want)
	}
}

func TestAPausedProcessStillStopsInGoodOrder(t *testing.T) {
	t.Parallel()
	b := bench{t.TempDir()}
	stop := start(t, Options{}, b.shell("paused", `trap 'note bye; exit' INT; note $$; kill -STOP $$`+idle))
	b.await(t, 1)
	pid := b.notes()[0]
	awaitStat(t, pid, ") T ")
	if err := stop(); err != nil {
		t.Error(err)
	}
	b.want(t, pid+" bye")
}

// offspring notes three processes: in the group without the mark, a daemon with it, and a plain job.
const offspring = `env -i sleep 1000 & note $!; (setsid sleep 1000 & note $!); sleep 1000 & note $!`

func TestWhatAProcessLeavesBehindIsEnded(t *testing.T) {
	t.Parallel()
	b := bench{t.TempDir()}
	if err := runToEnd(t, b.shell("parent", offspring)); err != nil {
		t.Error(err)
	}
	if len(b.notes()) != 3 || len(b.living()) > 0 {
		t.Errorf("of %v, %v still run", b.notes(), b.living())
	}
}

func TestNothingOutlivesAKilledSupervisor(t *testing.T) {
	t.Parallel()
	b := bench{t.TempDir()}
	supervisor := exec.CommandContext(t.Context(), os.Args[0], "supervise", b.dir,
		`trap 'note service; exit' INT; note $$`+idle,
		`trap 'note worker; sleep 0.3; exit' INT; set -- env --default-signal=INT
		"$@" -i sleep 1000 & note $!; ("$@" setsid sleep 1000 & note $!); "$@" -i setsid sleep 1000 & note $!; note $$`+idle)
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := supervisor.Start(); err != nil {
		t.Fatal(err)
	}
	b.await(t, 5)
	for _, pid := range b.notes()[1:4] {
		awaitStat(t, pid, "(sleep)") // env has restored SIGINT
	}
	if err := unix.Kill(-supervisor.Process.Pid, unix.SIGKILL); err != nil {
		t.Fatal(err)
	}
	_ = supervisor.Wait()
	testenv.Eventually(t, "the end of every process", func() bool { return len(b.living()) == 0 })
	if got := b.notes()[5:]; !slices.Equal(got, []string{"worker", "service"}) {
		t.Errorf("interrupted: %v, want the worker once and then the service", got)
	}
}
