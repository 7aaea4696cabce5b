// Client calls the server beside it, and waits for it to start if need be.
package main

import (
	"context"
	"fmt"
	"time"

	"github.com/shmctl/shmctl/examples/internal/must"
	"github.com/shmctl/shmctl/rmwshm"
)

type division struct{ Dividend, Divisor int64 }

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	rt := must.Get(rmwshm.Connect(ctx, "pupil"))
	defer rt.Close()

	client := must.Get(rmwshm.NewClient[division, int64](rt, rmwshm.Service{Name: "maths", Instance: "integers", Event: "divide"}))
	response := must.Get(client.Call(ctx, &division{42, 6}))
	fmt.Println("42 / 6 =", *response.Value())
	must.Do(response.Release())

	_, err := client.Call(ctx, &division{42, 0})
	fmt.Println("42 / 0:", err)
}
