package survival

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
)

// serves checks that newcomers can still exchange a sample, and that the daemon has met no fault.
func serves(t *testing.T, daemon *testenv.Process) {
	t.Helper()
	rt, service := connect(t, "newcomer"), rmwshm.Service{Name: "health"}
	subscriber, err := rmwshm.NewSubscriber[uint64](rt, service)
	ipctest.Check(t, err)
	publisher, err := rmwshm.NewPublisher[uint64](rt, service)
	ipctest.Check(t, err)
	ipctest.Check(t, publisher.Publish(new(uint64(7))))
	if sample, err := subscriber.TryTake(); err != nil || *sample.Value() != 7 {
		t.Fatalf("the sample did not arrive: %v", err)
	}
	ipctest.Check(t, rt.Close())
	if strings.Contains(daemon.Output(), "damaged") {
		t.Fatal("the daemon met a fault")
	}
}

func TestMalformedRequests(t *testing.T) {
	if !isolated(t) {
		return
	}
	daemon := testenv.Ours.Start(t, onePool(t, 8)...)
	connect(t, "target")
	socket, err := wire.NewSocket()
	ipctest.Check(t, err)
	random := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		request := wire.Request{Type: wire.Type(random.IntN(30)), Spec: port.Spec{
			Runtime: []string{"target", "", "../etc/passwd", "\x1b[2J"}[random.IntN(4)], Capacity: random.Uint64(), History: random.Uint64(),
		}}
		message := request.Encode()
		for range random.IntN(3) {
			message[random.IntN(len(message))] = "0129:,-\x00\xff"[random.IntN(9)]
		}
		if random.IntN(20) == 0 {
			message = make([]byte, random.IntN(3)*2000)
		}
		ipctest.Check(t, unix.Sendto(socket, message[:len(message)-random.IntN(2)*random.IntN(len(message)+1)], 0, &unix.SockaddrUnix{Name: "/tmp/roudi"}))
	}
	serves(t, daemon)
	if strings.Contains(daemon.Output(), "\x1b") {
		t.Error("a client's escape code reached the log")
	}
}

func TestScribbledPorts(t *testing.T) {
	if !isolated(t) {
		return
	}
	daemon := testenv.Ours.Start(t, onePool(t, 512)...)
	c, space := look(t, true)
	stock, random := stockLanguage(t), rand.New(rand.NewPCG(7, 8))
	for round := range 40 {
		clients := []*streamer{stock.start(t, "sub", 4), stock.start(t, "pub", 2)}
		clients[1].do("send 3")
		for _, kind := range []port.Kind{port.Publisher, port.Subscriber, port.ConditionVariable} {
			for _, row := range c.InUse(kind) {
				if c.Entry(kind, row).Owner == catalog.NoOwner {
					continue
				}
				body := space.Management.Part(c.Tables[kind].Body(row), kind.Size(c.Layout))
				for at := 0; at < len(body); at += 8 {
					if round%4 == 0 || random.IntN(8) == 0 {
						binary.NativeEndian.PutUint64(body[at:], []uint64{0, 1, 300, ^uint64(0), random.Uint64(), random.Uint64N(1<<44)<<19 | 1}[random.IntN(6)])
					}
				}
			}
		}
		// These make the daemon follow the damaged history and queue.
		clients = append(clients, stock.start(t, "sub", 4), stock.start(t, "pub", 2))
		for _, client := range clients {
			client.Kill()
		}
		serves(t, daemon)
		testenv.Eventually(t, "the damaged ports to go", func() bool { return len(c.InUse(catalog.Processes)) == 0 })
	}
	ipctest.AwaitEmptyPools(t)
}
