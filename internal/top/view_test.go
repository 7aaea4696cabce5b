package top

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/watch"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

// report has a process for each name, which subscribes to a topic of that name. Each is faster and holds
// more chunks than the one before.
func report(names ...string) *watch.Report {
	pool := &watch.Pool{Segment: "robot", Size: 1 << 20, Count: 100, Used: 50, LeastFree: 25}
	r := &watch.Report{Daemon: watch.Daemon{Name: "shmctl", Running: true}, Pools: []*watch.Pool{pool}}
	for i, name := range names {
		process := &watch.Process{Name: name + "_node", Pid: new(100 + i), Runtime: name, Readers: i, ReaderLimit: new(256)}
		topic := &watch.Topic{Name: watch.Name{Name: "/" + name, Kind: watch.ROS, Type: "sensor_msgs/msg/Image"}, Transport: watch.SharedMemory}
		topic.Builtin, topic.Rate, topic.Bandwidth, topic.Size = topic.Name.Builtin(), new(float64(i)), new(float64(i<<20)), new(uint32(1<<20))
		e := &watch.Endpoint{Role: "subscription", Process: process.Name, Pid: process.Pid, Transport: watch.SharedMemory, Topic: topic, Owner: process, End: qos.Reader}
		topic.Subscriptions, process.Endpoints = []*watch.Endpoint{e}, []*watch.Endpoint{e}
		pool.Holders = slices.Insert(pool.Holders, 0, &watch.Holder{Topic: topic.Name.Name, Process: e.Process, Pid: e.Pid, Chunks: i + 1, Queued: i + 1, Endpoint: e})
		r.Topics, r.Processes = append(r.Topics, topic), append(r.Processes, process)
	}
	return r
}

var namedKeys = map[string]rune{
	"up": tea.KeyUp, "down": tea.KeyDown, "enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab,
	"end": tea.KeyEnd, "pgdown": tea.KeyPgDown, "pgup": tea.KeyPgUp, "backspace": tea.KeyBackspace, "space": tea.KeySpace,
}

func (v *view) typeKeys(keys ...string) {
	for _, key := range keys {
		if code, named := namedKeys[key]; named {
			v.Update(tea.KeyPressMsg{Code: code})
		} else {
			v.Update(tea.KeyPressMsg{Code: []rune(key)[0], Text: key})
		}
		v.View()
	}
}

func viewOf(r *watch.Report) *view {
	v := newView(Selection{})
	v.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	v.Update(news{report: r})
	return v
}

// shows checks that the screen has the parts in this order, and none of those that start with "!".
func (v *view) shows(t *testing.T, parts ...string) {
	t.Helper()
	screen := ansi.Strip(v.View().Content)
	rest := screen
	for _, part := range parts {
		var found bool
		if absent, isAbsent := strings.CutPrefix(part, "!"); isAbsent {
			found = !strings.Contains(screen, absent)
		} else {
			_, rest, found = strings.Cut(rest, part)
		}
		if !found {
			t.Fatalf("%q does not hold of:\n%s", part, screen)
		}
	}
}

func TestSortFilterAndOpen(t *testing.T) {
	v := viewOf(report("camera", "lidar", "radar", "rosout"))
	v.shows(t, "/radar · sensor_msgs/msg/Image", "██████", "░", "50/100", "25", "BANDWIDTH▾", "▸/radar", "/lidar", "/camera", "3/256", "!/rosout  ")
	v.typeKeys("r")
	v.shows(t, "BANDWIDTH▴", "▸/camera", "/lidar", "/radar")
	v.typeKeys("a")
	v.shows(t, "/radar", "/rosout")
	v.typeKeys("/", "L", "i", "q", "backspace", "enter")
	v.shows(t, "▸/lidar", "lidar_node", "/Li", "!/camera", "!radar_node")
	v.typeKeys("esc", "1", "enter")
	v.shows(t, "Pool of 1 MiB", "/rosout", "103", "4 queued", "/camera", "camera_node", "100", "1 queued")
	v.typeKeys("esc", "3", "down", "enter")
	v.shows(t, "lidar_node (101)", "/lidar", "subscription")
}

func TestTheCursorFollowsItsRow(t *testing.T) {
	v := viewOf(report("a", "b", "c"))
	v.typeKeys("down", "down")
	v.shows(t, "▸/a")
	v.Update(news{report: report("c", "b", "new", "a")})
	v.shows(t, "▸/a", "/new")
	v.typeKeys("space")
	v.Update(news{report: report()})
	v.shows(t, "/new", "paused")
}

func TestTroubleIsShownAndOutlasted(t *testing.T) {
	v := viewOf(report("camera"))
	v.Update(news{err: inspect.ErrNoDaemon})
	v.shows(t, "no RouDi is running", "Waiting", "!/camera")
	restarted := report("camera")
	restarted.Daemon.Restarts = 1
	v.Update(news{report: restarted})
	v.shows(t, "RouDi was restarted", "/camera")
}

func TestTheScreenFitsWhateverIsPressed(t *testing.T) {
	keys := append(strings.Fields("1 2 3 z s S r / a ? g G x 日"), "up", "down", "enter", "esc", "tab", "end", "pgdown", "pgup", "backspace", "space")
	name := rapid.StringOfN(rapid.RuneFrom([]rune("ab/_日é")), 1, 100, -1)
	rapid.Check(t, func(t *rapid.T) {
		v := newView(Selection{})
		for range 25 {
			switch rapid.IntRange(0, 9).Draw(t, "event") {
			case 0, 1:
				v.Update(tea.WindowSizeMsg{Width: rapid.IntRange(0, 200).Draw(t, "width"), Height: rapid.IntRange(0, 60).Draw(t, "height")})
			case 2, 3:
				v.Update(news{report: report(rapid.SliceOfN(name, 0, 30).Draw(t, "names")...)})
			case 4:
				v.Update(news{err: inspect.ErrChanged})
			default:
				v.typeKeys(rapid.SampledFrom(keys).Draw(t, "key"))
			}
			lines := v.lines()
			if len(lines) != v.height || slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > v.width }) {
				t.Fatalf("this does not fit %dx%d:\n%s", v.width, v.height, strings.Join(lines, "\n"))
			}
		}
	})
}

func TestHelpFitsTheSmallestTerminal(t *testing.T) {
	v := viewOf(report())
	v.typeKeys("?")
	v.shows(t, "Keys", "does not apply", "!…")
}

func TestGaugesNeverRoundToEmptyOrFull(t *testing.T) {
	for g, want := range map[gauge]string{{0, 0}: "····", {0.001, 0.5}: "█░··", {0.999, 0.999}: "███·", {0.5, 1}: "██░░", {1, 1}: "████"} {
		if got := g.draw(4, false); got != want {
			t.Errorf("%v is %s, not %s", g, got, want)
		}
	}
}

func TestMetricsStayOnLoopbackUnlessToldOtherwise(t *testing.T) {
	for address, want := range map[string]string{
		"9464": "127.0.0.1:9464", ":9464": "127.0.0.1:9464", "0.0.0.0:1": "0.0.0.0:1", "[::1]:1": "[::1]:1",
		"": "", "localhost": "", "70000": "", "http://localhost:1": "",
	} {
		if got, err := ListenAddress(address); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v", address, got, err)
		}
	}
}

func TestScrapesShareOneLook(t *testing.T) {
	looks := 0
	e := &exporter{report: func() (*watch.Report, error) { looks++; return report("camera"), nil }}
	for range 1000 {
		e.current()
	}
	recorder := httptest.NewRecorder()
	e.ServeHTTP(recorder, nil)
	if looks > 500 || !bytes.Contains(recorder.Body.Bytes(), []byte("shmctl_up 1")) {
		t.Errorf("%d looks gave:\n%s", looks, recorder.Body)
	}
}

func BenchmarkView(b *testing.B) {
	for _, topics := range []int{40, 4000} {
		var names []string
		for i := range topics {
			names = append(names, fmt.Sprint("robot/sensor_", i))
		}
		r := report(names...)
		v := viewOf(r)
		b.Run(fmt.Sprint("refresh/", topics), func(b *testing.B) {
			for b.Loop() {
				v.Update(news{report: r})
				v.View()
			}
		})
		b.Run(fmt.Sprint("key/", topics), func(b *testing.B) {
			for b.Loop() {
				v.typeKeys("pgdown")
			}
		})
	}
}
