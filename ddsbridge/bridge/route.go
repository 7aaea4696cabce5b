package bridge

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
)

// A Direction says which way a route goes.
type Direction string

// The directions.
const (
	Exported Direction = "export"
	Imported Direction = "import"
)

// Counts say what has become of one service's samples in one direction since the bridge started.
type Counts struct {
	Direction Direction `json:"direction"`
	Service   string    `json:"service"`
	Samples   uint64    `json:"samples"`
	Bytes     uint64    `json:"bytes"`
	// Dropped counts samples that a full queue, the network or an empty pool has lost.
	Dropped uint64 `json:"dropped"`
}

type routeKey struct {
	direction Direction
	lane      lane
}

// A tally outlives the routes that it counts for.
type tally struct {
	samples, bytes, dropped atomic.Uint64
	reported                uint64 // of dropped
	cause                   atomic.Pointer[string]
}

func (t *tally) pass(size int) {
	t.samples.Add(1)
	t.bytes.Add(uint64(size))
}

func (t *tally) drop(count uint64, cause string) {
	if count > 0 {
		t.cause.Store(&cause)
		t.dropped.Add(count)
	}
}

// A route is a goroutine that forwards one lane in one direction.
type route struct {
	stop context.CancelFunc
	done chan struct{}
	// needed is when the route last had a source.
	needed time.Time
	// publishers counts the ports of an import.
	publishers atomic.Int32
}

func (r *route) start(ctx context.Context, log zerolog.Logger, forward func(context.Context) error) {
	ctx, r.stop = context.WithCancel(ctx)
	r.done = make(chan struct{})
	go func() {
		defer close(r.done)
		if err := forward(ctx); ctx.Err() == nil {
			log.Error().Err(err).Msg("cannot forward; trying again shortly")
			pause(ctx, 5*time.Second)
		}
	}()
}

func (r *route) ended() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
