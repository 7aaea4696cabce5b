// Publishing shows each way to send a message.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/shmctl/shmctl/examples/internal/must"
	"github.com/shmctl/shmctl/rmwshm"
)

type scan struct{ Ranges [16]float32 }

func main() {
	ctx := context.Background()
	rt := must.Get(rmwshm.Connect(ctx, "publishing"))
	defer rt.Close()
	scans := rmwshm.Service{Name: "lidar", Instance: "front", Event: "scan"}
	publisher := must.Get(rmwshm.NewPublisher[scan](rt, scans))
	subscriber := must.Get(rmwshm.NewSubscriber[scan](rt, scans, rmwshm.QueueCapacity(2)))

	// In place, with no copy. The chunk is not cleared.
	loan := must.Get(publisher.Loan())
	for i := range loan.Value().Ranges {
		loan.Value().Ranges[i] = 1.5
	}
	must.Do(loan.Publish())

	// A copy of a value that you have already.
	must.Do(publisher.Publish(&scan{Ranges: [16]float32{2.5}}))

	// Only if every subscriber has room.
	loan = must.Get(publisher.Loan())
	*loan.Value() = scan{}
	if errors.Is(loan.TryPublish(), rmwshm.ErrQueueFull) {
		fmt.Println("the third scan was refused")
	}

	// Not at all.
	must.Do(must.Get(publisher.Loan()).Discard())

	for range subscriber.Queued() {
		sample := must.Get(subscriber.TryTake())
		fmt.Println("range", sample.Value().Ranges[0])
		must.Do(sample.Release())
	}

	// Bytes of any size.
	notes := rmwshm.Service{Name: "lidar", Instance: "front", Event: "note"}
	reader := must.Get(rmwshm.NewSubscriber[rmwshm.Bytes](rt, notes))
	writer := must.Get(rmwshm.NewPublisher[rmwshm.Bytes](rt, notes))
	must.Do(writer.PublishBytes([]byte("the window is dirty")))
	note := must.Get(reader.Take(ctx))
	fmt.Printf("%s\n", note.Payload())
	must.Do(note.Release())
}
