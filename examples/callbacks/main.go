// Callbacks has a listener call a function when samples arrive.
package main

import (
	"context"
	"fmt"

	"github.com/shmctl/shmctl/examples/internal/must"
	"github.com/shmctl/shmctl/rmwshm"
)

func main() {
	rt := must.Get(rmwshm.Connect(context.Background(), "callbacks"))
	defer rt.Close()
	charge := rmwshm.Service{Name: "battery", Instance: "main", Event: "percent"}
	subscriber := must.Get(rmwshm.NewSubscriber[uint8](rt, charge))
	empty := make(chan struct{})

	listener := must.Get(rmwshm.NewListener(rt))
	defer listener.Close()
	must.Do(listener.Attach(subscriber, func() {
		// One call can stand for several samples.
		for sample, err := subscriber.TryTake(); err == nil; sample, err = subscriber.TryTake() {
			percent := *sample.Value()
			must.Do(sample.Release())
			if fmt.Println("charge", percent); percent == 0 {
				close(empty)
			}
		}
	}))

	publisher := must.Get(rmwshm.NewPublisher[uint8](rt, charge))
	for _, percent := range []uint8{20, 10, 0} {
		must.Do(publisher.Publish(&percent))
	}
	<-empty
}
