package topic

import (
	"encoding/json"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/internal/testenv"
)

// start runs "shmctl topic" with words, and then with args as they are.
func start(t *testing.T, words string, args ...string) *testenv.Process {
	return testenv.Start(t, testenv.Shmctl(t), append(strings.Fields("topic "+words), args...)...)
}

// expect runs a command to its end, and checks its status and that it has printed each text.
func expect(t *testing.T, p *testenv.Process, status int, texts ...string) {
	t.Helper()
	if got := p.Wait(); got != status {
		t.Errorf("the status is %d, want %d", got, status)
	}
	for _, text := range texts {
		if !strings.Contains(p.Output(), text) {
			t.Errorf("%q is missing from:\n%s", text, p.Output())
		}
	}
}

func TestCommands(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		daemon.Start(t, "-c", testenv.Path(t, "ddsbridge", "testdata", "roudi.toml"))
		early := start(t, "echo /cmd_vel --once --field linear")
		early.Expect("not published yet")
		fast := start(t, "pub -n driver -r 50 -p 0 cmd_vel geometry_msgs/Twist", "{linear: {x: 0.5}}")
		expect(t, early, 0, "through shared memory", "x: 0.5\ny: 0.0\nz: 0.0\n---\n")
		start(t, "pub -n mapper -r 0.001 --qos-history keep_all /map/name std_msgs/msg/String", "data: \"hall\\e[2J\"").Expect("publishing #1")
		start(t, "pub --network /_secret std_msgs/Empty").Expect("publishing #1")

		const patient = " --spin-time 1"
		list := start(t, "list -t"+patient)
		if list.Wait(); list.Output() != "/cmd_vel [geometry_msgs/msg/Twist]\n/map/name [std_msgs/msg/String]\n" {
			t.Errorf("the list is:\n%s", list.Output())
		}
		expect(t, start(t, "list -v --include-hidden-topics"+patient), 0, " * /cmd_vel [geometry_msgs/msg/Twist] 1 publisher\n     /driver: shared memory\n",
			"/mapper: network (history is keep_all)", "network (its process has shared memory off")
		expect(t, start(t, "info /cmd_vle"+patient), 1, `did you mean "/cmd_vel"`)
		info := start(t, "info /cmd_vel --format json"+patient)
		info.Wait()
		var report struct{ Endpoints []struct{ PID int } }
		if err := json.Unmarshal([]byte(info.Output()), &report); err != nil || len(report.Endpoints) != 1 || report.Endpoints[0].PID != fast.Pid() {
			t.Errorf("got %+v, %v", report, err)
		}

		latched := start(t, "echo /map/name std_msgs/String --once --qos-reliability reliable --qos-durability transient_local")
		if expect(t, latched, 0, "over the network", "hall"); strings.Contains(latched.Output(), "\x1b") {
			t.Error("a message reached the terminal as a command")
		}
		expect(t, start(t, "echo /cmd_vel --times 2 --format json --network"), 0, "over the network", `{"linear":{"x":0.5,`)

		hz := start(t, "hz /cmd_vel")
		if rate, _ := strconv.ParseFloat(hz.Expect(`^average rate: (\S+)\n\tmin: .* window: \d+$`)[1], 64); rate <= 0 || rate > 100 {
			t.Errorf("50 Hz are measured as %v", rate)
		}
		hz.Signal(os.Interrupt)
		expect(t, hz, 0)

		once := start(t, "pub --once /bell std_msgs/Int32", "data: 7")
		once.Expect("Waiting for at least 1")
		expect(t, start(t, "echo /bell std_msgs/Int32 --once --qos-profile default"), 0, "data: 7\n")
		expect(t, once, 0, "1 through shared memory")
	})
}

func TestEchoPrintsAWholeLatchedHistory(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		daemon.Start(t, "-c", testenv.Path(t, "ddsbridge", "testdata", "roudi.toml"))
		for _, flags := range []string{"", " --network", " --qos-history keep_all"} {
			start(t, "pub /log std_msgs/Empty -t 12 -w 0 -r 1000 --qos-depth 12 --keep-alive 1h"+flags).Expect("publishing #12")
		}
		expect(t, start(t, "echo /log --times 36"), 0)
	})
}

func TestPeersThatCannotMatchAreNamed(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	echo := start(t, "echo -n strict /a std_msgs/Int32 --qos-reliability reliable")
	loose := start(t, "pub -n loose /a std_msgs/Int32 -p 0 --qos-reliability best_effort")
	const reason = " does not match: the publisher's reliability is best_effort and the subscription asks for reliable"
	echo.Expect("publisher /loose" + reason)
	loose.Expect("subscription /strict" + reason)

	other := start(t, "pub -n other /a std_msgs/String --once")
	other.Expect("subscription /strict does not match: its type is std_msgs/msg/Int32, not std_msgs/msg/String")
	echo.Expect("publisher /other does not match: its type is std_msgs/msg/String")
	if count := strings.Count(echo.Output(), "does not match"); count != 2 {
		t.Errorf("two peers are named %d times", count)
	}
}

func TestAnInterruptFailsOnlyUnfinishedJobs(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	for _, c := range []struct {
		words, ready string
		status       int
	}{
		{"pub /a std_msgs/Empty --once", "Waiting", 1},
		{"echo /b --once", "waiting", 1},
		{"echo /b", "waiting", 0},
		{"pub /a std_msgs/Empty", "publishing #1", 0},
		{"pub /a std_msgs/Empty --once -w 0 --keep-alive 1h", "publishing #1", 0},
	} {
		p := start(t, c.words)
		p.Expect(c.ready)
		p.Signal(os.Interrupt)
		expect(t, p, c.status)
	}
}

func TestMistakes(t *testing.T) {
	if !testenv.Isolate(t) {
		return
	}
	for words, want := range map[string]struct {
		status int
		text   string
	}{
		"":                                    {2, "choose one of"},
		"echo /a//b":                          {2, "/a//b"},
		"echo /a --qos-reliability sure":      {2, "best_effort"},
		"echo /a --timeout 0.3":               {1, "not done after 300ms"},
		"echo /a std_msgs/String --field dta": {1, "dta"},
		"hz /a --window 0":                    {2, "--window"},
		"pub /a std_msgs/Strng":               {1, "std_msgs/msg/String"},
		"pub /a std_msgs/Int8 {\"data\":300}": {1, "300"},
		"pub /a std_msgs/Int8 -r 0":           {2, "--rate"},
	} {
		expect(t, start(t, words), want.status, want.text)
	}
	t.Setenv("SHMCTL_LIBDDSC", "libnothing.so")
	expect(t, start(t, "list"), 1, "libnothing.so: cannot open", "apt install libddsc0debian")
}

func TestNamesFromPeersStayText(t *testing.T) {
	topics := Topics(ddsbridge.Snapshot{Endpoints: []ddsbridge.Endpoint{{
		Channel: rosname.Channel{Name: "/a\x1b[2J\n", Type: "\x1b]0;x"}, Node: "\x1b[H", Process: &ddsbridge.Process{Host: "\x1b"},
	}}}, false)
	var out strings.Builder
	for _, err := range []error{WriteNames(&out, topics, true), WriteVerbose(&out, topics), WriteInfo(&out, topics[0], true)} {
		if err != nil || strings.Contains(out.String(), "\x1b") {
			t.Fatalf("got %q, %v", out.String(), err)
		}
	}
}

func TestTheRateCoversTheLatestIntervals(t *testing.T) {
	w := window{size: 2}
	for _, seconds := range []time.Duration{9, 9, 9, 1, 3} {
		w.add(seconds * time.Second)
	}
	if r := w.rate(); math.Abs(r.Hz-0.5) > 1e-9 || r.Min != 1 || r.Max != 3 || r.Deviation != 1 || r.Window != 2 {
		t.Errorf("got %+v", r)
	}
}
