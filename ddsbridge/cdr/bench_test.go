package cdr_test

import (
	"testing"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/cdr/dynamic"
	"github.com/shmctl/shmctl/ddsbridge/msgs/geometry_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/sensor_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/std_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/tf2_msgs"
)

var header = std_msgs.Header{FrameID: "base_link"}

func repeated[T any](element T, count int) []T {
	all := make([]T, count)
	for i := range all {
		all[i] = element
	}
	return all
}

var workloads = []struct {
	name    string
	message cdr.Message
}{
	{"Imu", &sensor_msgs.Imu{Header: header}},
	{"TF-50", &tf2_msgs.TFMessage{Transforms: repeated(geometry_msgs.TransformStamped{Header: header, ChildFrameID: "wheel"}, 50)}},
	{"PoseArray-10k", &geometry_msgs.PoseArray{Header: header, Poses: repeated(*cdr.New[geometry_msgs.Pose](), 10_000)}},
	{"Image-1080p", &sensor_msgs.Image{Header: header, Encoding: "rgb8", Data: repeated[uint8](7, 1920*1080*3)}},
}

func BenchmarkCodec(b *testing.B) {
	for _, load := range workloads {
		data, into := marshal(b, load.message), fresh(load.message)
		chunk := make([]byte, len(data))
		untyped, err := dynamic.New(definitionOf(b, into))
		must(b, err)
		var text []byte
		run := func(name string, step func() error) {
			b.Run(load.name+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if err := step(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("Size+Encode", func() error { return sizeAndEncode(chunk, load.message) })
		run("View", func() error { return cdr.View(data, into) })
		run("Unmarshal", func() error { return cdr.Unmarshal(data, into) })
		run("echo", func() (err error) {
			if err = cdr.View(data, untyped); err == nil {
				text, err = untyped.AppendYAML(text[:0], dynamic.Format{Truncate: 128})
			}
			return err
		})
	}
}

func sizeAndEncode(chunk []byte, m cdr.Message) error {
	size, err := cdr.Size(m)
	if err == nil {
		_, err = cdr.Encode(chunk[:size], m)
	}
	return err
}

// BenchmarkEncodeAgainstCopy reports x-copy, the speed of encoding over that of copy, taken in turns.
func BenchmarkEncodeAgainstCopy(b *testing.B) {
	for _, load := range workloads[2:] {
		b.Run(load.name, func(b *testing.B) {
			data := marshal(b, load.message)
			chunk := make([]byte, len(data))
			var encoding, copying time.Duration
			for b.Loop() {
				start := time.Now()
				err := sizeAndEncode(chunk, load.message)
				middle := time.Now()
				copy(chunk, data)
				encoding, copying = encoding+middle.Sub(start), copying+time.Since(middle)
				must(b, err)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(copying.Seconds()/encoding.Seconds(), "x-copy")
		})
	}
}
