// Options shows history, a queue that drops its oldest sample, and one that makes the publisher wait.
package main

import (
	"context"
	"fmt"
	"sync"

	"github.com/shmctl/shmctl/examples/internal/must"
	"github.com/shmctl/shmctl/rmwshm"
)

func main() {
	ctx := context.Background()
	rt := must.Get(rmwshm.Connect(ctx, "options"))
	defer rt.Close()
	steps := rmwshm.Service{Name: "planner", Instance: "arm", Event: "step"}

	publisher := must.Get(rmwshm.NewPublisher[int64](rt, steps, rmwshm.History(2), rmwshm.Backpressure()))
	for step := range int64(5) {
		must.Do(publisher.Publish(&step))
	}
	late := must.Get(rmwshm.NewSubscriber[int64](rt, steps, rmwshm.History(2)))
	latest := must.Get(rmwshm.NewSubscriber[int64](rt, steps, rmwshm.QueueCapacity(1)))
	every := must.Get(rmwshm.NewSubscriber[int64](rt, steps, rmwshm.QueueCapacity(1), rmwshm.BlockingQueue()))

	fmt.Println("from the history:", take(ctx, late, 2))
	var publishing sync.WaitGroup
	publishing.Go(func() {
		for step := int64(5); step < 9; step++ {
			must.Do(publisher.Publish(&step))
		}
	})
	fmt.Println("from a blocking queue:", take(ctx, every, 4))
	publishing.Wait()
	fmt.Println("from an ordinary queue:", take(ctx, latest, 1), "after losing", latest.Lost())
}

func take(ctx context.Context, subscriber *rmwshm.Subscriber[int64], count int) (steps []int64) {
	for range count {
		sample := must.Get(subscriber.Take(ctx))
		steps = append(steps, *sample.Value())
		must.Do(sample.Release())
	}
	return steps
}
