package rmwshm

import (
	"context"
	"fmt"
	"sync"
)

// A Listener calls functions when sources have news, one at a time on a goroutine of its own.
type Listener struct {
	set     *WaitSet
	running sync.WaitGroup
}

// NewListener starts a listener with no sources.
func NewListener(rt *Runtime) (*Listener, error) {
	set, err := NewWaitSet(rt)
	if err != nil {
		return nil, err
	}
	l := &Listener{set: set}
	l.running.Go(l.run)
	return l, nil
}

func (l *Listener) run() {
	for {
		if _, err := l.set.Wait(context.Background()); err != nil {
			return
		}
		// Nobody else waits on the set, so its list stays ours until the next Wait.
		for _, a := range l.set.ready {
			if l.watching(a) {
				a.call()
			}
		}
	}
}

func (l *Listener) watching(a *attachment) bool {
	l.set.mu.Lock()
	defer l.set.mu.Unlock()
	return l.set.attached[a.index] == a
}

// Attach calls callback after samples arrive at the source, and at the start if some are queued. One
// call can stand for many samples, so it should TryTake until there are none.
func (l *Listener) Attach(s Source, callback func()) error {
	if callback == nil {
		return fmt.Errorf("%w: the callback is nil", ErrOption)
	}
	return l.set.add(&attachment{user: s, call: callback})
}

// Detach stops watching a source. A callback that has begun runs to its end.
func (l *Listener) Detach(s Source) { l.set.Detach(s) }

// Close stops the listener and waits for a running callback, so a callback must not call it.
func (l *Listener) Close() error {
	err := l.set.Close()
	l.running.Wait()
	return err
}
