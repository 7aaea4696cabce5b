package ddsbridge

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/testenv"
)

const megabyte = 1 << 20

// expectQuietNetwork fails if more was sent since before than discovery takes.
func expectQuietNetwork(t *testing.T, before map[string]int) {
	t.Helper()
	if sent := here.Sent(t)["lo"] - before["lo"]; sent > megabyte/2 {
		t.Errorf("%d bytes went over the network", sent)
	}
}

func TestSerializedMessagesShareMemoryWithCyclone(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		startDaemon(t, daemon)
		node, before := newNode(t, "go"), here.Sent(t)
		check(t, node.SharedMemory())

		pub := must(NewPublisher[blob](node, "out", keepLast(10)))
		reader := startPeer(t, here, true, "sub topic=rt/out count=0")
		check(t, pub.WaitForSubscriptions(patient(t), 1))
		for i := range 8 {
			check(t, pub.Publish(newBlob(i, megabyte+i)))
		}
		expectPeerGot(t, reader, 0, 7)

		sub := must(NewSubscription[blob](node, "in", keepLast(10)))
		startPeer(t, here, true, "pub topic=rt/in count=8 size=1048577")
		expectBlobs(t, sub, 0, 7, SharedMemory)
		expectSilence(t, sub)
		expectQuietNetwork(t, before)
	})
}

func TestLoansShareMemoryWithCyclone(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		startDaemon(t, daemon)
		node := newNode(t, "go")
		pub := must(NewPublisher[plain](node, "out", keepLast(10)))
		reader := startPeer(t, here, true, "sub topic=rt/out type=plain count=0")
		remote := startPeer(t, here, false, "sub topic=rt/out type=plain count=0")
		check(t, pub.WaitForSubscriptions(patient(t), 2))
		for i := range 10 {
			loan := must(pub.Loan())
			loan.Value().set(i)
			check(t, loan.Publish())
		}
		expectPeerGot(t, reader, 0, 9)
		expectPeerGot(t, remote, 0, 9)

		sub := must(NewSubscription[plain](node, "in", keepLast(10)))
		startPeer(t, here, true, "pub topic=rt/in type=plain")
		for i := range 10 {
			var want plain
			want.set(i)
			sample := must(sub.Take(patient(t)))
			if *sample.Value() != want || sample.Transport() != SharedMemory || sample.slot.decoded != nil {
				t.Fatalf("message %d came by %s as number %d, or was copied", i, sample.Transport(), sample.Value().Number)
			}
			check(t, sample.Release())
		}
	})
}

func TestEveryKindOfReaderGetsEachMessageOnce(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		startDaemon(t, daemon)
		node := newNode(t, "go")
		pub := must(NewPublisher[blob](node, "test", keepLast(100)))
		peers := []*testenv.Process{
			startPeer(t, here, true, "sub count=0 depth=100"),
			startPeer(t, here, true, "sub count=0 depth=all"),
			startPeer(t, here, false, "sub count=0 depth=100"),
		}
		eligible := must(NewSubscription[blob](node, "test", keepLast(100)))
		ineligible := must(NewSubscription[blob](node, "test", keepAll))
		ignoring := must(NewSubscription[blob](node, "test", qos.Profile{Depth: 100, IgnoreLocal: true}))
		check(t, pub.WaitForSubscriptions(patient(t), 5))
		if shared, network := pub.Subscriptions(); shared != 2 || network != 3 {
			t.Errorf("%d subscriptions share memory and %d do not, want 2 and 3", shared, network)
		}
		for i := range 50 {
			check(t, pub.Publish(newBlob(i, 1001+i)))
		}
		expectBlobs(t, eligible, 0, 49, SharedMemory)
		expectBlobs(t, ineligible, 0, 49, Network)
		for _, peer := range peers {
			expectPeerGot(t, peer, 0, 49)
		}
		for _, sub := range []*Subscription[blob]{eligible, ineligible, ignoring} {
			expectSilence(t, sub)
		}
	})
}

func TestEveryKindOfWriterIsHeardOnce(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	node := newNode(t, "go")
	for _, c := range []struct {
		topic   string
		shared  bool
		args    string
		profile qos.Profile
		way     Transport
	}{
		{"both_eligible", true, "depth=100", keepLast(100), SharedMemory},
		{"peer_has_none", false, "depth=100", keepLast(100), Network},
		{"peer_keeps_all", true, "depth=all", keepLast(100), Network},
		{"peer_has_deadline", true, "depth=100 deadline=60000", keepLast(100), Network},
		{"we_keep_all", true, "depth=100", keepAll, Network},
	} {
		sub := must(NewSubscription[blob](node, c.topic, c.profile))
		startWriter(t, c.shared, sub, "count=30 "+c.args)
		expectBlobs(t, sub, 0, 29, c.way)
		expectSilence(t, sub)
	}
}

func TestWithoutADaemonAllGoesOverTheNetwork(t *testing.T) {
	if !isolated(t) {
		return
	}
	node := newNode(t, "go")
	if node.SharedMemory() == nil {
		t.Error("the node claims shared memory")
	}
	pub := must(NewPublisher[plain](node, "out", keepLast(10)))
	reader := startPeer(t, here, false, "sub topic=rt/out type=plain count=0")
	check(t, pub.WaitForSubscriptions(patient(t), 1))
	for i := range 5 {
		loan := must(pub.Loan())
		loan.Value().set(i)
		check(t, loan.Publish())
	}
	check(t, pub.Flush(patient(t)))
	expectPeerGot(t, reader, 0, 4)

	sub := must(NewSubscription[blob](node, "in", keepLast(10)))
	startWriter(t, false, sub, "count=3 size=1000001")
	expectBlobs(t, sub, 0, 2, Network)
}

func TestLatchedMessagesReachLateGoSubscriptions(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		startDaemon(t, daemon)
		const args = "pub durability=transient_local depth=3 count=5 readers=0 topic=rt/"
		startPeer(t, here, true, args+"near").Expect("^sent")
		startPeer(t, here, false, args+"far").Expect("^sent")
		node := newNode(t, "go") // so that the chunks come before their writer is discovered
		near := must(NewSubscription[blob](node, "near", qos.Latching(10)))
		far := must(NewSubscription[blob](node, "far", qos.Latching(10)))
		expectBlobs(t, near, 2, 4, SharedMemory)
		expectBlobs(t, far, 2, 4, Network)

		pub := must(NewPublisher[blob](node, "own", qos.Latching(2)))
		for i := range 4 {
			check(t, pub.Publish(newBlob(i, 8)))
		}
		own := must(NewSubscription[blob](node, "own", qos.Latching(10)))
		volatile := must(NewSubscription[blob](node, "own", keepLast(10)))
		expectBlobs(t, own, 2, 3, SharedMemory)
		for _, sub := range []*Subscription[blob]{near, far, own, volatile} {
			expectSilence(t, sub)
		}
	})
}

// Under iox-roudi a late Cyclone reader in shared memory misses latched messages, whoever wrote them.
func TestLatchedMessagesReachLateCycloneReaders(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	pub := must(NewPublisher[blob](newNode(t, "go"), "test", qos.Latching(2)))
	for i := range 4 {
		check(t, pub.Publish(newBlob(i, 100)))
	}
	for _, shared := range []bool{true, false} {
		expectPeerGot(t, startPeer(t, here, shared, "sub durability=transient_local count=0"), 2, 3)
	}
}

func TestChunksOfOtherDomainsAreDropped(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		startDaemon(t, daemon)
		setenv(t, "ROS_DOMAIN_ID", "7")
		sub := must(NewSubscription[blob](newNode(t, "go"), "test", keepLast(100)))
		startPeer(t, here, true, "pub domain=8 readers=0 count=300 period=0 size=9").Expect("^sent")
		startPeer(t, here, true, "pub domain=7 readers=0 count=5 reliability=best_effort").Expect("^sent")
		expectSilence(t, sub)

		startPeer(t, here, true, "pub domain=8 readers=0 count=0 period=5 size=9")
		startPeer(t, here, true, "pub domain=7 count=20")
		expectBlobs(t, sub, 0, 19, SharedMemory)
		expectSilence(t, sub)
	})
}

func TestMessagesOutliveTheirWriter(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	sub := must(NewSubscription[blob](newNode(t, "go"), "test", keepLast(10)))
	writer := startPeer(t, here, true, "pub count=5")
	matched := func() int { shared, _ := sub.Publishers(); return shared }
	testenv.Eventually(t, "the writer is matched", func() bool { return matched() == 1 })
	writer.Wait()
	testenv.Eventually(t, "the writer has left", func() bool { return matched() == 0 })
	expectBlobs(t, sub, 0, 4, SharedMemory)
}

func TestCloseEndsAPublishThatWaitsForAStoppedReader(t *testing.T) {
	if !isolated(t) {
		return
	}
	setenv(t, "CYCLONEDDS_URI", "<Discovery><LeaseDuration>10min</LeaseDuration></Discovery>")
	pub := must(NewPublisher[blob](newNode(t, "go"), "test", keepAll))
	reader := startPeer(t, here, false, "sub count=0 depth=all")
	check(t, pub.WaitForSubscriptions(patient(t), 1))
	reader.Pause()
	const tooMany = 1000
	var sent atomic.Int64
	ended := make(chan error, 1)
	go func() {
		var err error
		for err == nil && sent.Add(1) < tooMany {
			err = pub.Publish(newBlob(0, 100_000))
		}
		ended <- err
	}()
	testenv.Eventually(t, "publishing stalls", func() bool {
		before := sent.Load()
		time.Sleep(200 * time.Millisecond)
		return before > 1 && sent.Load() == before
	})
	check(t, pub.Close())
	if err := <-ended; !errors.Is(err, ErrClosed) {
		t.Errorf("after %d messages: %v", sent.Load(), err)
	}
}
