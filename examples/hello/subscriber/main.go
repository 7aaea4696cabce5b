// Subscriber prints three readings from the publisher beside it.
package main

import (
	"context"
	"fmt"

	"github.com/shmctl/shmctl/examples/internal/must"
	"github.com/shmctl/shmctl/rmwshm"
)

// Reading must have the same layout as the publisher's.
type Reading struct {
	Count   uint64
	Celsius float64
}

func main() {
	ctx := context.Background()
	rt := must.Get(rmwshm.Connect(ctx, "display"))
	defer rt.Close()

	subscriber := must.Get(rmwshm.NewSubscriber[Reading](rt, rmwshm.Service{Name: "motor", Instance: "left", Event: "heat"}))
	for sample, err := range subscriber.Samples(ctx) {
		must.Do(err)
		reading := sample.Value() // valid until the end of this turn of the loop
		fmt.Printf("reading %d: %.1f °C\n", reading.Count, reading.Celsius)
		if reading.Count == 3 {
			break
		}
	}
}
