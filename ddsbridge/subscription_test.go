package ddsbridge

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/internal/memory"
	"github.com/shmctl/shmctl/ddsbridge/msgs/geometry_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/sensor_msgs"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

// pair returns a publisher and a subscription of one topic in a fresh node.
func pair[T any, P cdr.Pointer[T]](t testing.TB, profile qos.Profile) (*Publisher[T], *Subscription[T]) {
	node := newNode(t, "go")
	return must(NewPublisher[T, P](node, "test", profile)), must(NewSubscription[T, P](node, "test", profile))
}

func usedChunks(t *testing.T, poolSize int) int {
	inspector := must(inspect.Open(""))
	defer inspector.Close()
	for _, pool := range must(inspector.Snapshot()).Pools {
		if int(pool.Size) == poolSize {
			return int(pool.Used)
		}
	}
	t.Fatalf("no pool of %d", poolSize)
	return 0
}

func TestTheSharedPathAllocatesNothing(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	ctx := patient(t)
	twists, twistsIn := pair[geometry_msgs.Twist](t, qos.Default())
	images, imagesIn := pair[sensor_msgs.Image](t, qos.Default())
	twist, image := new(geometry_msgs.Twist), &sensor_msgs.Image{Encoding: "rgb8", Data: make([]byte, 9000)}
	for name, round := range map[string]func(){
		"a loan": func() {
			loan := must(twists.Loan())
			check(t, loan.Publish())
			check(t, must(twistsIn.Take(ctx)).Release())
		},
		"a POD copy": func() { check(t, twists.Publish(twist)); check(t, must(twistsIn.Take(ctx)).Release()) },
		"an image":   func() { check(t, images.Publish(image)); check(t, must(imagesIn.Take(ctx)).Release()) },
	} {
		if allocations := testing.AllocsPerRun(1000, round); allocations > 0 {
			t.Errorf("%s takes %v allocations", name, allocations)
		}
	}
}

func TestPixelsAreViewedInTheChunkAndReceiveCopies(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	pub, sub := pair[sensor_msgs.Image](t, qos.Default())
	send := func(shade byte) {
		check(t, pub.Publish(&sensor_msgs.Image{Encoding: "mono8", Data: bytes.Repeat([]byte{shade}, megabyte)}))
	}
	send(1)
	sample := must(sub.Take(patient(t)))
	pixels, chunk := sample.Value().Data, sample.slot.parcel.chunk.Payload()
	if len(pixels) != megabyte || &pixels[megabyte-1] != &chunk[len(chunk)-1] {
		t.Error("the pixels do not lie in the chunk")
	}
	if want := megabyte + 48; sample.Size() != want { // with an empty frame and "mono8", padded
		t.Errorf("the size is %d, want %d", sample.Size(), want)
	}
	check(t, sample.Release())

	send(2)
	kept := must(sub.Receive(patient(t)))
	send(3) // into the same chunk
	later := must(sub.Take(patient(t)))
	if err := sample.Release(); !errors.Is(err, ErrReleased) {
		t.Errorf("a second Release returned %v", err)
	}
	if kept.Data[0] != 2 || later.Value().Data[0] != 3 {
		t.Errorf("the copy has %d and the view %d, want 2 and 3", kept.Data[0], later.Value().Data[0])
	}
	if _, err := pub.Loan(); !errors.Is(err, ErrNotPOD) {
		t.Errorf("a loan of an image returned %v", err)
	}
	if err := pub.Publish(&sensor_msgs.Image{Data: make([]byte, 2*megabyte)}); !errors.Is(err, rmwshm.ErrNoPool) {
		t.Errorf("an image larger than every pool returned %v", err)
	}
	check(t, errors.Join(sub.Close(), pub.Close()))
	testenv.Eventually(t, "every chunk is back", func() bool { return usedChunks(t, 1100000) == 0 })
}

func TestAnEndedLoanTouchesNothing(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	for _, profile := range []qos.Profile{keepLast(10), keepAll} {
		pub, sub := pair[geometry_msgs.Twist](t, profile)
		published, discarded := must(pub.Loan()), must(pub.Loan())
		check(t, discarded.Discard())
		check(t, published.Publish())
		between := time.Now()
		for _, err := range []error{published.Publish(), published.Discard(), discarded.Publish(), Loan[plain]{}.Publish()} {
			if !errors.Is(err, ErrReleased) {
				t.Errorf("got %v, want ErrReleased", err)
			}
		}
		if must(sub.Take(patient(t))).Timestamp().After(between) {
			t.Error("a second Publish has stamped the chunk again")
		}
		expectSilence(t, sub)
		open := must(pub.Loan())
		check(t, sub.node.Close())
		if err := open.Publish(); !errors.Is(err, ErrClosed) {
			t.Errorf("got %v, want ErrClosed", err)
		}
	}
}

func TestHistoryAndLifespan(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	pub, sub := pair[blob](t, qos.Profile{Depth: 3, Lifespan: 2 * time.Second})
	for i := range 10 {
		check(t, pub.Publish(newBlob(i, 1)))
	}
	expectBlobs(t, sub, 7, 8, SharedMemory)
	if sub.Lost() != 7 {
		t.Errorf("%d are counted as lost, want 7", sub.Lost())
	}
	time.Sleep(2 * time.Second)
	expectSilence(t, sub)
}

// forger returns a function that publishes any chunk on a publisher's topic.
func forger[T any](t *testing.T, pub *Publisher[T]) func(h chunkHeader, payload []byte) {
	port := must(rmwshm.NewPublisher[rmwshm.Bytes](pub.node.session.shm, pub.writer.shm.Service(), rmwshm.UserHeader[chunkHeader]()))
	return func(h chunkHeader, payload []byte) {
		loan := must(port.LoanSize(len(payload)))
		copy(loan.UserHeader(), memory.BytesOf(&h))
		copy(loan.Payload(), payload)
		check(t, loan.Publish())
	}
}

func TestBadMessagesAreErrorsAndTheNextArrives(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	pub, sub := pair[blob](t, keepLast(10))
	podPub, podSub := pair[plain](t, keepLast(10))
	overNetwork := must(NewSubscription[blob](sub.node, "test", keepAll))
	expect := func(err error, text string) {
		t.Helper()
		if !errors.Is(err, cdr.ErrMalformed) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want a malformed message with %q", err, text)
		}
	}
	forge := forger(t, pub)
	huge := []byte{0, 1, 0, 0, 1, 0, 0, 0, 0xff, 0xff, 0xff, 0x7f}
	for _, c := range []struct {
		state, size uint32
		payload     []byte
		text        string
	}{
		{stateSerialized, 12, huge, "/test"},
		{stateSerialized, 6, huge, "/test"},
		{stateSerialized, 1 << 30, huge, "claims to hold"},
		{stateSerialized, 8, huge[4:], "lacks the CDR header"},
		{stateRaw, 12, huge, "C struct"},
		{9, 12, huge, "neither"},
	} {
		forge(chunkHeader{writer: pub.writer.key, kind: kindData, state: c.state, size: c.size}, c.payload)
		_, err := sub.TryTake()
		expect(err, c.text)
	}
	forger(t, podPub)(chunkHeader{writer: podPub.writer.key, kind: kindData, state: stateRaw, size: 4000}, make([]byte, 4000))
	_, err := podSub.TryTake()
	expect(err, "4096 bytes, not 4000")

	check(t, pub.writer.dds.Write(1, huge))
	_, err = overNetwork.Take(patient(t))
	expect(err, "/test")
	check(t, pub.writer.dds.Write(2, []byte{0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 1, 4})) // big-endian
	check(t, pub.Publish(newBlob(5, 3)))
	expectBlobs(t, overNetwork, 4, 5, Network)
	expectBlobs(t, sub, 5, 5, SharedMemory)
}

func TestStrangersNeitherCrowdOutNorLeak(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	pub, sub := pair[blob](t, keepLast(2))
	forge, foreign := forger(t, pub), must(cdr.Marshal(newBlob(9, 9000)))
	sendForeign := func() {
		forge(chunkHeader{writer: writerKey{1}, kind: kindData, state: stateSerialized, size: uint32(len(foreign))}, foreign)
	}
	sendForeign()
	expectSilence(t, sub)
	check(t, pub.Publish(newBlob(1, 1)))
	for range 10 { // while nobody takes
		testenv.Eventually(t, "the port is emptied", func() bool { return sub.reader.shm.Queued() == 0 })
		sendForeign()
	}
	expectBlobs(t, sub, 1, 1, SharedMemory)
	testenv.Eventually(t, "only the forger's last chunk is left", func() bool { return usedChunks(t, 16384) <= 1 })
	expectSilence(t, sub)
}

func TestManyTakersShareTheMessagesAndCloseEndsThem(t *testing.T) {
	if !isolated(t) {
		return
	}
	startDaemon(t, testenv.Ours)
	for _, profile := range []qos.Profile{keepLast(250), keepAll} {
		pub, sub := pair[blob](t, profile)
		const count = 250
		taken := make(chan uint32, 2*count)
		var takers sync.WaitGroup
		for range 4 {
			takers.Go(func() {
				for sample, err := range sub.Samples(patient(t)) {
					if err != nil {
						t.Error(err)
						return
					}
					taken <- sample.Value().Number
				}
			})
		}
		random, seen := rand.New(rand.NewPCG(1, 2)), map[uint32]bool{}
		for i := range count {
			check(t, pub.Publish(newBlob(i, random.IntN(500))))
			time.Sleep(time.Duration(random.IntN(3)/2) * time.Millisecond)
		}
		testenv.Eventually(t, "all are taken", func() bool { return len(taken) >= count })
		check(t, sub.node.Close())
		takers.Wait()
		close(taken)
		for number := range taken {
			if seen[number] {
				t.Errorf("%d came twice", number)
			}
			seen[number] = true
		}
		_, takeErr := sub.TryTake()
		_, newErr := NewPublisher[blob](sub.node, "more", profile)
		for _, err := range []error{takeErr, newErr, pub.Publish(newBlob(0, 0)), pub.Flush(patient(t)), pub.WaitForSubscriptions(patient(t), 1), pub.Close()} {
			if !errors.Is(err, ErrClosed) {
				t.Errorf("after Close: %v", err)
			}
		}
	}
}

func FuzzChunk(f *testing.F) {
	image := must(cdr.Marshal(&sensor_msgs.Image{Encoding: "rgb8", Data: []byte{1, 2, 3}}))
	f.Add(memory.BytesOf(&chunkHeader{kind: kindData, state: stateSerialized, size: uint32(len(image))}), image)
	f.Add(memory.BytesOf(&chunkHeader{kind: kindData, state: stateRaw, size: 48}), make([]byte, 48))
	images, twists := generatedCodec[sensor_msgs.Image](), generatedCodec[geometry_msgs.Twist]()
	f.Fuzz(func(t *testing.T, header, payload []byte) {
		p, err := unwrap(header, payload)
		if err == nil && p.data != nil {
			var image sensor_msgs.Image
			err = errors.Join(images.decode(&p, &image, cdr.View), twists.decode(&p, new(geometry_msgs.Twist), cdr.Unmarshal))
			if len(image.Data) > len(payload) {
				t.Fatalf("%d pixels from %d bytes", len(image.Data), len(payload))
			}
		}
		if err != nil && !spoilsOneMessage(err) {
			t.Fatalf("%v would end a subscription's loop", err)
		}
	})
}
