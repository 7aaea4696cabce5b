package supervise

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rs/zerolog"
)

// A unit is a process under supervision. One goroutine owns it until done is closed.
type unit struct {
	Process
	system            *system
	needs, dependents []*unit
	// serving is closed when the process's own condition holds, and ready ReadyDelay later.
	serving, ready, done chan struct{}
	markServing          func()
	// failure is the last exit, if that was a failure which nobody asked for.
	failure *ExitError
}

func (u *unit) supervise(ctx context.Context, stopping <-chan struct{}) {
	defer close(u.done)
	if !awaitAll(ctx.Done(), u.needs, func(needed *unit) <-chan struct{} { return needed.ready }) {
		return
	}
	stop := make(chan struct{})
	go func() {
		<-stopping
		u.awaitDependents()
		close(stop)
	}()
	go u.awaitReadiness(ctx)

	for first := true; ctx.Err() == nil; first = false {
		began := time.Now()
		exit, drained, err := u.runOnce(stop)
		if err != nil && first {
			u.system.end(err)
			return
		}
		if err != nil { // its file may be in the middle of a rebuild
			exit = &ExitError{u.Name, 127, "could not be restarted: " + err.Error()}
		}
		if u.Exited != nil {
			u.Exited(exit.Status)
		}
		if ctx.Err() != nil {
			return
		}
		delay, restart := u.restartAfter(exit, time.Since(began))
		if !restart {
			u.settle(exit)
			return
		}
		u.system.Log.Warn().Msgf("%v; restarting it in %v", exit, delay)
		// Output that cannot be delivered holds the restart back, or its terminals would pile up.
		if waitFor(ctx, time.After(delay)) && drained != nil {
			waitFor(ctx, drained)
		}
	}
}

// awaitDependents looks through those that have ended, such as a set-up step, to their own.
func (u *unit) awaitDependents() {
	seen := map[*unit]bool{}
	for queue := slices.Clone(u.dependents); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next] = true
			<-next.done
			queue = append(queue, next.dependents...)
		}
	}
}

func waitFor[T any](ctx context.Context, event <-chan T) bool {
	select {
	case <-event:
		return true
	case <-ctx.Done():
		return false
	}
}

func closed(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

func (u *unit) awaitReadiness(ctx context.Context) {
	var timeout <-chan time.Time
	if u.ReadyTimeout > 0 {
		timeout = time.After(u.ReadyTimeout)
	}
	select {
	case <-u.Ready:
		u.routine().Msgf("%s is ready", u.Name)
		u.markServing()
	case <-u.serving:
	case <-timeout:
		u.system.end(fmt.Errorf("%s was not ready after %v", u.Name, u.ReadyTimeout))
		return
	case <-ctx.Done():
		return
	}
	if waitFor(ctx, time.After(u.ReadyDelay)) {
		close(u.ready)
	}
}

func (u *unit) hasServed() bool { return closed(u.serving) || closed(u.Ready) }

// restartAfter decides whether an exit that nobody asked for leads to another start, and when.
func (u *unit) restartAfter(exit *ExitError, ranFor time.Duration) (time.Duration, bool) {
	wanted := u.Restart != Never && (exit.Status != 0 || (u.Restart == Always && !u.OneShot))
	if !wanted || (u.Service && !u.hasServed()) {
		return 0, false
	}
	delay, allowed := u.Backoff.next(ranFor)
	if !allowed {
		u.system.Log.Warn().Msgf("giving up on %s after %d restarts in a row", u.Name, u.Backoff.Limit)
	}
	return delay, allowed
}

// settle acts on the last exit.
func (u *unit) settle(exit *ExitError) {
	failed := exit.Status != 0
	switch {
	case u.OneShot && !failed:
		u.routine().Msgf("%s has finished", u.Name)
		u.markServing()
	case u.Required && (u.hasServed() || failed):
		u.routine().Msgf("%v; it is required, so the rest is stopped", exit)
		u.system.end(exit)
	case !u.hasServed():
		u.system.end(fmt.Errorf("%s before it was ready", exit.Error()))
	case u.Service:
		u.system.end(fmt.Errorf("%s, and the system cannot go on without it", exit.Error()))
	case failed:
		u.system.Log.Error().Msg(exit.Error())
		u.failure = exit
	default:
		u.routine().Msgf("%s has finished", u.Name)
	}
}

// routine returns a log event for the ordinary course of things, which is nil for a quiet process.
func (u *unit) routine() *zerolog.Event {
	if u.Quiet {
		return nil
	}
	return u.system.Log.Info()
}
