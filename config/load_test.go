package config_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/textfile"
)

const robot = `version = 1
interfaces = ["src"]
env = { ROS_DOMAIN_ID = 7 }

[[topic]]
name = "/camera/image"
type = "sensor_msgs/Image"
bounds = { data = "6 MB", header.frame_id = 16 }
qos = { reliability = "best_effort", depth = 2 }

[[topic]]
name = "scan_blob"
max_size = "2 MiB"

[[process]]
name = "camera"
command = ["./camera", "--fps", 30]
publishes = ["/camera/image"]

[[process]]
name = "detector"
package = "perception"
executable = "detector"
after = ["camera"]
env = { MODE = "fast" }
restart = { when = "always", delay = "100ms" }
subscribes = [{ topic = "/camera/image", qos = { depth = 1 }, held = 3 }, "/scan_blob"]
`

func parse(t testing.TB, text string) *config.System {
	t.Helper()
	system, err := config.Parse("robot/shm.toml", []byte(text))
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return system
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestResolvesTheModel(t *testing.T) {
	system := parse(t, robot)
	image, blob := system.Topics[0], system.Topics[1]
	camera, detector := system.Processes[0], system.Processes[1]

	equal(t, "interfaces", system.Interfaces[0], "robot/src")
	equal(t, "type", image.Type, "sensor_msgs/msg/Image")
	equal(t, "bounds", maps.Equal(image.Bounds, map[string]uint64{"data": 6_000_000, "header.frame_id": 16}), true)
	equal(t, "relative name", blob.Name, "/scan_blob")
	equal(t, "size", blob.MaxSize, 2<<20)
	equal(t, "assumed publishers", [2]int{image.OtherPublishers, blob.OtherPublishers}, [2]int{0, 1})
	equal(t, "command", strings.Join(camera.Command, " "), "./camera --fps 30")
	equal(t, "folder", camera.Dir, "robot")
	equal(t, "order", detector.After[0], camera)
	equal(t, "environment", fmt.Sprint(camera.Env, detector.Env), "map[ROS_DOMAIN_ID:7] map[MODE:fast ROS_DOMAIN_ID:7]")
	equal(t, "restart", detector.Restart, config.RestartPolicy{When: config.Always, Delay: 100 * time.Millisecond})

	reader := image.Subscriptions[0]
	equal(t, "merged QoS", reader.QoS, qos.Profile{Depth: 1, Reliability: qos.BestEffort})
	equal(t, "held", reader.Held, 3)
	equal(t, "endpoint", reader.Location(), "robot/shm.toml:27:15")
	equal(t, "own key", reader.WhereQoS("depth").Location(), "robot/shm.toml:27:50")
	equal(t, "topic's key", reader.WhereQoS("reliability").Location(), "robot/shm.toml:9:9")
	equal(t, "no key", reader.WhereQoS("deadline"), reader.Position)
}

func TestReadsFilesAsPeopleSaveThem(t *testing.T) {
	load := func(text string) string {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "shm.toml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Chdir(dir)
		system, err := config.Load(".")
		if err != nil {
			return err.Error()
		}
		return string(config.Marshal("", system))
	}
	want := load(robot)
	for name, text := range map[string]string{
		"byte order mark": "\uFEFF" + robot,
		"UTF-16":          "\xFF\xFE" + strings.Join(strings.Split(robot, ""), "\x00") + "\x00",
		"CRLF":            strings.ReplaceAll(robot, "\n", "\r\n"),
		"tabs":            strings.NewReplacer(" = ", "\t=\t", "\n", "\t\n\t").Replace(robot),
		"letter case":     strings.NewReplacer("best_effort", "BEST_EFFORT", "always", "Always", "MiB", "mib").Replace(robot),
		"tight units":     strings.NewReplacer("6 MB", "6MB", "2 MiB", "2MiB", "100ms", "100 ms").Replace(robot),
		"sub-table":       strings.Replace(robot, `qos = { reliability = "best_effort", depth = 2 }`, "[topic.qos]\nreliability = 'best_effort'\ndepth = 2", 1),
		"wrapped table":   strings.Replace(robot, `"best_effort", depth = 2 }`, "\"best_effort\",\n  depth = 2,\n}", 1),
	} {
		equal(t, name, load(text), want)
	}
}

func TestShorthands(t *testing.T) {
	for keys, want := range map[string]string{
		`image = "1920x1080 rgb8"`:                                   "sensor_msgs/msg/Image map[data:6220800] 6220800",
		`image = { width = 640, height = 480, encoding = "32FC1" }`:  "sensor_msgs/msg/Image map[data:1228800] 1228800",
		`cloud = { points = 1000, point_step = 32 }`:                 "sensor_msgs/msg/PointCloud2 map[data:32000] 0",
		`cloud = { points = 1000, point_step = 32, min_points = 9 }`: "sensor_msgs/msg/PointCloud2 map[data:32000] 288",
		"type = 'stereo_msgs/DisparityImage'\nimage = { width = 2, height = 2, encoding = 'mono16', field = 'image.data' }": "stereo_msgs/msg/DisparityImage map[image.data:8] 0",
	} {
		topic := parse(t, "[[topic]]\nname = '/a'\n"+keys).Topics[0]
		equal(t, keys, fmt.Sprint(topic.Type, " ", topic.Bounds, topic.MinSize), want)
	}
}

func TestHiddenEndpoints(t *testing.T) {
	const topics = "[[topic]]\nname = '/ros'\n[[topic]]\nname = 'plain'\ntransport = 'iceoryx'\n"
	for keys, want := range map[string][2]int{
		"":                                     {7, 8},
		"nodes = 36":                           {252, 253},
		"python_nodes = 1":                     {6, 8},
		"lifecycle_nodes = 1\nsim_time = true": {13, 14},
		"container = true\nnodes = 2":          {18, 18},
		"action_servers = 1\nclients = 2":      {12, 15},
		"action_clients = 1\ntf_listeners = 1": {14, 11},
		"subscribes = ['/ros', '/ros']":        {9, 8},
		"subscribes = [{ topic = '/ros', qos.history = 'keep_all' }]": {7, 8},
		"subscribes = ['plain']":                      {1, 0},
		"subscribes = ['plain', '/ros']\nshm = false": {1, 0},
	} {
		readers, writers := parse(t, topics+"[[process]]\nname = 'p'\n"+keys).Processes[0].Ports()
		equal(t, keys, [2]int{readers, writers}, want)
	}
}

func TestLaunchedProcessInherits(t *testing.T) {
	system := parse(t, `process = [
  { name = "camera", launched_by = "bringup", node = "/front/camera" },
  { name = "bringup", launch = "robot.launch.py", shm = "off" },
]`)
	camera, bringup := system.Processes[0], system.Processes[1]
	equal(t, "launcher", camera.LaunchedBy, bringup)
	equal(t, "shm", camera.Shm, config.ShmOff)
	equal(t, "path", bringup.Launch, "robot/robot.launch.py")
	equal(t, "started", [2]bool{camera.Startable(), bringup.Startable()}, [2]bool{false, true})
}

func TestMistakesNameTheirPlace(t *testing.T) {
	const topic, process = "[[topic]]\nname = '/a'\n", "[[process]]\nname = 'p'\n"
	for text, want := range map[string]string{
		"version = 2":                                              "1:1: this shmctl reads manifests of version 1",
		"version = “1”":                                            "1:11: not valid TOML: unexpected character U+201C",
		"version =\u00A01":                                         "1:10: not valid TOML: unexpected character U+00A0",
		"version = 1\r[[topic]]":                                   "1:12: not valid TOML: a line ends in a carriage return alone",
		"# caf\xE9":                                                "1:6: not valid TOML: the byte 0xE9 is not UTF-8",
		"interfaces = src":                                         "with the quotes",
		"[[topics]]":                                               "1:3: unknown key \"topics\"\n  did you mean \"topic\"?",
		"[[topic]]":                                                "1:3: topic needs the key name",
		"[[topic]]\nname = '/3d'":                                  `2:1: "/3d" is not a ROS name`,
		topic + topic:                                              "4:1: topic /a is already declared on line 1",
		topic + "name = '/b'":                                      `3:1: not valid TOML: "name" is already set on line 2`,
		topic + "max_size = 6MB":                                   "3:13: not valid TOML",
		topic + "max_size = '1,5 MB'":                              `3:1: max_size: "1,5 MB" is not a size`,
		topic + "max_size = '6M'":                                  `3:1: max_size: "6M" is not a size`,
		topic + "max_size = '1.500'":                               `3:1: max_size: "1.500" is not a size`,
		topic + "max_size = -1":                                    "3:1: max_size must be between 0 and",
		topic + "max_size = 99999999999999999999":                  "3:1: max_size must be between 0 and",
		topic + "max_size = 4\nmin_size = 5":                       "3:1: max_size (4 bytes) is less than min_size",
		topic + "type = 'Image'":                                   "3:1: ",
		topic + "bounds = { data = 1 }":                            "3:1: bounds needs a type",
		topic + "image = '1920x1080'":                              "3:1: image needs a width, a height and an encoding",
		topic + "image = '2x2 rgb9'":                               `did you mean "rgb8"?`,
		topic + "image = '2x2 rgb8'\nmax_size=12":                  "4:1: image and max_size exclude each other",
		topic + "qos = { dept = 1 }":                               "3:9: unknown key \"dept\"\n  did you mean \"depth\"?",
		topic + "qos = { depth = '1' }":                            `3:9: depth must be a whole number, not the string "1"`,
		topic + "qos = { deadline = 100 }":                         "3:9: deadline must be a time with a unit",
		topic + "qos = 'sensor'":                                   `3:1: unknown QoS preset "sensor"`,
		topic + "qos.history = 'all'":                              `3:5: history: "all" is not one of keep_last, keep_all`,
		topic + "loans = 9":                                        "3:1: loans must be between 1 and 8",
		topic + "alignment = 64":                                   `3:1: alignment is for topics with transport = "iceoryx"`,
		topic + "segment = 'x'":                                    `3:1: unknown segment "x"`,
		topic + process + "publishes = ['é', 2]":                   "5:19: publishes must be a string, not 2",
		process + "subscribes = ['/b']":                            `3:15: unknown topic "/b"`,
		process + "command = './a --b'":                            "3:1: command must be an array",
		process + "command = []":                                   "3:1: command needs a program",
		process + "executable = 'x'":                               "3:1: executable needs its package",
		process + "package = 'x'":                                  "3:1: package needs executable or launch",
		process + "shm = 'yes'":                                    `3:1: shm must be one of ["auto" "on" "off"]`,
		process + "env = { 'A=B' = 'c' }":                          `3:9: "A=B" is not a variable's name`,
		process + "ready.output = '('":                             "3:7: output: error parsing regexp",
		process + "command = 'a'\nafter = 'p'":                     "4:1: these processes wait for each other: p after p",
		process + "launched_by = 'p'":                              "3:1: launched_by must name a process with its own command",
		"[[segment]]\n[[segment]]":                                 "2:3: the segment on line 1 has the same writer group",
		"a = " + strings.Repeat("[", 40) + strings.Repeat("]", 40): "nested more than 32 deep",
	} {
		_, err := config.Parse("f", []byte(text))
		if _, ok := errors.AsType[*config.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v\nwant %s", text, err, want)
		}
	}
}

func TestReportsSeveralMistakesButNotThousands(t *testing.T) {
	_, err := config.Parse("f", []byte(strings.Repeat("[[topic]]\n", 5000)))
	problems, _ := errors.AsType[*config.Error](err)
	equal(t, "findings", len(problems.Findings), 20)
	equal(t, "excerpt", problems.Findings[19].Excerpt, "[[topic]]")
}

func TestRefusesAnEndlessFile(t *testing.T) {
	if _, err := config.Load("/dev/zero"); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(robot)
	f.Add("[[segment]]\nwriter='a'\n[[topic]]\nname='x'\ntransport='iceoryx'\nsegment='a'\ncloud={points=1,point_step=2}\n[plan]\nbuiltin=[{max_size=1}]")
	f.Add("process=[{name='a',launched_by='b'},{name='b',launch='c',ready={topic='d'},rules={e='off'}}]")
	f.Fuzz(func(t *testing.T, text string) {
		system, err := config.Parse("f", []byte(text))
		if err != nil {
			problems, ok := errors.AsType[*config.Error](err)
			if !ok || problems.Findings[0].Line < 1 || problems.Findings[0].Line > strings.Count(text, "\n")+1 {
				t.Fatalf("an error without a place: %v", err)
			}
			return
		}
		written := config.Marshal("", system)
		again, err := config.Parse("f", written)
		if err != nil || !slices.Equal(config.Marshal("", again), written) {
			t.Fatalf("%v after writing:\n%s", err, written)
		}
	})
}
