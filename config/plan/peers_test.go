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
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// In each scenario every message has 4,000 bytes, and peak is the chunks that hoard brings into use.
var scenarios = []struct {
	name, manifest string
	peak           uint32
}{
	{"default depth", `
topic = [{ name = "/a", max_size = 4000 }]
process = [{ name = "p", publishes = "/a" }, { name = "s", subscribes = "/a" }]`, 22},
	{"deeper than iceoryx allows", `
topic = [{ name = "/a", max_size = 4000, qos.depth = 1000 }]
process = [{ name = "p", publishes = "/a" }, { name = "s", subscribes = "/a" }]`, 514},
	{"latched and several of each", `
topic = [{ name = "/a", max_size = 4000, qos.depth = 3 }]
process = [
  { name = "p1", publishes = { topic = "/a", qos = { durability = "transient_local", depth = 16 } } },
  { name = "p2", publishes = "/a" },
  { name = "s1", subscribes = { topic = "/a", held = 4 } },
  { name = "s2", subscribes = { topic = "/a", qos.depth = 1 } },
]`, 29},
	{"a large topic's small messages", `
topic = [{ name = "/a", max_size = 4000 }, { name = "/b", max_size = "1 MB", qos.depth = 2 }]
process = [{ name = "p", publishes = ["/a", "/b"] }, { name = "s", subscribes = ["/a", "/b"] }]`, 27},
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

// publishesEverything runs a plan from its generated files.
func publishesEverything(t *testing.T, daemon testenv.Daemon, p *plan.Plan) bool {
	dir := t.TempDir()
	files, err := p.Files("a test")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := files.Write(dir, false); err != nil {
		t.Fatal(err)
	}
	r := run{T: t, uri: filepath.Join(dir, "cyclonedds.xml"), daemon: daemon.Start(t, "-c", filepath.Join(dir, "roudi.toml"))}
	defer r.end()
	return !slices.ContainsFunc(p.System.Topics, func(topic *config.Topic) bool { return !r.hoard(topic) })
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
		if writer = r.start("pub", endpoint); !write(writer, endpoint.QoS.Depth) {
			return false
		}
	}
	for _, endpoint := range topic.Subscriptions {
		reader := r.start("sub", endpoint)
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

func (r *run) start(role string, e *config.Endpoint) *testenv.Process {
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
