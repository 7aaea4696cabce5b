package rmwshm_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/shmctl/shmctl/rmwshm"
)

// The two ports would usually be in different processes, and either could be a C++ one.
func Example() {
	type Pose struct{ X, Y, Heading float64 }
	ctx := context.Background()
	rt, err := rmwshm.Connect(ctx, "odometry")
	if err != nil {
		panic(err)
	}
	defer rt.Close()

	poses := rmwshm.Service{Name: "base", Instance: "wheels", Event: "pose"}
	subscriber, subscriberErr := rmwshm.NewSubscriber[Pose](rt, poses)
	publisher, publisherErr := rmwshm.NewPublisher[Pose](rt, poses)
	if err := errors.Join(subscriberErr, publisherErr); err != nil {
		panic(err)
	}
	if err := publisher.Publish(&Pose{X: 1, Y: 2}); err != nil {
		panic(err)
	}

	sample, err := subscriber.Take(ctx)
	if err != nil {
		panic(err)
	}
	defer sample.Release() //nolint:errcheck // it fails only if the sample has ended
	fmt.Printf("%+v\n", *sample.Value())
	// Output: {X:1 Y:2 Heading:0}
}

// connect and must, which panics on an error, keep the other examples short.
func connect() *rmwshm.Runtime { return must(rmwshm.Connect(context.Background(), "example")) }

func ExampleNewPublisher_notPlain() {
	rt := connect()
	defer rt.Close()

	type Image struct {
		Width  uint32
		Pixels []byte
	}
	_, err := rmwshm.NewPublisher[Image](rt, rmwshm.Service{Name: "camera", Instance: "front", Event: "image"})
	fmt.Println(errors.Is(err, rmwshm.ErrNotPlain))
	fmt.Println(err)
	// Output:
	// true
	// create a publisher of "camera/front/image": the type cannot be shared: rmwshm_test.Image.Pixels is a slice, which means nothing in another process; use numbers, arrays and structs
}

func ExampleLoan_TryPublish() {
	rt := connect()
	defer rt.Close()
	jobs := rmwshm.Service{Name: "arm", Event: "job"}
	must(rmwshm.NewSubscriber[int](rt, jobs, rmwshm.QueueCapacity(1)))
	publisher := must(rmwshm.NewPublisher[int](rt, jobs))

	for job := range 2 {
		loan := must(publisher.Loan())
		*loan.Value() = job
		fmt.Println(job, loan.TryPublish())
	}
	// Output:
	// 0 <nil>
	// 1 a subscriber's queue is full
}

func ExampleSubscriber_Samples() {
	rt := connect()
	defer rt.Close()
	maps := rmwshm.Service{Name: "map", Event: "name"}
	publisher := must(rmwshm.NewPublisher[rmwshm.Bytes](rt, maps, rmwshm.History(1)))
	fmt.Println(publisher.PublishBytes([]byte("ground floor")))

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for sample, err := range must(rmwshm.NewSubscriber[rmwshm.Bytes](rt, maps, rmwshm.History(1))).Samples(ctx) {
		fmt.Println(string(sample.Payload()), err)
		cancel()
	}
	// Output:
	// <nil>
	// ground floor <nil>
}

// Several requests can be under way at once, and their ids say which response is whose.
func ExampleClient_Loan() {
	rt := connect()
	defer rt.Close()
	ctx, squares := context.Background(), rmwshm.Service{Name: "maths", Event: "square"}
	server, client := must(rmwshm.NewServer[int, int](rt, squares)), must(rmwshm.NewClient[int, int](rt, squares))
	go server.Serve(ctx, func(n, square *int) error { //nolint:errcheck // it ends with the runtime
		*square = *n * *n
		return nil
	})

	asked := map[int64]int{}
	for _, n := range []int{3, 4} {
		draft := must(client.Loan())
		*draft.Value(), asked[draft.ID()] = n, n
		if err := draft.Send(ctx); err != nil {
			panic(err)
		}
	}
	for range asked {
		response := must(client.Take(ctx))
		fmt.Println(asked[response.ID()], *response.Value())
		if err := response.Release(); err != nil {
			panic(err)
		}
	}
	// Output:
	// 3 9
	// 4 16
}

func ExampleTrigger() {
	rt := connect()
	defer rt.Close()
	set := must(rmwshm.NewWaitSet(rt))

	var shutdown rmwshm.Trigger
	if err := set.AttachEvent(&shutdown); err != nil {
		panic(err)
	}
	go shutdown.Fire()
	ready, err := set.Wait(context.Background())
	fmt.Println(ready[0] == &shutdown, err)
	// Output: true <nil>
}

func ExampleInterfacePort() {
	rt := connect()
	defer rt.Close()
	gateway := must(rmwshm.NewInterfacePort(rt, rmwshm.MQTT))
	must(rmwshm.NewPublisher[int](rt, rmwshm.Service{Name: "dock", Instance: "1", Event: "occupied"}))

	for news, err := gateway.Next(); err == nil; news, err = gateway.Next() {
		if news.Service.Name == "dock" {
			fmt.Println(news.Service, news.Offered)
		}
	}
	// Output: dock/1/occupied true
}
