package main

import (
	"context"
	"os"
	"testing"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/msgs/std_srvs"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/testenv"
)

func TestTheStepsOfTheReadme(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	shmctl := testenv.Shmctl(t)
	up := testenv.Start(t, shmctl, "up", "--", testenv.GoProgram(t, "examples/ros-node"), "--ros-args", "-r", "image:=/camera/image_raw")
	up.Expect("/light_meter reads /camera/image_raw")
	testenv.Start(t, shmctl, "topic", "pub", "-r", "20", "/camera/image_raw", "sensor_msgs/msg/Image",
		"{height: 1, width: 2, step: 2, encoding: mono8, data: [10, 30]}").Expect("1 through shared memory")
	echo := testenv.Start(t, shmctl, "topic", "echo", "--once", "/brightness")
	echo.Expect("receiving through shared memory")
	echo.Expect("^data: 20.0$")

	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	node, err := ddsbridge.NewNode(ctx, "test")
	if err != nil {
		t.Fatal(err)
	}
	client, err := ddsbridge.NewClient(node, "/light_meter/pause", std_srvs.SetBool_Service, qos.Services())
	if err != nil {
		t.Fatal(err)
	}
	if response, err := client.Call(ctx, &std_srvs.SetBool_Request{Data: true}); err != nil || !response.Success {
		t.Fatalf("got %+v, %v", response, err)
	}
	if status := testenv.Start(t, shmctl, "topic", "echo", "--once", "--timeout", "1", "/brightness").Wait(); status != 1 {
		t.Errorf("echo ended with %d while the node was paused, want a timeout", status)
	}
	if err := node.Close(); err != nil {
		t.Error(err)
	}
	up.Signal(os.Interrupt)
	up.Wait()
}
