package survival

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

const sharedMemoryOn = `<General><Interfaces><NetworkInterface name="lo" multicast="true"/></Interfaces></General>
<SharedMemory><Enable>true</Enable><LogLevel>off</LogLevel></SharedMemory>`

type cyclone struct {
	t       *testing.T
	program string
	daemon  *testenv.Process
	flags   []string
}

func newCyclone(t *testing.T) *cyclone {
	flags := ipctest.Config(t, roudi.Segment{Pools: []roudi.Pool{{Size: 512, Count: 2048}}})
	return &cyclone{t, testenv.Peer(t, "ddspeer"), testenv.Ours.Start(t, flags...), flags}
}

func (c *cyclone) start(args ...string) *testenv.Process {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), c.program, args...)
	cmd.Env = append(os.Environ(), "CYCLONEDDS_URI="+sharedMemoryOn)
	return testenv.StartCommand(c.t, cmd)
}

func (c *cyclone) latch(args ...string) *testenv.Process {
	return c.start(append([]string{"pub", "durability=transient_local", "depth=3", "count=5", "readers=0", "period=0"}, args...)...)
}

func (c *cyclone) join(args ...string) *testenv.Process {
	return c.start(append([]string{"sub", "durability=transient_local", "depth=10", "count=0"}, args...)...)
}

var gotLine = regexp.MustCompile(`(?m)^got (\d+) `)

// gets waits for the last sample, ends the reader, and compares all that it got.
func gets(t *testing.T, reader *testenv.Process, want *regexp.Regexp) {
	t.Helper()
	reader.Expect("^ready shm=1")
	reader.Expect("^got 4 ")
	reader.Wait()
	var numbers []string
	for _, match := range gotLine.FindAllStringSubmatch(reader.Output(), -1) {
		numbers = append(numbers, match[1])
	}
	if got := strings.Join(numbers, " "); !want.MatchString(got) {
		t.Fatalf("the reader got %q", got)
	}
}

var (
	history = regexp.MustCompile(`^2 3 4$`)
	// A reader that came early also gets what was live then.
	atLeastHistory = regexp.MustCompile(`^((0 )?1 )?2 3 4$`)
)

func TestAHundredLateJoiners(t *testing.T) {
	if !isolated(t) {
		return
	}
	c := newCyclone(t)
	c.latch().Expect("^sent 5")
	for range 10 {
		var readers []*testenv.Process
		for range 10 {
			readers = append(readers, c.join())
		}
		for _, reader := range readers {
			gets(t, reader, history)
		}
	}
}

func TestACrowdedStartUnderLoad(t *testing.T) {
	if !isolated(t) {
		return
	}
	c := newCyclone(t)
	for range 2 {
		testenv.Start(t, "sh", "-c", "while :; do :; done")
	}
	var readers []*testenv.Process
	for i := range 8 {
		topic := fmt.Sprint("topic=rt/latched", i)
		readers = append(readers, c.join(topic))
		c.latch(topic)
		readers = append(readers, c.join(topic), c.join(topic))
	}
	for _, reader := range readers {
		gets(t, reader, atLeastHistory)
	}
}

func TestALateJoinerOutwaitsAPausedWriterAndTheDaemonsDeath(t *testing.T) {
	if !isolated(t) {
		return
	}
	c := newCyclone(t)
	writer := c.latch()
	writer.Expect("^sent 5")
	writer.Signal(syscall.SIGSTOP)
	reader := c.join()
	c.daemon.Expect("silent for 1.5 s")
	testenv.Eventually(t, "the reader", func() bool { return strings.Contains(reader.Output(), "ready") })
	c.daemon.Kill()
	testenv.Ours.Start(t, c.flags...)
	writer.Signal(syscall.SIGCONT)
	gets(t, reader, history)
}

func TestLatchedSamplesStayInTheirDomain(t *testing.T) {
	if !isolated(t) {
		return
	}
	c := newCyclone(t)
	c.latch("domain=1").Expect("^sent 5")
	stranger := c.join("domain=2")
	stranger.Expect("^ready shm=1")
	gets(t, c.join("domain=1"), history)
	time.Sleep(300 * time.Millisecond) // for a wrong delivery to show
	if stranger.Wait(); gotLine.MatchString(stranger.Output()) {
		t.Error("a reader in another domain got a sample")
	}
}

// A client knows the server long before the server knows it.
func TestAServicesFirstRequestArrives(t *testing.T) {
	if !isolated(t) {
		return
	}
	c := newCyclone(t)
	server := c.start("sub", "topic=rq/addRequest", "count=0")
	server.Expect("^ready shm=1")
	for range 20 {
		client := c.start("pub", "topic=rq/addRequest", "count=1", "readers=0")
		server.Expect("^got 0 ")
		client.Wait()
	}
}

func TestOtherTopicsAreNotHeldBack(t *testing.T) {
	if !isolated(t) {
		return
	}
	c := newCyclone(t)
	c.start("sub", "count=0").Expect("^ready shm=1")
	c.start("pub", "readers=0").Expect("^sent")
	stock := stockLanguage(t)
	stock.start(t, "pub", 2).do("send 1")
	stock.start(t, "sub", 4)
	if state, _ := look(t, false); state.Committed(catalog.Gates) > 0 {
		t.Error("the daemon has made a gate")
	}
}

// A stock publisher lets go of its mutex between delivering a sample and adding it to the history.
func TestAJoinerMissesNothingBetweenHistoryAndLiveSamples(t *testing.T) {
	if !isolated(t) {
		return
	}
	testenv.Ours.Start(t, onePool(t, 1024)...)
	stockLanguage(t).start(t, "pub", 1).run(50).flows()
	rt := connect(t, "joiner")
	for range 1000 {
		subscriber, err := rmwshm.NewSubscriber[message](rt, stream, rmwshm.History(1))
		ipctest.Check(t, err)
		var sequences [2]uint64
		for i := range sequences {
			sample, err := subscriber.Take(t.Context())
			ipctest.Check(t, err)
			sequences[i] = sample.Sequence()
		}
		if sequences[1] != sequences[0]+1 && subscriber.Lost() == 0 {
			t.Fatalf("sample %d followed %d", sequences[1], sequences[0])
		}
		ipctest.Check(t, subscriber.Close())
	}
}

// Cyclone gives a reader the history of a writer in its own process, so the daemon must not.
func TestALateJoinerInTheWritersProcess(t *testing.T) {
	if !isolated(t) {
		return
	}
	c := newCyclone(t)
	c.program = testenv.Peer(t, "latcher")
	gets(t, c.start("plain", "write", "write", "write", "write", "read", "write"), regexp.MustCompile(`^1 2 3 4$`))
}

func TestALateJoinerOfAKeyedTopic(t *testing.T) {
	if !isolated(t) {
		return
	}
	c := newCyclone(t)
	c.program = testenv.Peer(t, "latcher")
	c.start("keyed", "write", "write", "write", "write", "write").Expect("^ready shm=1")
	gets(t, c.start("keyed", "read"), history)
}
