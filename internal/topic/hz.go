package topic

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A Rate sums up the intervals between messages, in seconds.
type Rate struct {
	Hz        float64 `json:"rate"`
	Min       float64 `json:"min"`
	Max       float64 `json:"max"`
	Deviation float64 `json:"std_dev"`
	Window    int     `json:"window"`
}

// A window keeps the latest intervals.
type window struct {
	size, next int
	intervals  []float64
}

func (w *window) add(interval time.Duration) {
	if len(w.intervals) < w.size {
		w.intervals = append(w.intervals, interval.Seconds())
		return
	}
	w.intervals[w.next] = interval.Seconds()
	w.next = (w.next + 1) % w.size
}

func (w *window) rate() Rate {
	var sum, squares float64
	for _, interval := range w.intervals {
		sum += interval
	}
	count := float64(len(w.intervals))
	mean := sum / count
	for _, interval := range w.intervals {
		squares += (interval - mean) * (interval - mean)
	}
	r := Rate{Min: slices.Min(w.intervals), Max: slices.Max(w.intervals), Deviation: math.Sqrt(squares / count), Window: len(w.intervals)}
	if mean > 0 {
		r.Hz = 1 / mean
	}
	return r
}

// Hz prints about once a second how fast messages arrive. It decodes nothing, so it needs no definition
// and keeps up with large messages.
func (w *Watch) Hz(ctx context.Context, profile qos.Profile, windowSize int, asJSON bool) error {
	sub, err := ddsbridge.NewUndecodedSubscription(w.Node, w.Name, w.Type, profile)
	if err != nil {
		return err
	}
	recent := window{size: windowSize}
	var last, printed time.Time
	return receive(ctx, w, sub, func(ddsbridge.Sample[ddsbridge.Undecoded]) (bool, error) {
		now := time.Now()
		if last.IsZero() {
			printed = now
		} else {
			recent.add(now.Sub(last))
		}
		if last = now; now.Sub(printed) < time.Second {
			return true, nil
		}
		printed = now
		r := recent.rate()
		if asJSON {
			return true, json.NewEncoder(w.Out).Encode(r)
		}
		_, err := fmt.Fprintf(w.Out, "average rate: %.3f\n\tmin: %.3fs max: %.3fs std dev: %.5fs window: %d\n", r.Hz, r.Min, r.Max, r.Deviation, r.Window)
		return true, err
	})
}
