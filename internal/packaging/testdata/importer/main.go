// Importer is a program of another module. It sends itself a message through each public package.
package main

import (
	"context"
	"fmt"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/msgs/std_msgs"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/rmwshm"
)

func main() {
	ctx := context.Background()

	rt := must(rmwshm.Connect(ctx, "importer"))
	defer rt.Close()
	service := rmwshm.Service{Name: "a", Instance: "b", Event: "c"}
	subscriber := must(rmwshm.NewSubscriber[int](rt, service))
	check(must(rmwshm.NewPublisher[int](rt, service)).Publish(new(42)))
	fmt.Println("rmwshm:", *must(subscriber.Take(ctx)).Value())

	node := must(ddsbridge.NewNode(ctx, "importer"))
	defer node.Close()
	subscription := must(ddsbridge.NewSubscription[std_msgs.String](node, "/chatter", qos.Default()))
	publisher := must(ddsbridge.NewPublisher[std_msgs.String](node, "/chatter", qos.Default()))
	check(publisher.WaitForSubscriptions(ctx, 1))
	check(publisher.Publish(&std_msgs.String{Data: "hello"}))
	fmt.Println("ddsbridge:", must(subscription.Receive(ctx)).Data)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
