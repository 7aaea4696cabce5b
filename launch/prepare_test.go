package launch_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/internal/environ"
	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/launch"
)

// dryRun returns the steps by name.
func (m *machine) dryRun(args ...string) map[string]launch.Step {
	m.Helper()
	cmd := m.command(append(words("up --dry-run --format json"), args...)...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	var description launch.Description
	if err != nil || json.Unmarshal(output, &description) != nil {
		m.Fatalf("%v: %s%s", err, &complaints, output)
	}
	steps := map[string]launch.Step{}
	for _, step := range description.Processes {
		steps[step.Name] = step
	}
	return steps
}

// install adds a package with these files to a workspace, and sources it.
func (m *machine) install(pkg string, files map[string]string) (prefix string) {
	m.Helper()
	dir, err := os.Getwd()
	m.must(err)
	prefix = dir + "/install"
	m.write(prefix+"/share/ament_index/resource_index/packages/"+pkg, "")
	for path, text := range files {
		m.write(prefix+"/"+path, text)
	}
	m.env = append(m.env, "AMENT_PREFIX_PATH="+prefix, "PATH="+prefix+"/bin:/usr/bin:/bin")
	return prefix
}

func TestNothingStartsWhenSomethingIsWrong(t *testing.T) {
	onMachine(t, func(m *machine) {
		testenv.LimitShm(t, "64m")
		m.run(words("up"), 1, "there is no shm.toml here")
		m.install("vision", map[string]string{"lib/vision/detector": "#!/bin/sh\n"})
		m.write("dos", "#!/bin/sh\r\n")
		m.write("marked", "\ufeff#!/bin/sh\n")
		m.write("exotic", "#! /absent/python -u\n")
		m.must(os.WriteFile("plain", nil, 0o644))
		const witness = "[[process]]\nname = \"witness\"\ncommand = [\"touch\", \"started\"]\n[[process]]\nname = \"p\"\n"
		const topic = "\n[[topic]]\nname = \"/t\"\n"
		for keys, want := range map[string]string{
			`command = ["absent"]`:                           `shm.toml:5:\d+: process p: "absent" is not in PATH`,
			`command = ["dos"]`:                              `write ./dos`,
			`command = ["echo hello"]`:                       `no shell reads a command`,
			`command = ["./dos"]`:                            `Windows line ends`,
			`command = ["./marked"]`:                         `byte order mark`,
			`command = ["./exotic"]`:                         `interpreter of .*/exotic: /absent/python does not exist`,
			`command = ["./plain"]`:                          `not executable`,
			"command = [\"true\"]\ncwd = \"gone\"":           `working folder gone does not exist`,
			"package = \"vision\"\nexecutable = \"detecto\"": `did you mean "detector"`,
			`launch = "plain"`:                               `"ros2" is not in PATH; source`,
			`launch = "absent.launch.py"`:                    `absent.launch.py: no such file`,
			`comand = ["true"]`:                              `did you mean "command"`,
			"command = [\"true\"]\nenv = { CYCLONEDDS_URI = \"<Genral/>\" }":            `p: CYCLONEDDS_URI is not a configuration`,
			"command = [\"true\"]\nshm = \"off\"\nready = { topic = \"/t\" }":           `cannot be seen off shared memory`,
			"command = [\"true\"]\n[[process]]\nname = \"n\"\nlaunched_by = \"p\"":      `does not run ros2 launch`,
			"command = [\"true\"]\n[[process]]\nname = \"roudi\"\ncommand = [\"true\"]": `labels the launcher's own output`,
			topic + `max_size = "16 MiB"`:                                               `the pools need .* and 64 MiB is free; give Docker --shm-size=\d+m`,
			topic + "type = \"std_msgs/msg/String\"\nzero_copy = true":                  `\[not-pod\]`,
		} {
			m.manifest(witness + keys)
			m.run(words("up"), 1, want)
			if _, err := os.Stat("started"); err == nil {
				t.Fatalf("a process was started in spite of:\n%s", keys)
			}
		}
		for _, misuse := range []string{"up a b", "up --", "up --loans", "up --format json", "exec", "env x"} {
			m.run(words(misuse), 2)
		}
		m.run(words("init"), 1, "exists already")
	})
}

func TestEachProcessKeepsTheUsersSettings(t *testing.T) {
	onMachine(t, func(m *machine) {
		testenv.Host{}.Connect(t, testenv.NewHost(t), "eth0", "10.9.0.1/24", "10.9.0.2/24")
		testenv.Host{}.Connect(t, testenv.NewHost(t), "eth1", "10.9.1.1/24", "10.9.1.2/24")
		prefix := m.install("vision", map[string]string{"lib/vision/detector": "#!/bin/sh\n"})
		m.write("mine.xml", "<CycloneDDS><Domain><General><MaxMessageSize>1234B</MaxMessageSize></General></Domain></CycloneDDS>")
		m.env = append(m.env, "CYCLONEDDS_URI=mine.xml", "RMW_IMPLEMENTATION=rmw_fastrtps_cpp")
		m.write("robot/shm.toml", `version = 1
[cyclone]
interface = "eth1"
[[process]]
name = "detector"
package = "vision"
executable = "detector"
args = ["a b"]
loans = true
[[process]]
name = "tool"
command = ["true"]
shm = "off"
[[process]]
name = "uncured"
command = ["true"]
env = { CYCLONEDDS_URI = '<Compatibility><ManySocketsMode>many</></>' }`)
		steps := m.dryRun("robot")
		if got, want := steps["detector"].Command, []string{prefix + "/lib/vision/detector", "a b"}; !slices.Equal(got, want) {
			t.Errorf("the command is %q, want %q", got, want)
		}
		for name, want := range map[string]string{"detector": "true eth1 1234 0", "tool": "false eth1 1234 "} {
			env := environ.List(steps[name].Env)
			read := cyclone.CheckURI(env.Get("CYCLONEDDS_URI"), cyclone.Options{Env: env, Dir: steps[name].Dir})
			size := read.Settings()[slices.IndexFunc(read.Settings(), func(s cyclone.Setting) bool { return s.Name == "General/MaxMessageSize" })]
			got := fmt.Sprintf("%v %s %d %s", read.SharedMemory(), read.Interfaces()[0].Name, size.Number, env.Get("ROS_DISABLE_LOANED_MESSAGES"))
			if got != want || env.Get("RMW_IMPLEMENTATION") != "rmw_cyclonedds_cpp" {
				t.Errorf("%s has %q, want %q, from %q", name, got, want, env)
			}
		}
		m.run(words("up -n robot"), 0, "uncured stays off shared memory: .+", "RMW_IMPLEMENTATION is rmw_fastrtps_cpp in this shell",
			"^# detector, shared memory on", `/lib/vision/detector 'a b'$`, "^# uncured, shared memory off")
	})
}
