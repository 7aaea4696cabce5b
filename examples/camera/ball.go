package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const radius = 40

func ballAt(number uint64) (x, y int) {
	angle := float64(number) / 100
	return width/2 + int(800*math.Sin(angle)), height/2 + int(400*math.Cos(3*angle))
}

// drawBall writes every pixel, since a loaned chunk still holds an earlier frame.
func drawBall(frame *Frame, number uint64) {
	clear(frame.Pixels[:])
	x, y := ballAt(number)
	for dy := -radius; dy <= radius; dy++ {
		half := int(math.Sqrt(float64(radius*radius - dy*dy)))
		for dx := -half; dx <= half; dx++ {
			frame.Pixels[y+dy][x+dx] = [3]byte{255, 128, 0}
		}
	}
}

// findBall returns the centre of the bright pixels.
func findBall(frame *Frame) (x, y int32) {
	const step = 4
	var count int32
	for row := int32(0); row < height; row += step {
		for column := int32(0); column < width; column += step {
			if frame.Pixels[row][column][0] > 200 {
				x, y, count = x+column, y+row, count+1
			}
		}
	}
	return x / max(count, 1), y / max(count, 1)
}

func summary(seen []Detection, period time.Duration) string {
	const track = 20
	last := seen[len(seen)-1]
	rate := float64(len(seen)) / period.Seconds()
	slices.SortFunc(seen, func(a, b Detection) int { return cmp.Compare(a.Latency, b.Latency) })
	at := int(last.X) * track / width
	return fmt.Sprintf("%2.0f fps  %3.0f MB/s  latency %5s  [%so%s] ball at %d,%d", rate, rate*width*height*3/1e6,
		seen[len(seen)/2].Latency.Round(time.Microsecond), strings.Repeat(" ", at), strings.Repeat(" ", track-1-at), last.X, last.Y)
}
