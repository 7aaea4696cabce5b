// User-header puts a description in front of a payload that is aligned for vector instructions.
package main

import (
	"context"
	"fmt"

	"github.com/shmctl/shmctl/examples/internal/must"
	"github.com/shmctl/shmctl/rmwshm"
)

type format struct{ Width, Height uint32 }

func main() {
	rt := must.Get(rmwshm.Connect(context.Background(), "user-header"))
	defer rt.Close()
	images := rmwshm.Service{Name: "camera", Instance: "rear", Event: "thumbnail"}
	subscriber := must.Get(rmwshm.NewSubscriber[rmwshm.Bytes](rt, images))

	publisher := must.Get(rmwshm.NewPublisher[rmwshm.Bytes](rt, images, rmwshm.UserHeader[format](), rmwshm.Alignment(64)))
	loan := must.Get(publisher.LoanSize(32 * 24))
	*must.Get(rmwshm.View[format](loan.UserHeader())) = format{Width: 32, Height: 24}
	clear(loan.Payload())
	must.Do(loan.Publish())

	sample := must.Get(subscriber.TryTake())
	header := must.Get(rmwshm.View[format](sample.UserHeader()))
	fmt.Printf("%d x %d in %d bytes, aligned to %d\n", header.Width, header.Height, len(sample.Payload()), sample.Alignment())
	must.Do(sample.Release())
}
