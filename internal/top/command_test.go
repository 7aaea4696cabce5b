package top_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/internal/watch"
	"github.com/shmctl/shmctl/rmwshm"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func top(t *testing.T, status int, args ...string) string {
	t.Helper()
	p := testenv.Start(t, testenv.Shmctl(t), append([]string{"top"}, args...)...)
	if got := p.Wait(); got != status {
		t.Fatalf("top %v ended with %d, not %d", args, got, status)
	}
	return p.Output()
}

func matches(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("%s is missing from:\n%s", pattern, text)
		}
	}
}

// serveMetrics starts a top for Prometheus. scrape waits for metrics that match a pattern.
func serveMetrics(t *testing.T, args ...string) (server *testenv.Process, scrape func(wanted string) string) {
	server = testenv.Start(t, testenv.Shmctl(t), append([]string{"top", "--metrics", "0"}, args...)...)
	url := server.Expect(`http://127.0.0.1:\d+/metrics`)[0]
	return server, func(wanted string) (metrics string) {
		testenv.Eventually(t, wanted, func() bool {
			response := must(http.Get(url))
			defer response.Body.Close()
			metrics = string(must(io.ReadAll(response.Body)))
			return regexp.MustCompile(wanted).MatchString(metrics)
		})
		return metrics
	}
}

func cyclonePeer(t *testing.T, shared bool, arguments string) *testenv.Process {
	cmd := exec.CommandContext(t.Context(), testenv.Peer(t, "ddspeer"), strings.Fields(arguments+" rmw=1")...)
	cmd.Env = append(os.Environ(), "ROS_DOMAIN_ID=5", fmt.Sprintf("CYCLONEDDS_URI=<SharedMemory><Enable>%t</Enable></SharedMemory>", shared))
	p := testenv.StartCommand(t, cmd)
	p.Expect("ready")
	return p
}

func TestCycloneTopicsHoldersAndFallbacks(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		daemon.Start(t)
		const image = "topic=rt/camera/image typename=sensor_msgs::msg::dds_::Image_ "
		long := "/" + strings.Repeat("x", 120)
		hoarder := cyclonePeer(t, true, "sub hold=1 depth=7 "+image)
		cyclonePeer(t, true, "pub count=0 period=10 size=20000 "+image)
		cyclonePeer(t, true, "pub count=0 period=10 type=plain readers=0 topic=rt"+long)
		cyclonePeer(t, true, "sub count=0 depth=all topic=rt/log")
		cyclonePeer(t, false, "pub count=0 period=100 topic=rt/log")

		_, scrape := serveMetrics(t) // a second watcher
		scrape(`role="publisher",transport="network"`)

		var r watch.Report
		testenv.Eventually(t, "discovery, and a full cache", func() bool {
			r = watch.Report{}
			if err := json.Unmarshal([]byte(top(t, 0, "--once", "--format", "json", "-i", "300ms")), &r); err != nil {
				t.Fatal(err)
			}
			return len(r.Topics) == 3 && r.Topics[0].CacheFull && len(r.Topics[1].Publishers)+len(r.Topics[1].Subscriptions) == 2 && r.Topics[2].Name.Name == long
		})
		camera, log, plain := r.Topics[0], r.Topics[1], r.Topics[2]
		if camera.Name != (watch.Name{Name: "/camera/image", Kind: watch.ROS, Type: "sensor_msgs/msg/Image"}) || camera.Transport != watch.SharedMemory ||
			*camera.Size != 20_008 || *camera.Encoding != "serialized" || *camera.Bandwidth != *camera.Rate*20_008 || *camera.Rate > 110 || camera.Capacity != 7 || camera.Fill() < 0.8 {
			t.Errorf("got %+v", camera)
		}
		if *plain.Encoding != "raw" || *plain.Size != 4096 || plain.Transport != watch.SharedMemory {
			t.Errorf("got %+v", plain)
		}
		if log.Transport != watch.Network || log.Rate != nil || log.Reason != "ddspeer: history is keep_all; ddspeer: its process has shared memory off" {
			t.Errorf("got %+v", log)
		}
		pool := r.Pools[slices.IndexFunc(r.Pools, func(p *watch.Pool) bool { return p.Size == 128<<10 })]
		if h := pool.Holders[0]; h.Topic != "/camera/image" || *h.Pid != hoarder.Pid() || h.Chunks < 7 || h.Role != "subscription" {
			t.Errorf("got %+v", h)
		}
		if len(r.Processes) != 5 || !r.Discovery.Active || r.Daemon.Name != string(daemon) {
			t.Errorf("no top is a process of the system, but there are %d; %+v, %+v", len(r.Processes), r.Discovery, r.Daemon)
		}
		matches(t, top(t, 0, "--filter", "IMAGE", "-i", "100ms"),
			fmt.Sprintf(`^ *128 KiB +\d+ +\d+ +/camera/image +ddspeer +%d +subscription .*taken`, hoarder.Pid()),
			`^/camera/image +sensor_msgs/Image +shm ser .* 19.5 KiB +7/7 `, `^ddspeer +\d+ +1/256`)
	})
}

// nasty starts a system whose every name tries to take over a terminal, and which has lost 3 samples.
func nasty(t *testing.T) *rmwshm.Runtime {
	const escape = "\x1b]0;x\a\x1b[2J\u009b\r\n\u202e\xff\"\\"
	rt := must(rmwshm.Connect(t.Context(), "nasty"))
	// A process is known by its node, and a node by its services.
	must(rmwshm.NewPublisher[uint64](rt, rmwshm.Service{Name: "DDS_CYCLONE", Instance: "x", Event: "rr/node" + escape + "/list_parametersReply"}))
	service := rmwshm.Service{Name: "DDS_CYCLONE", Instance: escape, Event: "rt/evil" + escape}
	must(rmwshm.NewSubscriber[uint64](rt, service, rmwshm.QueueCapacity(2), rmwshm.NodeName(escape)))
	publisher := must(rmwshm.NewPublisher[uint64](rt, service))
	for range 5 {
		if err := publisher.Publish(new(uint64)); err != nil {
			t.Fatal(err)
		}
	}
	return rt
}

func TestNamesStayTextInEveryFormat(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	matches(t, top(t, 1, "--once"), "^shmctl: no RouDi is running")
	server, scrape := serveMetrics(t, "--no-discovery")
	scrape("shmctl_up 0")
	roudi := testenv.Ours.Start(t)
	rt := nasty(t)

	metrics := scrape(`shmctl_topic_lost_samples_total\{.*evil.*\} 3\n`)
	if problems, err := promlint.New(strings.NewReader(metrics)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("Prometheus says %v, %v of:\n%s", err, problems, metrics)
	}
	matches(t, metrics, `^shmctl_pool_used_chunks\{segment="root",size="128"\} 2$`, `^shmctl_pool_held_chunks\{.*role="subscription"\} 2$`, `^shmctl_topic_sent_samples_total.* 5$`)
	var decoded any
	if err := json.Unmarshal([]byte(top(t, 0, "--format", "json", "-i", "0")), &decoded); err != nil {
		t.Fatal(err)
	}
	for _, output := range []string{metrics, top(t, 0, "-i", "0"), fmt.Sprint(decoded)} {
		if strings.ContainsAny(output, "\x1b\a\u009b\r\u202e\ufffd") || !strings.Contains(output, `x1b]0;x`) {
			t.Errorf("a name got through: %q", output)
		}
	}

	// A counter must not fall when one of its endpoints goes.
	service := rmwshm.Service{Name: "a", Instance: "b", Event: "c"}
	must(rmwshm.NewSubscriber[uint64](rt, service))
	publisher := must(rmwshm.NewPublisher[uint64](rt, service))
	_ = publisher.Publish(new(uint64))
	scrape(`sent_samples_total\{topic="a/b/c".* 1\n`)
	_ = publisher.Close()
	matches(t, scrape(`process_writers.* 2\n`), `sent_samples_total\{topic="a/b/c".* 1$`)

	roudi.Kill()
	scrape("shmctl_up 0")
	matches(t, top(t, 1, "--once"), "evil", "^shmctl: RouDi has stopped")
	server.Signal(os.Interrupt)
	if status := server.Wait(); status != 0 {
		t.Errorf("the server ended with %d", status)
	}
	for _, misuse := range []string{"--sort colour", "--metrics nonsense", "--metrics 1 --once", "-i 1ms", "-r"} {
		top(t, 2, strings.Fields(misuse)...)
	}
}

func TestEveryRestartIsCounted(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		_, scrape := serveMetrics(t, "--no-discovery")
		for restarts := range 3 {
			roudi := daemon.Start(t)
			if restarts == 0 {
				// Our next daemon adopts this client, and so keeps the segments.
				cyclonePeer(t, true, "sub count=0 topic=rt/log")
			}
			matches(t, scrape("shmctl_up 1"), fmt.Sprintf("^shmctl_daemon_restarts_total %d$", restarts))
			roudi.Kill()
			scrape("shmctl_up 0")
		}
	})
}

// A screen is a terminal of 80 by 24 with top in it.
type screen struct {
	sync.Mutex
	*vt.Emulator
	raw bytes.Buffer
}

func (s *screen) Write(output []byte) (int, error) {
	s.Lock()
	defer s.Unlock()
	s.raw.Write(output)
	return s.Emulator.Write(output)
}

func (s *screen) await(t *testing.T, pattern string) {
	t.Helper()
	var shown string
	defer func() {
		if t.Failed() {
			t.Log(shown)
		}
	}()
	testenv.Eventually(t, pattern, func() bool {
		s.Lock()
		defer s.Unlock()
		shown = s.String()
		return regexp.MustCompile(pattern).MatchString(shown)
	})
}

func TestTheViewOutlivesTheDaemon(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		cmd := exec.CommandContext(t.Context(), testenv.Shmctl(t), "top", "-i", "100ms")
		new(testenv.Host).IP(t, "link set lo multicast off") // which Cyclone warns of
		cmd.Env = append(os.Environ(), "TERM=xterm-256color", "NO_COLOR=1")
		keyboard := must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80}))
		s := &screen{Emulator: vt.NewEmulator(80, 24)}
		go func() { _, _ = io.Copy(s, keyboard) }()
		go func() { _, _ = io.Copy(keyboard, s.Emulator) }() // its answers to queries

		s.await(t, "no RouDi is running")
		roudi := daemon.Start(t)
		nasty(t)
		s.await(t, `shm .* 8 B +2/2 +3`)
		must(keyboard.WriteString("1\r"))
		s.await(t, `Pool of 128 B(?s:.*)2 queued`)
		roudi.Kill()
		s.await(t, "RouDi has stopped")
		roudi = daemon.Start(t)
		s.await(t, "RouDi was restarted")
		roudi.Kill()
		must(keyboard.WriteString("q"))
		if err := cmd.Wait(); err != nil {
			t.Error(err)
		}
		s.Lock()
		defer s.Unlock()
		if raw := s.raw.String(); strings.Contains(raw, "\x1b]0;x") || strings.Contains(raw, "multicast") || regexp.MustCompile(`\x1b\[([0-9]+;)*3[1-7][;m]`).MatchString(raw) {
			t.Errorf("a name or a warning got through, or colour despite NO_COLOR: %q", raw)
		}
	})
}
