// Command camera is a three-stage vision pipeline on 1080p frames that are never copied. Run it with
// make demo, or with shmctl up in this folder after go build.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os/signal"
	"syscall"
	"time"

	"github.com/shmctl/shmctl/rmwshm"
)

const width, height = 1920, 1080

// Frame is an RGB image. It holds no pointer, so it can live in shared memory.
type Frame struct {
	Number uint64
	SentAt int64 // Unix nanoseconds
	Pixels [height][width][3]byte
}

// Detection says where the ball is.
type Detection struct {
	Frame uint64
	X, Y  int32
	// Latency is from the camera's Publish to the detector's Take.
	Latency time.Duration
}

var (
	frames     = rmwshm.Service{Name: "camera", Instance: "front", Event: "frames"}
	detections = rmwshm.Service{Name: "camera", Instance: "front", Event: "detections"}

	seconds = flag.Int("seconds", 10, "how long the display runs")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	stage, ok := map[string]func(context.Context, *rmwshm.Runtime) error{"capture": capture, "detect": detect, "display": display}[flag.Arg(0)]
	if !ok {
		log.Fatal("usage: camera [-seconds N] capture|detect|display")
	}
	if err := run(flag.Arg(0), stage); err != nil {
		log.Fatal(err)
	}
}

func run(name string, stage func(context.Context, *rmwshm.Runtime) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	rt, err := rmwshm.Connect(ctx, name)
	if err != nil {
		return err
	}
	return errors.Join(stage(ctx, rt), rt.Close())
}

// capture draws each frame straight into shared memory, as a driver would have the sensor do.
func capture(ctx context.Context, rt *rmwshm.Runtime) error {
	publisher, err := rmwshm.NewPublisher[Frame](rt, frames)
	if err != nil {
		return err
	}
	shutter := time.Tick(time.Second / 60)
	for number := uint64(0); ctx.Err() == nil; number++ {
		<-shutter
		loan, err := publisher.Loan()
		if err != nil {
			return err
		}
		frame := loan.Value()
		drawBall(frame, number)
		frame.Number, frame.SentAt = number, time.Now().UnixNano()
		if err := loan.Publish(); err != nil {
			return err
		}
	}
	return nil
}

// detect reads the very bytes that capture wrote.
func detect(ctx context.Context, rt *rmwshm.Runtime) error {
	subscriber, err := rmwshm.NewSubscriber[Frame](rt, frames, rmwshm.QueueCapacity(1))
	if err != nil {
		return err
	}
	publisher, err := rmwshm.NewPublisher[Detection](rt, detections)
	if err != nil {
		return err
	}
	for sample, err := range subscriber.Samples(ctx) {
		if err != nil {
			return err
		}
		frame := sample.Value()
		found := Detection{Frame: frame.Number, Latency: time.Since(time.Unix(0, frame.SentAt))}
		found.X, found.Y = findBall(frame)
		if err := publisher.Publish(&found); err != nil {
			return err
		}
	}
	return nil
}

func display(ctx context.Context, rt *rmwshm.Runtime) error {
	subscriber, err := rmwshm.NewSubscriber[Detection](rt, detections)
	if err != nil {
		return err
	}
	var second []Detection
	var since time.Time
	shown := 0
	for sample, err := range subscriber.Samples(ctx) {
		if err != nil {
			return err
		}
		if since.IsZero() {
			since = time.Now()
			continue
		}
		if second = append(second, *sample.Value()); time.Since(since) >= time.Second {
			fmt.Println(summary(second, time.Since(since)))
			second, since = second[:0], time.Now()
			if shown++; shown == *seconds {
				break
			}
		}
	}
	return nil
}
