// Discovery waits for a service, searches with wildcards, and is told of a change.
package main

import (
	"context"
	"fmt"

	"github.com/shmctl/shmctl/examples/internal/must"
	"github.com/shmctl/shmctl/rmwshm"
)

func main() {
	ctx := context.Background()
	rt := must.Get(rmwshm.Connect(ctx, "discovery"))
	defer rt.Close()
	front := must.Get(rmwshm.NewPublisher[rmwshm.Bytes](rt, rmwshm.Service{Name: "camera", Instance: "front", Event: "image"}))
	must.Get(rmwshm.NewPublisher[rmwshm.Bytes](rt, rmwshm.Service{Name: "camera", Instance: "rear", Event: "image"}))

	discovery := must.Get(rmwshm.NewDiscovery(rt))
	cameras := rmwshm.Service{Name: "camera", Instance: rmwshm.Any, Event: rmwshm.Any}
	for _, offer := range must.Get(discovery.WaitFor(ctx, cameras)) {
		fmt.Println("found", offer.Service)
	}

	changes := must.Get(rmwshm.NewWaitSet(rt))
	must.Do(changes.AttachState(discovery))
	must.Do(front.StopOffer())
	for len(must.Get(discovery.Find(cameras))) > 1 {
		must.Get(changes.Wait(ctx))
	}
	fmt.Println("one camera has stopped")
}
