package launch_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
)

const (
	frames    = 6
	frameSize = 1920 * 1080 * 3
)

// camera is two unmodified Cyclone DDS programs that exchange 1080p frames.
func camera(subscriberKeys string) string {
	return fmt.Sprintf(`
[[topic]]
name = "/test"
max_size = %[2]d
qos = { depth = %[1]d }
[[process]]
name = "viewer"
command = [PEER, "sub", "count=%[1]d", "depth=%[1]d"]
subscribes = ["/test"]
required = true
%[4]s
[[process]]
name = "camera"
command = [PEER, "pub", "count=100000", "depth=%[1]d", "size=%[3]d", "period=30"]
publishes = ["/test"]
`, frames, frameSize+100, frameSize, subscriberKeys)
}

// networkBytes runs up and returns what the machine sent meanwhile.
func (m *machine) networkBytes(args string) int {
	m.Helper()
	before := testenv.Host{}.Sent(m.T)["lo"]
	m.run(words(args), 0, fmt.Sprintf(`^viewer +\| got \d+ %d$`, frameSize), fmt.Sprintf(`^viewer +\| received %d$`, frames))
	return testenv.Host{}.Sent(m.T)["lo"] - before
}

func TestFramesStayOffTheNetwork(t *testing.T) {
	for _, daemon := range []string{"shmctl", "iox-roudi"} {
		t.Run(daemon, func(t *testing.T) {
			onMachine(t, func(m *machine) {
				testenv.Program(t, "iox-roudi")
				m.manifest(camera(""))
				if sent := m.networkBytes("up --daemon " + daemon); sent > frameSize/10 {
					t.Errorf("%d bytes went by UDP", sent)
				}
			})
		})
	}
}

// This is the control of the test above.
func TestAProcessThatIsOffGetsFramesByNetwork(t *testing.T) {
	onMachine(t, func(m *machine) {
		m.manifest(camera(`shm = "off"`))
		if sent := m.networkBytes("up"); sent < frames*frameSize {
			t.Errorf("only %d bytes went by UDP", sent)
		}
	})
}

func TestDefaultPoolsTakeA4KImageAndAGuestJoins(t *testing.T) {
	onMachine(t, func(m *machine) {
		testenv.LimitShm(t, "300m")
		const size = 3840 * 2160 * 4
		shell := m.env
		m.env = append(m.env, "ROS_DOMAIN_ID=7")
		up := m.start("up", "--", m.peer(), "pub", "rmw=1", "count=100000", "period=100", fmt.Sprint("size=", size))
		up.Expect("^ready shm=1")
		m.env = shell
		m.run(words("exec -- ./peer sub rmw=1 count=1 depth=1"), 0, "^ready shm=1", fmt.Sprint(`^got \d+ `, size))

		m.write("ros2", "#!/bin/sh\nexec ./peer sub rmw=1 topic=other")
		for verb, want := range map[string]string{"topic": "^ready shm=1", "param": "^ready shm=0"} {
			tool := m.start("exec", "./ros2", verb)
			tool.Expect(want)
			tool.Kill()
		}

		script := m.command("-c", `eval "$("$0" env)" && eval "$("$0" env)" && echo "domain $ROS_DOMAIN_ID" && exec ./peer sub rmw=1 topic=other`, m.shmctl)
		script.Path = "/bin/sh"
		guest := testenv.StartCommand(t, script)
		guest.Expect("^domain 7\nready shm=1")

		m.env = append(m.env, "ROS_DOMAIN_ID=8")
		m.run(words("env"), 0, "ROS_DOMAIN_ID is 8 here and 7 in the running system")
		up.Signal(syscall.SIGINT)
		m.ends(up, 130)
		m.ends(guest, 128+int(syscall.SIGTERM))
		m.run(words("exec -- true"), 1, "no RouDi is running")
	})
}

func TestAKilledDaemonIsRestartedUnderItsClients(t *testing.T) {
	onMachine(t, func(m *machine) {
		m.manifest(`
[[topic]]
name = "/test"
max_size = 200
qos = { depth = 100 }
[[process]]
name = "sub"
command = [PEER, "sub", "count=0", "depth=100"]
subscribes = ["/test"]
[[process]]
name = "pub"
command = [PEER, "pub", "count=100000", "period=20"]
publishes = ["/test"]`)
		up := m.start("up")
		first, err := strconv.Atoi(up.Expect(`got (\d+) `)[1])
		m.must(err)
		for range 2 {
			m.must(syscall.Kill(m.pidOf("shmctl roudi"), syscall.SIGKILL))
			up.Expect("roudi was killed by SIGKILL; restarting")
			up.Expect("RouDi is ready")
			m.run(words("exec -- ./peer sub count=3"), 0, "^ready shm=1", "^received 3")
		}
		up.Expect(`got \d+ `)
		m.interrupt(up)
		for i, got := range regexp.MustCompile(`\| got (\d+)`).FindAllStringSubmatch(up.Output(), -1) {
			if got[1] != fmt.Sprint(first+i) {
				t.Fatalf("sample %d came as number %s", first+i, got[1])
			}
		}
	})
}

func TestALateSubscriberGetsWhatIsLatched(t *testing.T) {
	for daemon, want := range map[string]string{"shmctl": "ready shm=1", "iox-roudi": "late stays off shared memory: under iox-roudi"} {
		t.Run(daemon, func(t *testing.T) {
			onMachine(t, func(m *machine) {
				testenv.Program(t, "iox-roudi")
				m.manifest(`
[[topic]]
name = "/test"
max_size = 200
qos = { durability = "transient_local", depth = 1 }
[[process]]
name = "map"
command = [PEER, "pub", "count=1", "readers=0", "depth=1", "durability=transient_local"]
publishes = ["/test"]
ready = { output = "^sent 1" }
[[process]]
name = "late"
command = [PEER, "sub", "count=1", "depth=1", "durability=transient_local"]
subscribes = ["/test"]
after = ["map"]
required = true`)
				m.run(words("up --daemon "+daemon), 0, `^(late +\| |shmctl +\| warning: )`+want, `^late +\| received 1`)
			})
		})
	}
}

func TestARunningDaemonIsUsedIfItsPoolsSuffice(t *testing.T) {
	for _, daemon := range []testenv.Daemon{testenv.Ours, testenv.Stock} {
		t.Run(string(daemon), func(t *testing.T) {
			onMachine(t, func(m *machine) {
				small := strings.NewReplacer(fmt.Sprint(frameSize+100), "1100", fmt.Sprint(frameSize), "1000").Replace(camera(""))
				m.manifest(small)
				m.run(words("plan --out ."), 0)
				running := daemon.Start(t, "-c", "roudi.toml")
				m.run(words("up"), 0, `already running \(`+string(daemon), "shm=1", "received 6")
				m.manifest(camera(""))
				m.run(words("up"), 1, "pools of the RouDi that is running do not suffice", "no pool takes the 5.9\\d* MiB of /test")
				m.manifest(strings.ReplaceAll(small, "depth = 6", "depth = 200") + "[[topic]]\nname = \"/more\"\nmax_size = 1100\nsubscriptions = 100\nqos = { depth = 200 }\n")
				m.run(words("up"), 1, `has \d+ chunks, and /test, /more can hold \d+`)
				running.Kill()
				m.run(words("doctor --fix"), 0)
			})
		})
	}
}

func TestADryPoolIsForeseenAndExplained(t *testing.T) {
	onMachine(t, func(m *machine) {
		m.write("roudi.toml", "[general]\nversion = 1\n[[segment]]\n[[segment.mempool]]\nsize = 256\ncount = 100\n[[segment.mempool]]\nsize = 4096\ncount = 10\n")
		m.manifest(`
[roudi]
config = "roudi.toml"
[[process]]
name = "stalled"
command = [PEER, "sub", "hold=1", "depth=50"]
[[process]]
name = "pub"
command = [PEER, "pub", "count=9", "size=2000", "period=50"]`)
		up := m.start("up")
		pid := up.Expect(`started stalled pid=(\d+)`)[1]
		up.Expect(`warning: the pool of size 4096 has [89] of its 10 chunks in use`)
		up.Expect(`stalled \(pid ` + pid + `\) holds \d+ of /test`)
		m.interrupt(up)

		m.write("shm.toml", strings.Replace(m.read("shm.toml"), "count=9", "count=20", 1))
		up = m.start("up")
		up.Expect(`warning: pub: a message was lost because the smallest pool that fits it is empty`)
		up.Expect(`holds \d+ of /test`)
		up.Signal(syscall.SIGINT)
		up.Expect(`4096 +10 +10 .*ran dry`)
		up.Wait()

		m.write("shm.toml", strings.Replace(m.read("shm.toml"), "size=2000", "size=9000", 1))
		up = m.start("up")
		up.Expect(`warning: pub: a message is larger than the largest pool, whose size is 4096`)
		up.Signal(syscall.SIGINT)
		up.Wait()
	})
}
