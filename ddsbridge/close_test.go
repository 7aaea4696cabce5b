package ddsbridge

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/testenv"
)

func TestCloseRacesWithEveryCall(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		startDaemon(t, daemon)
		for round := range 12 {
			raceWithClose(t, []qos.Profile{keepLast(2), qos.Latching(2), {Depth: 2, Deadline: time.Hour}}[round%3], round%2 == 0)
		}
	})
}

// raceWithClose closes busy endpoints, or only their node. Each call must end with ErrClosed and nothing else.
func raceWithClose(t *testing.T, profile qos.Profile, endpointsFirst bool) {
	node, ctx := newNode(t, "go"), patient(t)
	blobs, plains := must(NewPublisher[blob](node, "blob", profile)), must(NewPublisher[plain](node, "plain", profile))
	blobsIn, plainsIn := must(NewSubscription[blob](node, "blob", profile)), must(NewSubscription[plain](node, "plain", profile))
	var started, ended sync.WaitGroup
	repeat := func(name string, call func(number int) error) {
		started.Add(1)
		ended.Go(func() {
			err := call(1)
			started.Done()
			for number := 2; err == nil; number++ {
				err = call(number | 1)
			}
			if !errors.Is(err, ErrClosed) {
				t.Errorf("%s ended with %v", name, err)
			}
		})
	}
	repeat("Publish", func(number int) error { return blobs.Publish(newBlob(number, 60000)) })
	repeat("Loan", func(number int) error {
		loan, err := plains.Loan()
		if err != nil {
			return err
		}
		loan.Value().set(number)
		return loan.Publish()
	})
	for range 2 {
		repeat("Receive", func(int) error { return receiveIntact(ctx, blobsIn) })
		repeat("Take", func(int) error {
			sample, err := plainsIn.Take(ctx)
			if err != nil {
				return err
			}
			return sample.Release()
		})
	}
	started.Wait()
	if endpointsFirst {
		check(t, errors.Join(blobsIn.Close(), plainsIn.Close(), blobs.Close(), plains.Close()))
	}
	check(t, node.Close())
	ended.Wait()
}

func TestReceiveKeepsNoCopyThatCloseHasInterrupted(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	pub, sub := pair[blob](t, qos.Default())
	check(t, pub.Publish(newBlob(1, 10)))
	sub.codec.fresh = func() *blob { // between taking and copying
		check(t, sub.Close())
		return new(blob)
	}
	if got, err := sub.Receive(patient(t)); got != nil || !errors.Is(err, ErrClosed) {
		t.Errorf("got %v, %v", got, err)
	}
}

func receiveIntact(ctx context.Context, sub *Subscription[blob]) error {
	got, err := sub.Receive(ctx)
	if got != nil && (len(got.Data) == 0 || bytes.Count(got.Data, []byte{byte(got.Number)}) != len(got.Data)) {
		return errors.New("a torn message")
	}
	return err
}
