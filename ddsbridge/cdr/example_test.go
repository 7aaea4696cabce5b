package cdr_test

import (
	"fmt"
	"log"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/msgs/sensor_msgs"
)

func ExampleView() {
	chunk, err := cdr.Marshal(&sensor_msgs.Image{Width: 2, Height: 1, Encoding: "mono8", Data: []byte{10, 20}})
	if err != nil {
		log.Fatal(err)
	}

	var image sensor_msgs.Image
	if err := cdr.View(chunk, &image); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %d\n", image.Encoding, image.Data) // Data points into chunk.
	// Output: mono8 [10 20]
}
