package config_test

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/BurntSushi/toml"
	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A fixed seed makes a failure repeat. -rapid.seed=0 tries new cases.
func init() { _ = flag.Set("rapid.seed", "1") }

func TestMarshalWritesWhatAPersonWould(t *testing.T) {
	system := config.New()
	topic := system.AddTopic("/scan")
	topic.Type, topic.MaxSize, topic.QoS, topic.Comment = "sensor_msgs/msg/LaserScan", 8<<10, qos.SensorData(), "Seen 12 times."
	lidar := system.AddProcess("lidar")
	lidar.Command, lidar.Entities = []string{"./lidar", "a b"}, config.Entities{PythonNodes: 1}
	lidar.Connect(qos.Writer, topic)
	lidar.Connect(qos.Reader, topic).QoS.Depth = 1
	equal(t, "text", string(config.Marshal("From a recording.", system)), `# From a recording.
version = 1

# Seen 12 times.
[[topic]]
name = "/scan"
type = "sensor_msgs/msg/LaserScan"
max_size = "8 KiB"
qos = { depth = 5, reliability = "best_effort" }

[[process]]
name = "lidar"
command = ["./lidar", "a b"]
python_nodes = 1
publishes = ["/scan"]
subscribes = [{ topic = "/scan", qos = { depth = 1 } }]
`)
}

func TestMarshalKeepsTheSettingsOfFlags(t *testing.T) {
	system := config.New()
	system.Daemon, system.Plan.Budget = config.StockDaemon, 3<<30
	system.Cyclone = config.Cyclone{Version: "11", Base: "own.xml", Interface: "eth1"}
	read, err := config.Parse("f", config.Marshal("", system))
	if err != nil || read.Daemon != system.Daemon || read.Plan.Budget != system.Plan.Budget || read.Cyclone != system.Cyclone {
		t.Errorf("read back %+v, %v", read, err)
	}
}

func TestMarshalKeepsTextAndQoS(t *testing.T) {
	text := rapid.StringN(1, 20, -1).Filter(func(s string) bool { return !strings.ContainsRune(s, 0) })
	period := rapid.SampledFrom([]time.Duration{0, time.Microsecond, 1500 * time.Millisecond})
	profile := rapid.Custom(func(t *rapid.T) qos.Profile {
		coin := func() uint8 { return rapid.Uint8Max(1).Draw(t, "policy") }
		return qos.Profile{
			History: qos.History(coin()), Depth: int(coin()) + 9, Reliability: qos.Reliability(coin()),
			Durability: qos.Durability(coin()), Liveliness: qos.Liveliness(coin()), IgnoreLocal: coin() == 1,
			Deadline: period.Draw(t, "deadline"), Lifespan: period.Draw(t, "lifespan"), Lease: period.Draw(t, "lease"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		system := config.New()
		topic := system.AddTopic("/a")
		topic.QoS, topic.Comment = profile.Draw(t, "topic"), rapid.String().Draw(t, "comment")
		process := system.AddProcess(text.Draw(t, "name"))
		process.Command = rapid.SliceOfN(text, 1, 5).Draw(t, "command")
		endpoint := process.Connect(qos.Reader, topic)
		endpoint.QoS = profile.Draw(t, "endpoint")

		written := config.Marshal(rapid.String().Draw(t, "header"), system)
		if err := toml.Unmarshal(written, new(any)); err != nil {
			t.Fatalf("another parser refuses it: %v\n%s", err, written)
		}
		read, err := config.Parse("f", written)
		if err != nil {
			t.Fatalf("%v\n%s", err, written)
		}
		got := read.Processes[0]
		if got.Name != process.Name || !slices.Equal(got.Command, process.Command) || got.Endpoints[0].QoS != endpoint.QoS || read.Topics[0].QoS != topic.QoS {
			t.Fatalf("read back %+v from\n%s", got, written)
		}
	})
}
