package learn

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/internal/watch"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

// A scene is a sight that a test sets up, with parties that /proc does not show.
type scene struct {
	watch.Sight
	ports uint64
}

func newScene() *scene {
	return &scene{Sight: watch.Sight{Snapshot: &inspect.Snapshot{Daemon: inspect.Daemon{Generation: 1}}}}
}

func (s *scene) party(runtime string) *watch.Party {
	s.Parties = append(s.Parties, &watch.Party{Runtime: runtime})
	return s.Parties[len(s.Parties)-1]
}

// connect adds an endpoint. A publisher has sent a sample of size bytes, unless that is 0.
func (s *scene) connect(p *watch.Party, role qos.Role, channel rosname.Channel, profile qos.Profile, size uint32) {
	s.ports++
	port := &inspect.Port{Kind: inspect.Subscriber, ID: s.ports}
	port.Service.Name, port.Service.Instance, port.Service.Event = channel.Iceoryx()
	if role == qos.Writer {
		if port.Kind = inspect.Publisher; size > 0 {
			port.Sent, port.Samples = 20, &inspect.Samples{Smallest: size, Largest: size}
		}
	}
	end := &watch.End{Topic: watch.NameOf(port), Role: role, QoS: profile, Announced: true}
	if profile.Eligible(role) {
		end.Port = port
	}
	p.Ends = append(p.Ends, end)
}

func (s *scene) serve(p *watch.Party, channels []rosname.Channel, size uint32) {
	for _, channel := range channels {
		role := qos.Writer
		if channel.Kind == rosname.Request {
			role = qos.Reader
		}
		s.connect(p, role, channel, qos.Services(), size)
	}
}

func (s *scene) manifest(t interface{ Fatal(...any) }, existing *config.System) *Result {
	var o Observation
	o.add(&s.Sight)
	r, err := o.Manifest(Options{Path: "shm.toml", Existing: existing, Headroom: 25})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func services(node string, names ...string) (channels []rosname.Channel) {
	for _, name := range names {
		request, reply := rosname.Service(node+name, "pkg/srv/Any")
		channels = append(channels, request, reply)
	}
	return channels
}

func TestNodesServicesAndActionsAreCountedUnlessLarge(t *testing.T) {
	s := newScene()
	p := s.party("container")
	s.serve(p, services("/box", containerServices...), 0)
	s.serve(p, services("/planner", lifecycleServices...), 0)
	for _, node := range []string{"/planner", "/costmap"} {
		s.serve(p, services(node, "/list_parameters", "/get_parameters"), 100)
	}
	for range 3 {
		s.connect(p, qos.Reader, rosname.Channel{Name: "/parameter_events", Type: "rcl_interfaces/msg/ParameterEvent"}, qos.Parameters(), 0)
	}
	s.serve(p, rosname.Action("/navigate", "pkg/action/Go"), 100)
	s.serve(p, services("/costmap", "/clear"), 0)
	s.serve(p, services("/costmap", "/get"), 1<<20)

	r := s.manifest(t, nil)
	if got, want := r.System.Processes[0].Entities, (config.Entities{Nodes: 1, LifecycleNodes: 1, Container: true, Services: 1, ActionServers: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	var names []string
	for _, topic := range r.System.Topics {
		names = append(names, topic.Name)
	}
	if !slices.Equal(names, []string{"rq/costmap/getRequest", "rr/costmap/getReply"}) || !strings.Contains(string(r.Text), Marker+"any call to /costmap/clear;") {
		t.Errorf("got:\n%s", r.Text)
	}
}

func drawScene(t *rapid.T) (*scene, map[string]uint32) {
	s, largest := newScene(), map[string]uint32{}
	names := []string{"/a", "/b", "/b/c", "/" + strings.Repeat("long", 30), "not a ROS name"}
	for _, runtime := range []string{"one", "two", "roudi"}[:rapid.IntRange(1, 3).Draw(t, "processes")] {
		p := s.party(runtime)
		for range rapid.IntRange(1, 5).Draw(t, "endpoints") {
			channel := rosname.Channel{
				Name: rapid.SampledFrom(names).Draw(t, "topic"),
				Type: rapid.SampledFrom([]string{"sensor_msgs/msg/Image", "std_msgs/msg/String", "geometry_msgs/msg/Twist", "our/msg/Own"}).Draw(t, "type"),
			}
			if channel.Name[0] != '/' {
				channel.Kind = rosname.Plain
			}
			profile := qos.Profile{
				History: qos.History(rapid.IntRange(0, 1).Draw(t, "history")), Depth: rapid.SampledFrom([]int{1, 10, 17, 1000}).Draw(t, "depth"),
				Reliability: qos.Reliability(rapid.IntRange(0, 1).Draw(t, "reliability")), Durability: qos.Durability(rapid.IntRange(0, 1).Draw(t, "durability")),
			}
			role, size := qos.Role(rapid.IntRange(0, 1).Draw(t, "role")), rapid.SampledFrom([]uint32{0, 48, 5000, 100_000}).Draw(t, "size")
			if s.connect(p, role, channel, profile, size); role == qos.Writer && profile.Eligible(role) {
				largest[channel.Name] = max(largest[channel.Name], size)
			}
		}
	}
	return s, largest
}

func TestWhateverRunsCanBePlannedAndStarted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var existing *config.System
		largest := map[string]uint32{}
		for range 2 {
			s, sizes := drawScene(t)
			r := s.manifest(t, existing)
			existing = r.System
			if _, err := plan.New(existing); err != nil || len(r.Findings) > 0 {
				t.Fatalf("%v, %v in:\n%s", err, r.Findings, r.Text)
			}
			for name, size := range sizes {
				largest[name] = max(largest[name], size)
			}
			planned, _ := plan.Measure(existing)
			for _, topic := range existing.Topics {
				if planned[topic].Max < uint64(largest[topic.Name]) {
					t.Fatalf("%s had %d bytes:\n%s", topic.Name, largest[topic.Name], r.Text)
				}
			}
			if again := s.manifest(t, existing); again.Changed {
				t.Fatalf("the same sight gives %q in:\n%s", again.Changes, r.Text)
			}
		}
	})
}

func TestEntriesAreFoundHoweverTheUserRewroteThem(t *testing.T) {
	existing, err := config.Parse("shm.toml", []byte(`
[[process]]
name = "bringup"
package = "robot"
launch = "all.launch.py"
[[process]]
name = "left_eye"
launched_by = "bringup"
node = "left"
[[process]]
name = "right_eye"
launched_by = "bringup"
node = "/rig/right"
[[process]]
name = "ears"
command = ["ros2", "run", "audio", "mic", "--loud"]
`))
	if err != nil {
		t.Fatal(err)
	}
	u := update{model: &model{System: config.New(), Options: Options{Existing: existing}, programs: map[*config.Process]*program{}}}
	want := map[*config.Process]string{}
	for line, name := range map[string]string{
		"ros2 launch robot all.launch.py sim:=true":                   "bringup",
		"ros2 launch robot other.launch.py":                           "",
		"/ws/lib/cam --ros-args -r __node:=right -r __ns:=/rig":       "right_eye",
		"/ws/lib/cam --ros-args -r __node:=left -r __ns:=/rig":        "left_eye",
		"/ws/lib/cam --ros-args -r __node:=right -r __ns:=/elsewhere": "",
		"/ws/lib/audio/mic --loud":                                    "ears",
	} {
		seen := u.AddProcess(line)
		seen.Command = strings.Fields(line)
		u.programs[seen], want[seen] = &program{args: seen.Command}, name
	}
	matches := u.matchProcesses()
	for seen, name := range want {
		if have := matches[seen]; (have == nil) != (name == "") || have != nil && have.Name != name {
			t.Errorf("%q is taken for %+v, not %q", seen.Name, have, name)
		}
	}
}

func BenchmarkManifest(b *testing.B) {
	for _, processes := range []int{20, 200} {
		s := newScene()
		for i := range processes {
			p := s.party(fmt.Sprint("node", i))
			for j := range 10 {
				s.connect(p, qos.Writer, rosname.Channel{Name: fmt.Sprintf("/node%d/out%d", i, j), Type: "sensor_msgs/msg/Image"}, qos.Default(), uint32(1000*(i+j+1)))
				s.connect(p, qos.Reader, rosname.Channel{Name: fmt.Sprintf("/node%d/out%d", (i+1)%processes, j), Type: "sensor_msgs/msg/Image"}, qos.Default(), 0)
			}
		}
		for name, existing := range map[string]*config.System{"write": nil, "update": s.manifest(b, nil).System} {
			b.Run(fmt.Sprint(name, "/", 10*processes, "_topics"), func(b *testing.B) {
				for b.Loop() {
					s.manifest(b, existing)
				}
			})
		}
	}
}
