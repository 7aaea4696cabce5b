// Publisher sends three readings to the subscriber beside it.
package main

import (
	"context"
	"log"

	"github.com/shmctl/shmctl/rmwshm"
)

// Reading has the layout of struct { uint64_t count; double celsius; } in C.
type Reading struct {
	Count   uint64
	Celsius float64
}

func main() {
	if err := publish(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func publish(ctx context.Context) error {
	rt, err := rmwshm.Connect(ctx, "thermometer")
	if err != nil {
		return err
	}
	defer rt.Close()
	publisher, err := rmwshm.NewPublisher[Reading](rt, rmwshm.Service{Name: "motor", Instance: "left", Event: "heat"})
	if err != nil {
		return err
	}
	err = publisher.WaitForSubscribers(ctx, 1)
	for count := uint64(1); count <= 3 && err == nil; count++ {
		err = publisher.Publish(&Reading{Count: count, Celsius: 40 + float64(count)/2})
	}
	return err
}
