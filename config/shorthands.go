package config

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"github.com/shmctl/shmctl/config/internal/tomltree"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// As a bound, "1920x1080" is a product. As an image it would silently mean one byte a pixel.
var imageShape = regexp.MustCompile(`(?i)^\s*\d+\s*[x×*]\s*\d+\s*[x×*\s]\s*\w+\s*$`)

const imageType = "sensor_msgs/msg/Image"

// image bounds a raw image from both sides, as a camera's frames all have one size. Any other type may
// hold its pixels compressed, and then lands in smaller pools.
func (d *decoder) image(v *value, topic *Topic) {
	shape, field := v.Text, "data"
	if v.Kind != tomltree.String {
		d.table(v, "image", func(t *table) {
			width, height, encoding := 1, 1, "mono8"
			set(t, "width", &width, t.between(1, math.MaxInt32))
			set(t, "height", &height, t.between(1, math.MaxInt32))
			set(t, "encoding", &encoding, t.name)
			set(t, "field", &field, t.name)
			t.require("width", "height", "encoding")
			shape = fmt.Sprintf("%dx%d %s", width, height, encoding)
		})
	}
	bytes, err := rosidl.ParseBound(shape)
	if !imageShape.MatchString(shape) {
		d.fail(v, `image needs a width, a height and an encoding, as in "1920x1080 rgb8"`)
	} else if err != nil {
		d.fail(v, "image: %v", err)
	}
	d.bound(v, topic, field, bytes)
	if topic.Type = cmp.Or(topic.Type, imageType); topic.Type == imageType {
		topic.MinSize = bytes
	}
}

// readCloud sets no lower bound unless told to: a lidar leaves out the points with no return.
func readCloud(t *table, topic *Topic) {
	points, least, step, field := 1, 0, 1, "data"
	set(t, "points", &points, t.between(1, math.MaxInt32))
	set(t, "min_points", &least, t.between(0, points))
	set(t, "point_step", &step, t.between(1, math.MaxInt32))
	set(t, "field", &field, t.name)
	t.require("points", "point_step")
	t.bound(t.value, topic, field, uint64(points)*uint64(step))
	topic.Type, topic.MinSize = cmp.Or(topic.Type, "sensor_msgs/msg/PointCloud2"), uint64(least)*uint64(step)
}
