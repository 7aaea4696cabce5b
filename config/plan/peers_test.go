package plan_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// In each scenario every message has 4,000 bytes, and peak is the chunks that hoard brings into use.
var scenarios = []struct {
	name, manifest string
	peak, planned  uint32
}{
	{"default depth", `
topic = [{ name = "/a", max_size = 4000 }]
process = [{ name = "p", publishes = "/a" }, { name = "s", subscribes = "/a" }]`, 22, 24},
	{"deeper than iceoryx allows", `
topic = [{ name = "/a", max_size = 4000, qos.depth = 1000 }]
process = [{ name = "p", publishes = "/a" }, { name = "s", subscribes = "/a" }]`, 514, 516},
	{"latched and several of each", `
topic = [{ name = "/a", max_size = 4000, qos.depth = 3 }]
process = [
  { name = "p1", publishes = { topic = "/a", qos = { durability = "transient_local", depth = 16 } } },
  { name = "p2", publishes = "/a" },
  { name = "s1", subscribes = { topic = "/a", held = 4 } },
  { name = "s2", subscribes = { topic = "/a", qos.depth = 1 } },
]`, 29, 34},
	{"a large topic's small messages", `
topic = [{ name = "/a", max_size = 4000 }, { name = "/b", max_size = "1 MB", qos.depth = 2 }]
process = [{ name = "p", publishes = ["/a", "/b"] }, { name = "s", subscribes = ["/a", "/b"] }]`, 27, 32},
}

const (
	messageBytes = 4000
	noAllowances = "plan = { tools = 0, builtin = [] }\n"
)

func TestStalledReadersNeverEmptyAPlannedPool(t *testing.T) {
	for _, scenario := range scenarios {
		t.Run(scenario.name, func(t *testing.T) {
			t.Parallel()
			testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
				p := planOf(t, noAllowances+scenario.manifest)
				if got := p.Pools[0].Count; got != scenario.planned {
					t.Errorf("planned %d chunks, want %d", got, scenario.planned)
				}
				if !publishesEverything(t, daemon, p) {
					t.Errorf("the planned %d chunks ran out", p.Pools[0].Count)
				}
				// The same traffic must fail in a pool that is too small, or the above proves nothing.
				p.Pools[0].Count = scenario.peak - 1
				if publishesEverything(t, daemon, p) {
					t.Errorf("%d chunks were enough", p.Pools[0].Count)
				}
			})
		})
	}
}

func publishesEverything(t *testing.T, daemon testenv.Daemon, p *plan.Plan) bool {
	r := start(t, daemon, p)
	defer r.end()
	return !slices.ContainsFunc(p.System.Topics, func(topic *config.Topic) bool { return !r.hoard(topic) })
}

func writeFiles(t *testing.T, p *plan.Plan) string {
	dir, files := t.TempDir(), must(p.Files("a test"))(t)
	must(files.Write(dir, false))(t)
	return dir
}

// start runs a daemon from a plan's generated files.
func start(t *testing.T, daemon testenv.Daemon, p *plan.Plan) *run {
	dir := writeFiles(t, p)
	return &run{T: t, uri: filepath.Join(dir, plan.SharedMemoryFile), daemon: daemon.Start(t, "-c", filepath.Join(dir, plan.RouDiFile))}
}

type run struct {
	*testing.T
	uri    string
	daemon *testenv.Process
	peers  []*testenv.Process
}

// hoard makes every endpoint of a topic hold as many different chunks as it can, and publishes on.
func (r *run) hoard(topic *config.Topic) bool {
	var writer *testenv.Process
	for _, endpoint := range topic.Publishers {
		if writer = r.peer("pub", endpoint); !write(writer, endpoint.QoS.Depth) {
			return false
		}
	}
	for _, endpoint := range topic.Subscriptions {
		reader := r.peer("sub", endpoint)
		ask(reader, "match %d", len(topic.Publishers))
		for range endpoint.Held {
			if !write(writer, 1) || !ask(reader, "hold 1") {
				return false
			}
		}
		cached := min(endpoint.QoS.Depth, limits.QueueCapacity+1-endpoint.Held)
		if !write(writer, cached) || !ask(reader, "cache %d", cached) {
			return false
		}
		r.suspend(reader)
	}
	return write(writer, 2*limits.QueueCapacity)
}

func (r *run) peer(role string, e *config.Endpoint) *testenv.Process {
	cmd := exec.CommandContext(r.Context(), testenv.Peer(r, "hoarder"), role, "rt"+e.Topic.Name, fmt.Sprint(e.QoS.Depth), e.QoS.Durability.String())
	cmd.Env = []string{"CYCLONEDDS_URI=" + r.uri}
	peer := testenv.StartCommand(r, cmd)
	peer.Expect("^ready$")
	r.peers = append(r.peers, peer)
	return peer
}

func (r *run) suspend(peer *testenv.Process) {
	peer.Signal(syscall.SIGSTOP)
	testenv.Eventually(r, "every thread of the reader to stop", func() bool {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", peer.Pid()))
		return len(threads) > 0 && !slices.ContainsFunc(threads, func(path string) bool {
			stat, _ := os.ReadFile(path)
			return !strings.Contains(string(stat), ") T ")
		})
	})
}

// end leaves nothing for the next daemon to adopt.
func (r *run) end() {
	for _, process := range append(r.peers, r.daemon) {
		process.Kill()
	}
	segments, _ := filepath.Glob("/dev/shm/*")
	for _, segment := range segments {
		if err := os.Remove(segment); err != nil {
			r.Error(err)
		}
	}
}

func write(writer *testenv.Process, count int) bool {
	return ask(writer, "write %d %d", count, messageBytes)
}

// ask also takes iceoryx's complaint for an answer, since a build with assertions aborts after it.
func ask(peer *testenv.Process, format string, args ...any) bool {
	peer.Say(format, args...)
	return peer.Expect("^done$|^refused$|MEPOO__MEMPOOL_GETCHUNK_POOL_IS_RUNNING_OUT_OF_CHUNKS")[0] == "done"
}

func TestPlainTopicFitsItsPool(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		p := planOf(t, `topic = [{ name = "a/b/c", transport = "iceoryx", max_size = 1001, user_header = 13, alignment = 64, loans = 8, held = 3 }]`)
		daemon.Start(t, "-c", filepath.Join(writeFiles(t, p), plan.RouDiFile))
		runtime := must(rmwshm.Connect(t.Context(), "planned"))(t)
		defer runtime.Close()
		service := rmwshm.Service{Name: "a", Instance: "b", Event: "c"}
		publisher := must(rmwshm.NewPublisher[rmwshm.Bytes](runtime, service, rmwshm.UserHeader[[13]byte](), rmwshm.Alignment(64)))(t)
		subscriber := must(rmwshm.NewSubscriber[rmwshm.Bytes](runtime, service))(t)

		for sent := range 3 * limits.QueueCapacity {
			if err := publisher.PublishBytes(make([]byte, 1001)); err != nil {
				t.Fatal(err)
			}
			if sent < 3 {
				must(subscriber.TryTake())(t)
			}
		}
		if _, err := publisher.LoanSize(1001 + limits.ChunkAlignment); err == nil {
			t.Error("the pool's chunks are larger than they need to be")
		}
		for range limits.LoansPerPublisher {
			must(publisher.LoanSize(1001))(t)
		}
	})
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// TestTotalIsWhatTheDaemonTakes runs each daemon in a /dev/shm of the size that the plan states.
func TestTotalIsWhatTheDaemonTakes(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		p := planOf(t, scenarios[2].manifest)
		for _, process := range p.System.Processes {
			process.Entities.Nodes = 0 // the peers have no hidden endpoints
		}
		total := p.Bytes(config.Daemon(daemon))
		// Each file in tmpfs ends in a whole page.
		testenv.LimitShm(t, fmt.Sprint(total+uint64(2*os.Getpagesize())))
		r := start(t, daemon, p)
		defer r.end()
		if !r.hoard(p.System.Topics[0]) {
			t.Error("publishing failed")
		}
		var shm syscall.Statfs_t
		if err := syscall.Statfs("/dev/shm", &shm); err != nil || shm.Bfree > shm.Blocks/50 {
			t.Errorf("%d of %d blocks are free (%v), so the total is too high", shm.Bfree, shm.Blocks, err)
		}
	})
}
