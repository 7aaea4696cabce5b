// Ros-node is a ROS 2 node in Go. It reads camera images where they lie in shared memory, publishes
// their brightness through a loan, and can be paused through a service.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/msgs/sensor_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/std_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/std_srvs"
	"github.com/shmctl/shmctl/ddsbridge/qos"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	node, err := ddsbridge.NewNode(ctx, "light_meter", ddsbridge.Arguments(os.Args))
	if err != nil {
		return err
	}
	defer node.Close()
	if err := node.SharedMemory(); err != nil {
		log.Println("using the network only:", err)
	}

	images, err := ddsbridge.NewSubscription[sensor_msgs.Image](node, "image", qos.SensorData())
	if err != nil {
		return err
	}
	brightness, err := ddsbridge.NewPublisher[std_msgs.Float64](node, "brightness", qos.Default())
	if err != nil {
		return err
	}
	service, err := ddsbridge.NewService(node, "~/pause", std_srvs.SetBool_Service, qos.Services())
	if err != nil {
		return err
	}

	var paused atomic.Bool
	go func() {
		err := service.Serve(ctx, func(request *std_srvs.SetBool_Request, response *std_srvs.SetBool_Response) {
			paused.Store(request.Data)
			response.Success = true
		})
		if err != nil {
			log.Println(err)
		}
	}()

	log.Println(node.Name(), "reads", images.Topic())
	for sample, err := range images.Samples(ctx) {
		if errors.Is(err, cdr.ErrMalformed) {
			log.Println(err)
			continue
		} else if err != nil {
			return err
		}
		if paused.Load() {
			continue
		}
		loan, err := brightness.Loan()
		if err != nil {
			return err
		}
		// The pixels are the publisher's own bytes, and are ours until this pass of the loop ends.
		loan.Value().Data = mean(sample.Value().Data)
		if err := loan.Publish(); err != nil {
			return err
		}
	}
	return nil
}

func mean(pixels []byte) float64 {
	sum := 0
	for _, value := range pixels {
		sum += int(value)
	}
	return float64(sum) / float64(max(len(pixels), 1))
}
