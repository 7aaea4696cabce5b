// Package starter is the system that "shmctl init" writes: a manifest, and the two programs it runs.
package starter

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/rmwshm"
)

// Manifest is the text of shm.toml.
//
//go:embed shm.toml
var Manifest []byte

const (
	framesPerSecond = 30
	queueCapacity   = 2
)

var service = rmwshm.Service{Name: "sample", Instance: "camera", Event: "frames"}

// A frame has the max_size that the manifest states.
type frame struct {
	Number uint64
	Sent   time.Duration
	Pixels [640*480*3 - 16]byte
}

// now reads a clock that all processes share and that never jumps.
func now() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t) // Linux always has it
	return time.Duration(t.Nano())
}

func connect(ctx context.Context, role string) (*rmwshm.Runtime, error) {
	return rmwshm.Connect(ctx, fmt.Sprintf("sample-%s-%d", role, os.Getpid()))
}

// Publish draws frames straight into shared memory until ctx ends.
func Publish(ctx context.Context, out io.Writer) error {
	rt, err := connect(ctx, "publisher")
	if err != nil {
		return err
	}
	defer rt.Close()
	publisher, err := rmwshm.NewPublisher[frame](rt, service)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "publishing %d frames a second\n", framesPerSecond)
	ticks := time.Tick(time.Second / framesPerSecond)
	for number := uint64(1); ; number++ {
		loan, err := publisher.Loan()
		if err != nil {
			return err
		}
		f := loan.Value()
		for i := range f.Pixels {
			f.Pixels[i] = byte(number)
		}
		f.Number, f.Sent = number, now()
		if err := loan.Publish(); err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
}

// Subscribe reports on the first frame, and then once a second, until ctx ends.
func Subscribe(ctx context.Context, out io.Writer) error {
	rt, err := connect(ctx, "subscriber")
	if err != nil {
		return err
	}
	defer rt.Close()
	subscriber, err := rmwshm.NewSubscriber[frame](rt, service, rmwshm.QueueCapacity(queueCapacity))
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "waiting for frames")
	for received := 0; ; received++ {
		sample, err := subscriber.Take(ctx)
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		if f := sample.Value(); received%framesPerSecond == 0 {
			fmt.Fprintf(out, "received frame %d: %d bytes with no copy, %v after it was published\n",
				f.Number, len(sample.Payload()), (now() - f.Sent).Round(time.Microsecond))
		}
		if err := sample.Release(); err != nil {
			return err
		}
	}
}
