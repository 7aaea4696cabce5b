// Access-control says what its user may do under the roudi.toml beside it. As a writer it publishes a
// secret, and stays until its input ends. As anyone else it tries to read that.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/shmctl/shmctl/examples/internal/must"
	"github.com/shmctl/shmctl/rmwshm"
)

func main() {
	ctx := context.Background()
	rt := must.Get(rmwshm.Connect(ctx, fmt.Sprint("access-control-", os.Getpid())))
	defer rt.Close()
	secrets := rmwshm.Service{Name: "door", Instance: "front", Event: "code"}

	publisher, err := rmwshm.NewPublisher[uint32](rt, secrets, rmwshm.History(1))
	if !errors.Is(err, rmwshm.ErrRefused) {
		must.Do(err)
		must.Do(publisher.Publish(new(uint32(1234))))
		fmt.Println("may write")
		must.Get(io.Copy(io.Discard, os.Stdin))
		return
	}

	sample, err := must.Get(rmwshm.NewSubscriber[uint32](rt, secrets, rmwshm.History(1))).Take(ctx)
	if errors.Is(err, rmwshm.ErrUnreadable) {
		fmt.Println("may neither write nor read")
		return
	}
	must.Do(err)
	fmt.Println("may only read:", *sample.Value())
}
