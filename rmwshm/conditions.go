package rmwshm

import (
	"fmt"
	"sync"
	"time"

	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// conditions are a runtime's condition variables. They are reused and never destroyed, so a late
// notification can only cause a needless wake-up within this process.
type conditions struct {
	rt *Runtime

	mu         sync.Mutex
	all, spare []*port.Condition
	ordering   bool
	refusedAt  time.Time
}

// borrow returns a spare condition, or asks the daemon for one.
func (c *conditions) borrow() (*port.Condition, error) {
	if spare := c.borrowSpare(); spare != nil {
		return spare, nil
	}
	var made *port.Condition
	err := c.rt.session.Create(c.rt.life, &port.Spec{Kind: port.ConditionVariable}, func(at uint64) bool {
		made = port.OpenCondition(c.rt.session.Space, at)
		return made != nil && made.Runtime() == c.rt.Name()
	})
	if err != nil {
		return nil, fmt.Errorf("create a %s: %w", port.ConditionVariable, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all = append(c.all, made)
	return made, nil
}

func (c *conditions) borrowSpare() *port.Condition {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.spare) - 1
	if last < 0 {
		return nil
	}
	spare := c.spare[last]
	c.spare = c.spare[:last]
	return spare
}

// inStock reports whether there is a spare, and if not asks for one in the background: a take must not
// wait for a daemon that is away.
func (c *conditions) inStock() bool {
	const retry = time.Second
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.spare) == 0 && !c.ordering && time.Since(c.refusedAt) > retry {
		c.ordering = true
		c.rt.background.Go(c.order)
	}
	return len(c.spare) > 0
}

func (c *conditions) order() {
	made, err := c.borrow()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ordering = false; err != nil {
		c.refusedAt = time.Now()
	} else {
		c.spare = append(c.spare, made)
	}
}

func (c *conditions) giveBack(condition *port.Condition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spare = append(c.spare, condition)
}

func (c *conditions) relieve() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, condition := range c.all {
		condition.Semaphore.Relieve()
	}
}
