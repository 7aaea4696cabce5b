package qoscheck_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/qoscheck"
)

// A fixed seed makes a failure repeat. -rapid.seed=0 tries new cases.
func init() { _ = flag.Set("rapid.seed", "1") }

func parse(t *testing.T, manifest string) *config.System {
	t.Helper()
	system, err := config.Parse("shm.toml", []byte("version = 1\n"+manifest))
	if err != nil {
		t.Fatal(err)
	}
	return system
}

// errorsOf returns the rules of the errors, each once.
func errorsOf(findings []finding.Finding) string {
	var rules []string
	for _, f := range findings {
		if f.Severity == finding.Error && !slices.Contains(rules, f.Rule) {
			rules = append(rules, f.Rule)
		}
	}
	slices.Sort(rules)
	return strings.Join(rules, " ")
}

func pairOf(typeName string, writer, reader qos.Profile) *config.System {
	system := config.New()
	topic := system.AddTopic("/t")
	topic.Type = typeName
	system.AddProcess("w").Connect(qos.Writer, topic).QoS = writer
	system.AddProcess("r").Connect(qos.Reader, topic).QoS = reader
	return system
}

func TestVerdictsAgreeWithCyclone(t *testing.T) {
	text, err := os.ReadFile(testenv.Cases(t, "mixed-pairs.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	rows := strings.Split(strings.TrimSpace(string(text)), "\n")[1:]
	if len(rows) < 40 {
		t.Fatalf("only %d pairs", len(rows))
	}
	for _, row := range rows {
		field := strings.Split(row, "\t")
		typeName := map[string]string{"fixed": "std_msgs/msg/Int32", "variable": "std_msgs/msg/String"}[field[1]]
		system := pairOf(typeName, peerProfile(t, field[2]), peerProfile(t, field[3]))
		system.Processes[1].Loans = true
		want := []qoscheck.Verdict{qoscheck.Network}
		switch {
		case field[8] == "0":
			want = []qoscheck.Verdict{qoscheck.Lost}
		case field[4] == "yes" && field[5] == "yes" && field[1] == "fixed" && !strings.Contains(field[2], "transient"):
			want = []qoscheck.Verdict{qoscheck.ZeroCopy}
		case field[4] == "yes" && field[5] == "yes":
			want = []qoscheck.Verdict{qoscheck.Copy}
		}
		report := qoscheck.Check(qoscheck.Input{System: system, Setup: qoscheck.Setup{Uncured: true}})
		if got := verdicts(report); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", row, got, want)
		}
	}
}

// peerProfile reads the settings of a row. Partitions are dropped: ROS has none, and shared memory
// ignores them.
func peerProfile(t *testing.T, settings string) qos.Profile {
	profile := qos.Default()
	for setting := range strings.SplitSeq(settings, ",") {
		var err error
		switch key, value, _ := strings.Cut(setting, "="); key {
		case "history":
			profile.History = qos.KeepAll
		case "durability":
			err = profile.Durability.UnmarshalText([]byte(value))
		case "reliability":
			err = profile.Reliability.UnmarshalText([]byte(value))
		case "liveliness":
			err = profile.Liveliness.UnmarshalText([]byte(value))
		case "deadline":
			profile.Deadline, err = time.ParseDuration(value + "ms")
		case "ignorelocal":
			profile.IgnoreLocal = true
		case "service":
			if profile.ServiceDepth = qos.ServiceKeepAll; value != "all" {
				profile.ServiceDepth, err = strconv.Atoi(value)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return profile
}

func verdicts(report qoscheck.Report) []qoscheck.Verdict {
	var all []qoscheck.Verdict
	for _, topic := range report.Topics {
		for _, route := range topic.Routes {
			all = append(all, route.Verdict)
		}
	}
	return all
}

func TestLimitsAtTheirEdges(t *testing.T) {
	subscriber := func(entities config.Entities) func(*config.System, int) {
		return func(system *config.System, n int) {
			process := system.AddProcess("p")
			process.Entities = entities
			for i := range n {
				topic := system.AddTopic(fmt.Sprint("/t", i))
				topic.MaxSize = 8
				process.Connect(qos.Reader, topic)
			}
		}
	}
	processes := func(entities config.Entities) func(*config.System, int) {
		return func(system *config.System, n int) {
			for i := range n {
				system.AddProcess(fmt.Sprint("p", i)).Entities = entities
			}
		}
	}
	for _, test := range []struct {
		name, rule string
		stock      bool
		most       int
		build      func(*config.System, int)
	}{
		{"rclcpp subscriptions", "listener-limit", false, 249, subscriber(config.Entities{Nodes: 1})},
		{"rclpy subscriptions", "listener-limit", false, 250, subscriber(config.Entities{PythonNodes: 1})},
		{"lifecycle subscriptions", "listener-limit", false, 244, subscriber(config.Entities{LifecycleNodes: 1})},
		{"empty nodes", "listener-limit", false, 36, func(system *config.System, n int) { system.AddProcess("p").Entities.Nodes = n }},
		{"one-node processes", "port-limit", true, 63, processes(config.Entities{Nodes: 1})},
		{"one-node processes", "port-limit", false, 512, processes(config.Entities{PythonNodes: 1})},
		{"plain processes", "process-limit", true, 300, processes(config.Entities{})},
		{"plain processes", "process-limit", false, 1024, processes(config.Entities{})},
		{"readers of parameter events", "subscriber-limit", false, 256, processes(config.Entities{Nodes: 1})},
		{"readers of a topic", "subscriber-limit", false, 256, func(system *config.System, n int) {
			topic := system.AddTopic("/t")
			topic.MaxSize, topic.OtherSubscriptions = 8, n
		}},
	} {
		for n, want := range map[int]string{test.most: "", test.most + 1: test.rule} {
			system := config.New()
			test.build(system, n)
			if got := errorsOf(qoscheck.Check(qoscheck.Input{System: system, Setup: qoscheck.Setup{StockDaemon: test.stock}}).Findings); got != want {
				t.Errorf("%d %s: errors %q, want %q", n, test.name, got, want)
			}
		}
	}
}

func TestManifestErrors(t *testing.T) {
	manifest := func(topic, publisher, subscriber string) string {
		return fmt.Sprintf("[[topic]]\nname = '/t'\ntype = 'std_msgs/msg/Int32'\n%s\n[[process]]\nname = 'w'\n%s\n[[process]]\nname = 'r'\n%s\n", topic, publisher, subscriber)
	}
	publishes := func(keys string) string { return "publishes = [{ topic = '/t', qos = { " + keys + " } }]" }
	subscribes := func(keys string) string { return "subscribes = [{ topic = '/t', qos = { " + keys + " } }]" }
	const latching, allowed = "qos = { durability = 'transient_local', depth = 16 }", "rules = { history-keep-all = 'warning' }"
	for name, test := range map[string]struct {
		manifest string
		setup    qoscheck.Setup
		want     string
	}{
		"ordinary":                {manifest: manifest("", publishes(""), subscribes(""))},
		"keep all on the topic":   {manifest: manifest("qos = { history = 'keep_all' }", "", ""), want: "history-keep-all"},
		"keep all with shm off":   {manifest: manifest("", "shm = 'off'\n"+publishes("history = 'keep_all'"), subscribes(""))},
		"deep latching reader":    {manifest: manifest(latching, publishes(""), subscribes("depth = 100"))},
		"deep latching writer":    {manifest: manifest(latching, publishes("depth = 17"), subscribes("")), want: "transient-local-depth"},
		"latched under stock":     {manifest: "[roudi]\ndaemon = 'iox-roudi'\n" + manifest(latching, publishes(""), subscribes("")), want: "latched-topic"},
		"mixed and cured":         {manifest: manifest(allowed, publishes("history = 'keep_all'"), subscribes(""))},
		"mixed and uncured":       {manifest: manifest(allowed, publishes("history = 'keep_all'"), subscribes("")), setup: qoscheck.Setup{Uncured: true}, want: "mixed-eligibility"},
		"mixed in one process":    {manifest: manifest(allowed, publishes("history = 'keep_all'")+"\n"+subscribes(""), ""), setup: qoscheck.Setup{Uncured: true}},
		"hidden mismatch":         {manifest: manifest("", publishes("reliability = 'best_effort'"), subscribes("")), want: "qos-incompatible"},
		"mismatch with a guess":   {manifest: manifest("", "", subscribes("durability = 'transient_local'"))},
		"depth 256":               {manifest: manifest("", publishes("depth = 1000"), subscribes("depth = 256"))},
		"depth 257":               {manifest: manifest("", publishes(""), subscribes("depth = 257")), want: "reader-depth"},
		"zero copy without loans": {manifest: manifest("zero_copy = true", publishes(""), subscribes(""))},
		"zero copy to Python":     {manifest: manifest("zero_copy = true", publishes(""), "nodes = 0\npython_nodes = 1\n"+subscribes("")), want: "zero-copy"},
		"zero copy with shm off":  {manifest: manifest("zero_copy = true", publishes(""), "shm = 'off'\n"+subscribes("")), want: "zero-copy"},
		"zero copy of a string":   {manifest: "[[topic]]\nname = '/t'\ntype = 'std_msgs/String'\nzero_copy = true", want: "not-pod"},
		"longest name":            {manifest: "[[topic]]\nmax_size = 8\nname = '/" + strings.Repeat("n", 97) + "'"},
		"name too long":           {manifest: "[[topic]]\nmax_size = 8\nname = '/" + strings.Repeat("n", 98) + "'", want: "name-too-long"},
		"rule off for a process":  {manifest: manifest("", "rules = { deadline = 'off' }\n"+publishes("deadline = '1s'"), subscribes(""))},
		"rule off everywhere":     {manifest: "[check.rules]\nunbounded-size = 'off'\n[[topic]]\nname = '/t'\ntype = 'sensor_msgs/Image'"},
	} {
		if got := errorsOf(qoscheck.Check(qoscheck.Input{System: parse(t, test.manifest), Setup: test.setup}).Findings); got != test.want {
			t.Errorf("%s: errors %q, want %q", name, got, test.want)
		}
	}
}

func drawSystem(t *rapid.T) *config.System {
	system := config.New()
	for i := range rapid.IntRange(1, 3).Draw(t, "topics") {
		system.AddTopic(fmt.Sprint("/t", i)).Type = "std_msgs/msg/Int32"
	}
	for i := range rapid.IntRange(1, 5).Draw(t, "processes") {
		process := system.AddProcess(fmt.Sprint("p", i))
		for range rapid.IntRange(0, 4).Draw(t, "endpoints") {
			role := rapid.SampledFrom([]qos.Role{qos.Writer, qos.Reader}).Draw(t, "role")
			process.Connect(role, rapid.SampledFrom(system.Topics).Draw(t, "topic")).QoS = rapid.SampledFrom([]qos.Profile{
				qos.Default(), qos.SensorData(), qos.Latching(1), qos.Latching(17), {History: qos.KeepAll},
			}).Draw(t, "qos")
		}
	}
	return system
}

func TestRoutesCoverEachPairOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		system := drawSystem(t)
		for i, topic := range qoscheck.Check(qoscheck.Input{System: system}).Topics {
			pairs := 0
			for _, route := range topic.Routes {
				pairs += len(route.Publishers) * len(route.Subscriptions)
			}
			declared := system.Topics[i]
			if want := max(len(declared.Publishers), 1) * max(len(declared.Subscriptions), 1); pairs != want {
				t.Fatalf("%s: %d pairs, want %d", topic.Name, pairs, want)
			}
		}
	})
}

func TestAutoAvoidsEveryCurableLoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		system := drawSystem(t)
		if cured := qoscheck.ForLaunch(system, qoscheck.Setup{}); len(cured.Off) > 0 {
			t.Fatalf("processes are off although every fault is cured: %v", cured.Off)
		}
		exposed := errorsOf(qoscheck.ForLaunch(system, qoscheck.Setup{StockDaemon: true, Uncured: true}).Findings)
		if strings.Contains(exposed, "latched-topic") || strings.Contains(exposed, "mixed-eligibility") {
			t.Fatalf("errors remain: %s", exposed)
		}
	})
}

func TestAutoLeavesShmOnAlone(t *testing.T) {
	system := pairOf("std_msgs/msg/Int32", qos.Latching(1), qos.Latching(1))
	writer, reader := system.Processes[0], system.Processes[1]
	stock := qoscheck.Setup{StockDaemon: true}
	if off := qoscheck.ForLaunch(system, stock).Off; len(off) != 1 || !strings.Contains(off[reader], "/t") {
		t.Errorf("off = %v, want the reader, because of /t", off)
	}
	reader.Shm = config.ShmOn
	if off := qoscheck.ForLaunch(system, stock).Off; len(off) != 1 || off[writer] == "" {
		t.Errorf("off = %v, want the writer", off)
	}
	writer.Shm = config.ShmOn
	if launch := qoscheck.ForLaunch(system, stock); len(launch.Off) != 0 || errorsOf(launch.Findings) != "latched-topic" {
		t.Errorf("off = %v with errors %q, want none and latched-topic", launch.Off, errorsOf(launch.Findings))
	}
}
