package bridge

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/internal/ddsc"
	"github.com/shmctl/shmctl/rmwshm"
)

type sample = rmwshm.Sample[rmwshm.Bytes]

// export forwards a service to the network, but for what has come from there.
func (r *router) export(ctx context.Context, l lane, queue int, t *tally) error {
	sub, err := rmwshm.NewSubscriber[rmwshm.Bytes](r.rt, l.service, rmwshm.QueueCapacity(max(queue, l.history)), rmwshm.History(l.history))
	if err != nil {
		return err
	}
	defer sub.Close()
	var matches atomic.Int64 // counts changes of the readers
	writer, err := r.dds.NewWriter(l.spec(queue), ddsc.Events{Matched: func() { matches.Add(1) }})
	if err != nil {
		return err
	}
	defer writer.Close()
	awaitImporters(ctx, writer, &matches)

	e := envelope{Run: rand.Uint64()}
	var head []byte
	var lost uint64
	seen, wanted := int64(-1), false
	for s, err := range sub.Samples(ctx) {
		if errors.Is(err, rmwshm.ErrUnreadable) || errors.Is(err, rmwshm.ErrCorrupt) {
			t.drop(1, err.Error())
			continue
		} else if err != nil {
			return err
		}
		if now := matches.Load(); now != seen {
			seen, wanted = now, l.history > 0 || len(writer.Peers()) > 0
		}
		overflow := sub.Lost() - lost
		if lost += overflow; !wanted {
			continue
		}
		t.drop(overflow, "samples came faster than they could be sent")
		if _, imported := r.origins.Load(s.Origin()); imported {
			continue
		}
		e.Count++
		e.Alignment, e.HeaderSize, e.PayloadSize = uint32(s.Alignment()), uint32(len(s.UserHeader())), uint32(len(s.Payload()))
		if l.history > 0 {
			e.Identity = r.identify(s)
		}
		head = e.append(head[:0])
		if err := writer.Write(time.Now().UnixNano(), head, s.UserHeader(), s.Payload()); err != nil {
			t.drop(1, err.Error())
		} else {
			t.pass(len(s.Payload()))
		}
	}
	return rmwshm.ErrClosed
}

// awaitImporters leaves a new service's first samples in their queue while other bridges discover it.
func awaitImporters(ctx context.Context, writer *ddsc.Writer, matches *atomic.Int64) {
	const quiet, longest = 100 * time.Millisecond, time.Second
	for start := time.Now(); time.Since(start) < longest; {
		before := matches.Load()
		if !pause(ctx, quiet) || matches.Load() == before && len(writer.Peers()) > 0 {
			return
		}
	}
}

// identify tells a sample from every other, even after a restart of the bridge.
func (b *Bridge) identify(s sample) uint64 {
	sum := sha256.New()
	fmt.Fprintln(sum, b.machine, s.Origin(), s.Sequence())
	sum.Write(s.UserHeader())
	sum.Write(s.Payload())
	return binary.LittleEndian.Uint64(sum.Sum(nil))
}
