package learn_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/learn"
	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
)

// A workspace is a folder in which shmctl is run as a user would.
type workspace struct {
	*testing.T
	dir string
}

func newWorkspace(t *testing.T) workspace { return workspace{t, t.TempDir()} }

func (w workspace) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.Context(), program, args...)
	cmd.Dir = w.dir
	return cmd
}

func (w workspace) start(args ...string) *testenv.Process {
	return testenv.StartCommand(w, w.command(testenv.Shmctl(w), args...))
}

func (w workspace) run(status int, args ...string) string {
	w.Helper()
	p := w.start(args...)
	if got := p.Wait(); got != status {
		w.Fatalf("shmctl %v ended with %d, not %d", args, got, status)
	}
	return p.Output()
}

func (w workspace) write(name, text string) {
	if err := os.WriteFile(w.dir+"/"+name, []byte(text), 0o755); err != nil {
		w.Fatal(err)
	}
}

func (w workspace) manifest() (*config.System, string) {
	w.Helper()
	text, _ := os.ReadFile(w.dir + "/shm.toml")
	system, err := config.Parse("shm.toml", text)
	if err != nil || len(text) == 0 {
		w.Fatalf("%v in:\n%s", err, text)
	}
	return system, string(text)
}

func (w workspace) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func topicNamed(t *testing.T, system *config.System, name string) *config.Topic {
	t.Helper()
	at := slices.IndexFunc(system.Topics, func(topic *config.Topic) bool { return topic.Name == name })
	if at < 0 {
		t.Fatalf("the manifest has no topic %s", name)
	}
	return system.Topics[at]
}

// peer is a command line for a Cyclone peer that runs until it is interrupted, which a shell
// would have it ignore.
func peer(t *testing.T, arguments string) string {
	return fmt.Sprintf("env --default-signal sleep 1000 | env --default-signal %s %s count=0 period=20 &\n", testenv.Peer(t, "ddspeer"), arguments)
}

func TestLearnPlanUpRunsACommandUnedited(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	w := newWorkspace(t)
	w.write("robot.sh", "#!/bin/sh\n"+
		peer(t, "pub topic=rt/cloud size=3000000 depth=2")+peer(t, "sub topic=rt/cloud depth=3")+
		peer(t, "pub topic=rt/map size=200000 depth=4 durability=transient_local reliability=best_effort")+
		peer(t, "sub topic=rt/map depth=all reliability=best_effort")+
		peer(t, "pub topic=rt/lazy readers=9")+peer(t, "sub topic=rt/goal")+"wait\n")
	learning := w.start("learn", "--", "./robot.sh")
	learning.Expect("^got 25 3000000")
	learning.Expect("^got \\d+ 200000")
	// A guest, such as a bag that is played, is no part of the system, but shows how large messages get.
	guest := w.start("exec", "--", testenv.Peer(t, "ddspeer"), "pub", "topic=rt/goal", "size=40000", "count=0", "period=20")
	learning.Expect("^got 25 40000")
	guest.Kill()
	learning.Signal(os.Interrupt)
	if status := learning.Wait(); status != 0 {
		t.Fatalf("learn ended with %d", status)
	}

	system, text := w.manifest()
	cloud, latched := topicNamed(t, system, "/cloud"), topicNamed(t, system, "/map")
	if cloud.MaxSize < 3_750_000 || cloud.MaxSize > 3_760_000 || cloud.MinSize < 2_240_000 || cloud.Subscriptions[0].QoS.Depth != 3 || cloud.Type != "ddspeer/msg/Blob" {
		t.Errorf("/cloud is wrong in:\n%s", text)
	}
	if want := (qos.Profile{Depth: 4, Durability: qos.TransientLocal, Reliability: qos.BestEffort}); latched.Publishers[0].QoS != want || latched.Subscriptions[0].QoS.History != qos.KeepAll {
		t.Errorf("/map is wrong in:\n%s", text)
	}
	w.contains(text, learn.Marker+"its size, as nothing was published", "Seen: messages of 40008 bytes", `command = ["./robot.sh"]`, `rules = { history-keep-all = "warning" }`)
	w.contains(learning.Output(), "Wrote shm.toml (processes: 7, topics: 4)", "did not start them: ddspeer", "/lazy: its size")

	w.contains(w.run(0, "plan"), "/cloud")
	up := w.start("up")
	up.Expect("got 25 3000000")
	up.Expect("got \\d+ 200000")
	w.contains(w.run(0, "learn", "--duration", "1s"), "shm.toml already covers all that was seen")
	up.Signal(os.Interrupt)
	up.Wait()
	// With a manifest the command runs on its pools, and on more for what is new.
	w.write("robot.sh", "#!/bin/sh\n"+peer(t, "pub topic=rt/huge size=7000000")+peer(t, "sub topic=rt/huge depth=1")+"wait\n")
	learning = w.start("learn", "--dry-run", "--", "./robot.sh")
	learning.Expect("^got 5 7000000")
	learning.Signal(os.Interrupt)
	learning.Expect("added the topic /huge")
	if _, again := w.manifest(); again != text {
		t.Errorf("a second run changed the manifest to:\n%s", again)
	}
}

func TestLearnsARunningSystemAndUpStartsIt(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		w := newWorkspace(t)
		roudi := daemon.Start(t)
		var peers []*testenv.Process
		for _, arguments := range []string{"pub size=100000 count=40 period=5", "sub count=1000 depth=64"} {
			cmd := w.command(testenv.Peer(t, "ddspeer"), strings.Fields(arguments+" rmw=1")...)
			cmd.Env = append(os.Environ(), "CYCLONEDDS_URI=<SharedMemory><Enable>true</Enable></SharedMemory>", "ROS_DOMAIN_ID=7", "API_TOKEN=secret")
			peers = append(peers, testenv.StartCommand(t, cmd))
		}
		peers[0].Expect("sent 40")
		w.run(0, "learn", "--duration", "1s")
		for _, p := range peers {
			p.Kill()
		}
		roudi.Signal(os.Interrupt)
		roudi.Wait()

		system, text := w.manifest()
		if len(system.Processes) != 2 || topicNamed(t, system, "/test").Subscriptions[0].QoS.Depth != 64 || strings.Contains(text, "secret") {
			t.Errorf("the manifest is wrong:\n%s", text)
		}
		w.contains(text, `env = { ROS_DOMAIN_ID = "7" }`, "Seen: messages of 100008 bytes")
		w.start("up").Expect("got 39 100000")
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const edited = `# Our robot. Do not reformat!
version = 1

[[topic]]
name      = "robot/front/image"
transport = "iceoryx"
max_size  = "1 KiB"   # from the data sheet
min_size  = 512

[[topic]]
name = "/not_running"
max_size = "9 MiB"

[[process]]
name = "eyes" # renamed
subscribes = [
  { topic = "robot/front/image", qos = { depth = 2 } }, # enough
]
`

func TestUpdateKeepsTheUsersEdits(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	w := newWorkspace(t)
	testenv.Ours.Start(t)
	rt := must(rmwshm.Connect(t.Context(), "viewer"))
	defer rt.Close()
	image, odd := rmwshm.Service{Name: "robot", Instance: "front", Event: "image"}, rmwshm.Service{Name: "a\x1b[2J\"", Instance: "\n[[topic]]", Event: "\xff"}
	must(rmwshm.NewSubscriber[rmwshm.Bytes](rt, image, rmwshm.QueueCapacity(8)))
	must(rmwshm.NewServer[uint64, uint64](rt, image))
	for service, sizes := range map[rmwshm.Service][]int{image: {100, 8000}, odd: {20_000, 10}} {
		publisher := must(rmwshm.NewPublisher[rmwshm.Bytes](rt, service))
		for _, size := range sizes {
			if err := must(publisher.LoanSize(size)).Publish(); err != nil {
				t.Fatal(err)
			}
		}
	}
	w.write("shm.toml", "\ufeff"+strings.ReplaceAll(edited, "\n", "\r\n"))

	var summary learn.Summary
	if err := json.Unmarshal([]byte(w.run(0, "learn", "-d", "50ms", "--dry-run", "--format", "json")), &summary); err != nil || summary.Written || len(summary.Changes) == 0 {
		t.Errorf("a dry run gave %+v, %v", summary, err)
	}
	output := w.run(0, "learn", "-d", "50ms")
	system, text := w.manifest()
	if text != summary.Text || len(system.Processes) != 1 || len(system.Topics) != 5 || bytes.ContainsRune([]byte(output+text), '\x1b') {
		t.Errorf("the manifest is wrong:\n%s", text)
	}
	w.contains(strings.ReplaceAll(text, "\r\n", "\n"),
		"# Our robot. Do not reformat!\n", `max_size  = "10 KiB"   # from the data sheet`, "min_size  = 0 # was 512", `max_size = "9 MiB"`,
		`name = "eyes" # renamed`, `{ topic = "robot/front/image", qos = { depth = 8 } }, # enough`, "robot/front/image response",
		// The 10 bytes overwrote the 20,000 in their chunk before learn began.
		learn.Marker+"the size of one message", `max_size = "128 KiB"`)
	w.contains(w.run(0, "learn", "-d", "50ms"), "already covers")
}

func TestWhatCannotBeLearnt(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	w := newWorkspace(t)
	w.contains(w.run(1, "learn"), "no RouDi is running", "shmctl learn -- COMMAND")
	w.contains(w.run(1, "learn", "--", "true"), "no process of the command used")
	w.contains(w.run(1, "learn", "--", "false"), "false ended with status 1")
	w.contains(w.run(1, "learn", "--", "no-such-program"), "is not in PATH")
	w.contains(w.run(1, "learn", "missing/shm.toml"), "no such file")
	w.contains(w.run(2, "learn", "a", "b"), "put -- before it")
	if _, err := os.Stat(w.dir + "/shm.toml"); err == nil {
		t.Error("a manifest was written")
	}
	w.write("broken.toml", "[[topic]\n")
	w.contains(w.run(1, "learn", "broken.toml"), "broken.toml:1:")

	roudi := testenv.Ours.Start(t, "--keep-clients")
	w.contains(w.run(1, "learn", "-d", "50ms"), "no process is connected")
	rt := must(rmwshm.Connect(t.Context(), "camera"))
	must(rmwshm.NewPublisher[uint64](rt, rmwshm.Service{Name: "a", Instance: "b", Event: "c"}))
	learning := w.start("learn", "-d", "0")
	testenv.Eventually(t, "learn to look", func() bool {
		return bytes.Contains(must(os.ReadFile(fmt.Sprintf("/proc/%d/maps", learning.Pid()))), []byte("/dev/shm/iceoryx_mgmt"))
	})
	// Mapping only begins the first look. A whole run that starts later gives it the time to end.
	w.run(0, "learn", "-d", "200ms", "meanwhile.toml")
	roudi.Kill()
	if status := learning.Wait(); status != 1 {
		t.Errorf("learn ended with %d", status)
	}
	w.contains(learning.Output(), "RouDi has stopped; the manifest has what was seen until then")
	_, text := w.manifest()
	w.contains(text, `name = "a/b/c"`)
	// What the killed daemon has left is no running system.
	w.contains(w.run(1, "learn", "other.toml"), "nothing was learnt: RouDi has stopped")
	w.contains(w.run(1, "learn", "other.toml", "--", "true"), "nothing was learnt")
}
