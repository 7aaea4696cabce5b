package supervise

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/rs/zerolog"
)

// Options are what Run needs besides the processes.
type Options struct {
	Log zerolog.Logger
	// GuardArgs make this same program call Guard on its standard input.
	GuardArgs []string
	// GuardFiles stay open, from descriptor 3 on, for as long as the guard lives.
	GuardFiles []*os.File
	// Hurry, when closed, kills whatever is still stopping.
	Hurry <-chan struct{}
	// Ready is called when every process is ready, and Stopping before the first is told to stop.
	Ready, Stopping func()
}

type system struct {
	Options
	id      string
	journal *journal
	census  census

	starting sync.RWMutex // held, shared, from a fork until its id is in leaders
	leaders  sync.Map

	// end stops the system. Its first cause is Run's result.
	end context.CancelCauseFunc
}

var errFinished = errors.New("every process has finished")

// Run supervises processes, whose After must not form a cycle. It stops them all, dependents first,
// when ctx ends, a required process exits, one cannot start or get ready, or only services are left.
//
// The error is an *ExitError when a required process failed.
func Run(ctx context.Context, processes []Process, options Options) error {
	if _, ok := lookUp(os.Getpid()); !ok {
		return errors.New("cannot supervise processes without /proc: mount it")
	}
	s := &system{Options: options, id: rand.Text()[:12]}
	units, err := s.link(processes)
	if err != nil {
		return err
	}
	if s.journal, err = startGuard(options.GuardArgs, options.GuardFiles); err != nil {
		return err
	}
	defer s.journal.dismiss()

	running, end := context.WithCancelCause(context.WithoutCancel(ctx))
	s.end = end
	defer context.AfterFunc(ctx, func() { end(errFinished) })()
	stopping, finished := make(chan struct{}), make(chan struct{})
	var supervising, helping sync.WaitGroup
	for _, u := range units {
		supervising.Go(func() { u.supervise(running, stopping) })
	}
	workers := slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.Service })
	if len(workers) > 0 {
		helping.Go(func() {
			awaitAll(nil, workers, func(u *unit) <-chan struct{} { return u.done })
			end(errFinished)
		})
	}
	if os.Getpid() == 1 {
		helping.Go(func() { s.reapOrphans(finished) })
	}

	if awaitAll(running.Done(), units, func(u *unit) <-chan struct{} { return u.ready }) && s.Ready != nil {
		s.Ready()
	}
	<-running.Done()
	if s.Stopping != nil {
		s.Stopping()
	}
	close(stopping)
	supervising.Wait()
	close(finished)
	helping.Wait()
	return outcome(context.Cause(running), workers)
}

func (s *system) link(processes []Process) ([]*unit, error) {
	var units []*unit
	byName := map[string]*unit{}
	for _, process := range processes {
		u := &unit{Process: process, system: s, serving: make(chan struct{}), ready: make(chan struct{}), done: make(chan struct{})}
		u.markServing = sync.OnceFunc(func() { close(u.serving) })
		units, byName[u.Name] = append(units, u), u
	}
	for _, u := range units {
		for _, name := range u.After {
			needed, ok := byName[name]
			if !ok {
				return nil, fmt.Errorf("%s waits for %s, which is not started", u.Name, name)
			}
			u.needs, needed.dependents = append(u.needs, needed), append(needed.dependents, u)
		}
	}
	return units, nil
}

// awaitAll waits for an event of each unit, and reports false if cancel came first.
func awaitAll(cancel <-chan struct{}, units []*unit, event func(*unit) <-chan struct{}) bool {
	for _, u := range units {
		select {
		case <-event(u):
		case <-cancel:
			return false
		}
	}
	return true
}

func outcome(cause error, workers []*unit) error {
	if exit, ok := errors.AsType[*ExitError](cause); ok && exit.Status == 0 {
		return nil
	}
	if !errors.Is(cause, errFinished) {
		return cause
	}
	var failures []string
	for _, u := range workers {
		if u.failure != nil {
			failures = append(failures, u.failure.Error())
		}
	}
	if len(failures) > 0 {
		return errors.New(strings.Join(failures, "; "))
	}
	return nil
}
