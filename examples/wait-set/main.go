// Wait-set has one goroutine wait for two subscribers and a trigger.
package main

import (
	"context"
	"fmt"
	"time"

	"github.com/shmctl/shmctl/examples/internal/must"
	"github.com/shmctl/shmctl/rmwshm"
)

func main() {
	ctx := context.Background()
	rt := must.Get(rmwshm.Connect(ctx, "wait-set"))
	defer rt.Close()

	set := must.Get(rmwshm.NewWaitSet(rt))
	for i, side := range []string{"left", "right"} {
		speeds := rmwshm.Service{Name: "wheel", Instance: side, Event: "speed"}
		must.Do(set.AttachState(must.Get(rmwshm.NewSubscriber[float64](rt, speeds))))
		must.Do(must.Get(rmwshm.NewPublisher[float64](rt, speeds)).Publish(new(float64(i + 1))))
	}
	var stop rmwshm.Trigger
	must.Do(set.AttachEvent(&stop))
	time.AfterFunc(10*time.Millisecond, stop.Fire)

	for {
		for _, source := range must.Get(set.Wait(ctx)) {
			switch source := source.(type) {
			case *rmwshm.Subscriber[float64]:
				sample := must.Get(source.TryTake())
				fmt.Println(source.Service(), *sample.Value())
				must.Do(sample.Release())
			case *rmwshm.Trigger:
				fmt.Println("stopped")
				return
			}
		}
	}
}
