package ddsbridge

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/cdr"
	"github.com/shmctl/shmctl/ddsbridge/msgs/rcl_interfaces"
	"github.com/shmctl/shmctl/ddsbridge/msgs/sensor_msgs"
	"github.com/shmctl/shmctl/ddsbridge/msgs/std_msgs"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/testenv"
)

// These tests need a sourced ROS 2 with rmw_cyclonedds_cpp, demo_nodes_cpp and demo_nodes_py.

// eachROSSetup runs test with ROS's shared memory on under each daemon, and off.
func eachROSSetup(t *testing.T, test func(t *testing.T, ros rosSetup)) {
	if _, err := exec.LookPath("ros2"); err != nil {
		t.Skip("no ROS 2 is sourced")
	}
	for name, ros := range map[string]rosSetup{"ours": {testenv.Ours, SharedMemory}, "stock": {testenv.Stock, SharedMemory}, "network": {testenv.Ours, Network}} {
		t.Run(name, func(t *testing.T) {
			if isolated(t) {
				startDaemon(t, ros.daemon)
				test(t, ros)
			}
		})
	}
}

type rosSetup struct {
	daemon testenv.Daemon
	way    Transport
}

func (r rosSetup) start(t *testing.T, program string, args ...string) *testenv.Process {
	for _, prefix := range filepath.SplitList(os.Getenv("AMENT_PREFIX_PATH")) {
		if path, err := exec.LookPath(filepath.Join(prefix, "lib", program)); err == nil {
			program = path
		}
	}
	cmd := here.Command(t, program, args...)
	cmd.Env = append(environment(r.way == SharedMemory), "RMW_IMPLEMENTATION=rmw_cyclonedds_cpp", "PYTHONUNBUFFERED=1", "ROS_HOME="+t.TempDir())
	return testenv.StartCommand(t, cmd)
}

func takeBy[T any](t *testing.T, sub *Subscription[T], way Transport) Sample[T] {
	t.Helper()
	sample := must(sub.Take(patient(t)))
	if sample.Transport() != way {
		t.Errorf("%s came by %s, want %s", sub.Topic(), sample.Transport(), way)
	}
	return sample
}

func TestROSTopics(t *testing.T) {
	eachROSSetup(t, func(t *testing.T, ros rosSetup) {
		node := newNode(t, "gopher", Namespace("/robot"))
		ros.start(t, "demo_nodes_cpp/talker_loaned_message")
		if got := takeBy(t, must(NewSubscription[std_msgs.String](node, "/chatter", qos.Default())), ros.way); !strings.HasPrefix(got.Value().Data, "Hello World") {
			t.Errorf("got %q", got.Value().Data)
		}
		loaned := takeBy(t, must(NewSubscription[std_msgs.Float64](node, "/chatter_pod", qos.Default())), ros.way)
		if inPlace := loaned.slot.decoded == nil; loaned.Value().Data < 1 || inPlace != (ros.way == SharedMemory) {
			t.Errorf("got %v, in place: %v", loaned.Value().Data, inPlace)
		}

		words := must(NewPublisher[std_msgs.String](node, "words", qos.Default()))
		listeners := []*testenv.Process{
			ros.start(t, "demo_nodes_cpp/listener", "--ros-args", "-r", "chatter:=/robot/words"),
			ros.start(t, "demo_nodes_py/listener", "--ros-args", "-r", "chatter:=/robot/words", "-r", "__node:=python"),
		}
		check(t, words.WaitForSubscriptions(patient(t), 2))
		check(t, words.Publish(&std_msgs.String{Data: "from Go"}))
		for _, listener := range listeners {
			listener.Expect(`I heard: \[from Go\]`)
		}

		ros.start(t, "ros2", "node", "list", "--no-daemon", "--spin-time", "2").Expect("^/robot/gopher$")
		ros.start(t, "ros2", "topic", "info", "-v", "/robot/words", "--no-daemon", "--spin-time", "2").
			Expect(`Node name: gopher\nNode namespace: /robot\nTopic type: std_msgs/msg/String\nEndpoint type: PUBLISHER\n.*\n.*\n.*RELIABLE\n.*KEEP_LAST \(10\)`)
		graph := newGraph(t)
		testenv.Eventually(t, "the graph names ROS's node", func() bool { return awaitEndpoint(t, graph, "/chatter_pod").Node == "/loaned_message_talker" })
	})
}

const reportLiveliness = `
import rclpy
from rclpy.qos_event import SubscriptionEventCallbacks
from std_msgs.msg import String
rclpy.init()
node = rclpy.create_node("watchdog")
events = SubscriptionEventCallbacks(liveliness=lambda e: print("alive", e.alive_count, "expired", e.not_alive_count))
node.create_subscription(String, "pulse", print, 10, event_callbacks=events)
rclpy.spin(node)
`

func TestROSSeesAssertedLiveliness(t *testing.T) {
	eachROSSetup(t, func(t *testing.T, ros rosSetup) {
		const lease = 2 * time.Second
		pub := must(NewPublisher[std_msgs.String](newNode(t, "gopher"), "pulse", qos.Profile{Liveliness: qos.ManualByTopic, Lease: lease}))
		watchdog := ros.start(t, "python3", "-c", reportLiveliness)
		assertUntil := func(done func() bool) {
			testenv.Eventually(t, "liveliness was asserted for long enough", func() bool { check(t, pub.AssertLiveliness()); return done() })
		}
		assertUntil(func() bool { return strings.Contains(watchdog.Output(), "alive 1") })
		seen := time.Now()
		assertUntil(func() bool { return time.Since(seen) > lease+time.Second })
		if strings.Contains(watchdog.Output(), "expired 1") {
			t.Error("the lease ran out while it was being renewed")
		}
		watchdog.Expect("^alive 0 expired 1")
		check(t, pub.Close())
		if err := pub.AssertLiveliness(); !errors.Is(err, ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}

const mirrorImages = `
import rclpy
from sensor_msgs.msg import Image
rclpy.init()
node = rclpy.create_node("mirror")
out = node.create_publisher(Image, "back", 10)
node.create_subscription(Image, "there", out.publish, 10)
rclpy.spin(node)
`

func TestROSImages(t *testing.T) {
	eachROSSetup(t, func(t *testing.T, ros rosSetup) {
		node := newNode(t, "gopher")
		pub, sub := must(NewPublisher[sensor_msgs.Image](node, "there", qos.Default())), must(NewSubscription[sensor_msgs.Image](node, "back", qos.Default()))
		ros.start(t, "python3", "-c", mirrorImages)
		check(t, pub.WaitForSubscriptions(patient(t), 1))
		sent := &sensor_msgs.Image{Width: 333333, Height: 1, Encoding: "rgb8", Data: bytes.Repeat([]byte{1, 2, 3}, 333333)}
		check(t, pub.Publish(sent))
		if got := takeBy(t, sub, ros.way).Value(); got.Width != sent.Width || got.Encoding != sent.Encoding || !bytes.Equal(got.Data, sent.Data) {
			t.Errorf("an image of width %d came back with %d bytes", got.Width, len(got.Data))
		}
	})
}

// terms and sum are the halves of example_interfaces/srv/AddTwoInts.
type (
	terms struct{ A, B int64 }
	sum   struct{ Sum int64 }
)

var addTwoInts = cdr.Service[terms, sum]{Name: "example_interfaces/srv/AddTwoInts"}

func (*terms) CDRType() cdr.Type          { return cdr.Type{Name: addTwoInts.Name + "_Request"} }
func (m *terms) SetDefaults()             { *m = terms{} }
func (m *terms) EncodeCDR(e *cdr.Encoder) { e.Int64(m.A); e.Int64(m.B) }
func (m *terms) DecodeCDR(d *cdr.Decoder) { d.Int64(&m.A); d.Int64(&m.B) }

func (*sum) CDRType() cdr.Type          { return cdr.Type{Name: addTwoInts.Name + "_Response"} }
func (m *sum) SetDefaults()             { *m = sum{} }
func (m *sum) EncodeCDR(e *cdr.Encoder) { e.Int64(m.Sum) }
func (m *sum) DecodeCDR(d *cdr.Decoder) { d.Int64(&m.Sum) }

func TestROSServices(t *testing.T) {
	eachROSSetup(t, func(t *testing.T, ros rosSetup) {
		node := newNode(t, "gopher")
		serve(t, must(NewService(node, "add_two_ints", addTwoInts, qos.Services())), func(in *terms, out *sum) { out.Sum = 1000 + in.A + in.B })
		for _, language := range []string{"cpp", "py"} {
			ros.start(t, "demo_nodes_"+language+"/add_two_ints_client").Expect("Result of add_two_ints: 1005")

			ros.start(t, "demo_nodes_"+language+"/add_two_ints_server", "--ros-args", "-r", "__ns:=/"+language)
			client := must(NewClient(node, language+"/add_two_ints", addTwoInts, qos.Services()))
			for i := range int64(20) {
				if got := must(client.Call(patient(t), &terms{i, 1 << 40})); got.Sum != i+1<<40 {
					t.Errorf("%s answered %d", language, got.Sum)
				}
			}
			parameters := must(NewClient(node, language+"/add_two_ints_server/list_parameters", rcl_interfaces.ListParameters_Service, qos.Parameters()))
			if got := must(parameters.Call(patient(t), &rcl_interfaces.ListParameters_Request{})); !slices.Contains(got.Result.Names, "use_sim_time") {
				t.Errorf("%s has the parameters %q", language, got.Result.Names)
			}
		}
		ros.start(t, "ros2", "service", "call", "/add_two_ints", addTwoInts.Name, "{a: 20, b: 22}").Expect("sum=1042")
	})
}
