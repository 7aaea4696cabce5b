// Server divides numbers until it is interrupted.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/shmctl/shmctl/examples/internal/must"
	"github.com/shmctl/shmctl/rmwshm"
)

type division struct{ Dividend, Divisor int64 }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rt := must.Get(rmwshm.Connect(ctx, "divider"))
	defer rt.Close()

	server := must.Get(rmwshm.NewServer[division, int64](rt, rmwshm.Service{Name: "maths", Instance: "integers", Event: "divide"}))
	must.Do(server.Serve(ctx, func(request *division, quotient *int64) error {
		if request.Divisor == 0 {
			return errors.New("division by zero")
		}
		*quotient = request.Dividend / request.Divisor
		return nil
	}))
}
