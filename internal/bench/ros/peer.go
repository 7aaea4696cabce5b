package ros

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/msgs/sensor_msgs"
	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A Peer is the Go side of a run. It behaves as cyclone/peer.c does, through the public API.
type Peer struct {
	// Message is "small", "large" or "image".
	Message string
	// Pings makes it time rounds for about Length and write the result to Out. Otherwise it echoes.
	Pings  bool
	Length time.Duration
	Out    io.Writer
}

// Run runs the peer.
func (p Peer) Run(ctx context.Context) error {
	node, err := ddsbridge.NewNode(ctx, "bench")
	if err != nil {
		return err
	}
	defer node.Close()
	if err := node.SharedMemory(); err != nil {
		return err
	}
	switch p.Message {
	case "small":
		return play(ctx, p, node, func(m *small) *uint32 { return &m.Number }, nil)
	case "large":
		return play(ctx, p, node, func(m *large) *uint32 { return &m.Number }, nil)
	case "image":
		const width, height = 1920, 1080
		image := &sensor_msgs.Image{Width: width, Height: height, Step: 3 * width, Encoding: "rgb8", Data: bytes.Repeat([]byte{1}, 3*width*height)}
		image.Header.FrameID = "camera"
		return play(ctx, p, node, func(m *sensor_msgs.Image) *int32 { return &m.Header.Stamp.Sec }, image)
	}
	return fmt.Errorf("no message is called %q", p.Message)
}

// play publishes own, or loans if that is nil.
func play[T any, P cdr.Pointer[T], N int32 | uint32](ctx context.Context, p Peer, node *ddsbridge.Node, number func(*T) *N, own *T) error {
	out, in := "pong", "ping"
	if p.Pings {
		out, in = in, out
	}
	pub, err := ddsbridge.NewPublisher[T, P](node, out, qos.Profile{Depth: 1})
	if err != nil {
		return err
	}
	sub, err := ddsbridge.NewSubscription[T, P](node, in, qos.Profile{Depth: 1})
	if err != nil {
		return err
	}
	send := func(round int) error {
		if own != nil {
			*number(own) = N(round)
			return pub.Publish(own)
		}
		loan, err := pub.Loan()
		if err != nil {
			return err
		}
		*number(loan.Value()) = N(round)
		return loan.Publish()
	}
	take := func(ctx context.Context) (int, error) {
		sample, err := sub.Take(ctx)
		if err != nil {
			return 0, err
		}
		round := int(*number(sample.Value()))
		return round, sample.Release()
	}
	if p.Pings {
		return errors.Join(pub.WaitForSubscriptions(ctx, 1), p.ping(ctx, send, take))
	}
	for {
		round, err := take(ctx)
		if err == nil {
			err = send(round)
		}
		if err != nil {
			return err
		}
	}
}

func (p Peer) ping(ctx context.Context, send func(int) error, take func(context.Context) (int, error)) error {
	exchange := func(ctx context.Context, round int) error {
		err := send(round)
		for got := -1; err == nil && got != round; {
			got, err = take(ctx)
		}
		return err
	}
	for ctx.Err() == nil { // until discovery lets round 0 come back
		briefly, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		err := exchange(briefly, 0)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			break
		}
	}
	const warmUp, least, most = 5, 15, 1 << 20
	times := make([]time.Duration, 0, most)
	for round, started := 1, time.Now(); len(times) < most; round++ {
		sent := time.Since(started)
		if err := exchange(ctx, round); err != nil {
			return err
		}
		ended := time.Since(started)
		if round > warmUp {
			times = append(times, (ended-sent)/2)
		}
		if len(times) >= least && ended > p.Length {
			break
		}
	}
	slices.Sort(times)
	_, err := fmt.Fprintf(p.Out, "median_ns=%d p99_ns=%d\n", times[len(times)/2], times[len(times)*99/100])
	return err
}

// small and large are the POD types of cyclone/peer.idl.
type (
	small struct {
		Number uint32
		Data   [60]byte
	}
	large struct {
		Number uint32
		Data   [2<<20 - 4]byte
	}
)

func (*small) CDRType() cdr.Type          { return cdr.Type{Name: "bench::Small", CSize: 64} }
func (m *small) SetDefaults()             { *m = small{} }
func (m *small) EncodeCDR(e *cdr.Encoder) { e.Uint32(m.Number); cdr.EncodeNumbers(e, m.Data[:]) }
func (m *small) DecodeCDR(d *cdr.Decoder) { d.Uint32(&m.Number); cdr.FillNumbers(d, m.Data[:]) }

func (*large) CDRType() cdr.Type          { return cdr.Type{Name: "bench::Large", CSize: 2 << 20} }
func (m *large) SetDefaults()             { *m = large{} }
func (m *large) EncodeCDR(e *cdr.Encoder) { e.Uint32(m.Number); cdr.EncodeNumbers(e, m.Data[:]) }
func (m *large) DecodeCDR(d *cdr.Decoder) { d.Uint32(&m.Number); cdr.FillNumbers(d, m.Data[:]) }
