package supervise

import (
	"cmp"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// runOnce starts the process and returns when its whole family has gone.
func (u *unit) runOnce(stop <-chan struct{}) (exit *ExitError, drained <-chan struct{}, err error) {
	kin := family{
		Mark:        u.system.id + "/" + u.Name,
		Service:     u.Service,
		Relays:      u.RelaysInterrupt,
		StopTimeout: cmp.Or(u.StopTimeout, defaultStopTimeout),
	}
	cmd := u.command(kin.Mark)
	if u.Connect != nil {
		streams, err := u.Connect(cmd)
		if err != nil {
			return nil, nil, fmt.Errorf("start %s: %w", u.Name, err)
		}
		defer func() {
			// Its last words come before the news of its exit, unless the output is blocked.
			drained = streams.Release()
			select {
			case <-drained:
			case <-time.After(time.Second):
			}
		}()
	}

	// Pdeathsig fires when the forking thread ends, so no other goroutine may take that thread down.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	// The guard learns the mark first, so there is no moment at which it would miss the process.
	u.system.journal.record(journalEntry{family: kin})
	defer u.system.journal.record(journalEntry{family: kin, Ended: true})
	if err := u.start(cmd); err != nil {
		return nil, nil, fmt.Errorf("start %s: %w", u.Name, err)
	}
	kin.Leader = cmd.Process.Pid
	u.system.journal.record(journalEntry{family: kin})
	u.routine().Int("pid", kin.Leader).Msgf("started %s", u.Name)
	if u.Ready == nil && !u.OneShot {
		u.markServing()
	}

	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the status is in cmd.ProcessState
		u.system.leaders.Delete(kin.Leader)
		close(exited)
	}()
	signals := []unix.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGKILL}
	select {
	case <-stop:
	case <-exited:
		signals = signals[1:] // what a shell leaves in the background ignores SIGINT
	}
	if survivors := u.stopper(kin).stop(signals...); len(survivors) > 0 {
		u.system.Log.Error().Int("pid", survivors[0].pid).
			Msgf("a process of %s outlived SIGKILL: it is stuck in the kernel, or belongs to another user", u.Name)
		return &ExitError{u.Name, 128 + int(unix.SIGKILL), "cannot be stopped"}, nil, nil
	}
	<-exited
	return exitOf(u.Name, cmd.ProcessState), nil, nil
}

func (u *unit) command(mark string) *exec.Cmd {
	cmd := &exec.Cmd{
		Path: u.Path, Args: u.Args, Dir: u.Dir, ExtraFiles: u.Files,
		Env: append(slices.Clip(u.Env()), markVariable+"="+mark),
		// Not a session: its leader would take the first serial port it opens for its terminal.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if !u.Service {
		cmd.SysProcAttr.Pdeathsig = unix.SIGINT // works even if the guard is killed with us
	}
	return cmd
}

func (u *unit) start(cmd *exec.Cmd) error {
	u.system.starting.RLock()
	defer u.system.starting.RUnlock()
	if err := cmd.Start(); err != nil {
		return err
	}
	u.system.leaders.Store(cmd.Process.Pid, nil)
	return nil
}

func (u *unit) stopper(kin family) *stopper {
	s := &stopper{family: kin, census: &u.system.census, escalating: func(signal unix.Signal) {
		u.system.Log.Warn().Msgf("%s is still running; sending %s", u.Name, unix.SignalName(signal))
	}}
	if !u.Service {
		s.hurry = u.system.Hurry
	}
	return s
}
