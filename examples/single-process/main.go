// Single-process brings its own daemon, in a domain that leaves the machine's alone.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/shmctl/shmctl/examples/internal/must"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

func main() {
	domain := fmt.Sprint("example-", os.Getpid())
	daemon := must.Get(roudi.Start(roudi.Config{
		Domain:   domain,
		Segments: []roudi.Segment{{Pools: []roudi.Pool{{Size: 128, Count: 300}}}},
	}))
	defer daemon.Close()
	rt := must.Get(rmwshm.Connect(context.Background(), "alone", rmwshm.InDomain(domain)))
	defer rt.Close()

	ticks := rmwshm.Service{Name: "clock", Instance: "main", Event: "tick"}
	subscriber := must.Get(rmwshm.NewSubscriber[int64](rt, ticks))
	must.Do(must.Get(rmwshm.NewPublisher[int64](rt, ticks)).Publish(new(int64(1))))
	sample := must.Get(subscriber.TryTake())
	fmt.Println("tick", *sample.Value())
	must.Do(sample.Release())
}
