package topic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/cdr/dynamic"
	"github.com/shmctl/shmctl/internal/terminal"
)

// PublishOptions say how to repeat a message.
type PublishOptions struct {
	Period time.Duration
	// Times is how often to publish, or zero for no end. Every PrintEvery-th time is printed.
	Times, PrintEvery int
	// Subscriptions is how many to wait for first, and KeepAlive how long to stay afterwards.
	Subscriptions int
	KeepAlive     time.Duration
	Out, Notes    io.Writer
}

// Publish publishes a message again and again.
func Publish(ctx context.Context, pub *ddsbridge.Publisher[dynamic.Message], message *dynamic.Message, o PublishOptions) error {
	if o.Subscriptions > 0 {
		fmt.Fprintf(o.Notes, "Waiting for at least %d matching subscription(s)...\n", o.Subscriptions)
		if err := pub.WaitForSubscriptions(ctx, o.Subscriptions); err != nil {
			return err
		}
	}
	fmt.Fprintln(o.Out, "publisher: beginning loop")
	defer context.AfterFunc(ctx, func() { _ = pub.Close() })() // which ends a Publish that waits
	ticker := time.NewTicker(o.Period)
	defer ticker.Stop()
	var reached [2]int
	for count := 1; ; count++ {
		message.Stamp(time.Now())
		if err := pub.Publish(message); err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if shared, network := pub.Subscriptions(); reached != [2]int{shared, network} {
			reached = [2]int{shared, network}
			fmt.Fprintf(o.Notes, "subscriptions: %d through shared memory, %d over the network\n", shared, network)
		}
		if err := o.print(count, message); err != nil {
			return err
		}
		next := ticker.C
		if count == o.Times {
			next = time.After(o.KeepAlive)
		}
		select {
		case <-ctx.Done():
			if count == o.Times && errors.Is(ctx.Err(), context.Canceled) {
				return nil // only the stay is cut short
			}
			return ctx.Err()
		case <-next:
		}
		if count == o.Times {
			return pub.Flush(ctx)
		}
	}
}

func (o PublishOptions) print(count int, message *dynamic.Message) error {
	if o.PrintEvery == 0 || count%o.PrintEvery != 0 {
		return nil
	}
	text, err := message.MarshalJSON()
	if err == nil {
		_, err = fmt.Fprintf(o.Out, "publishing #%d: %s\n\n", count, terminal.Text(string(text)))
	}
	return err
}
