package launch_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/launch/internal/explain"
)

func page(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(testenv.Path(t, "docs", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// examples returns the code blocks of a page that are in one language.
func examples(t *testing.T, name, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(page(t, name), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s example", name, language)
	}
	return blocks
}

func TestTheManualsManifestsRun(t *testing.T) {
	onMachine(t, func(m *machine) {
		m.install("perception", map[string]string{
			"lib/perception/camera":                   "#!/bin/sh\nexec " + m.peer() + " pub topic=rt/camera/image depth=2 count=100000 period=10",
			"lib/perception/detector":                 "#!/bin/sh\nexec " + m.peer() + " sub topic=rt/camera/image depth=2 count=2",
			"share/perception/launch/robot.launch.py": "",
			"bin/ros2": "#!/bin/sh\nexit 1",
		})
		m.write("calibrate", "#!/bin/sh\n")
		manifests := examples(t, "running.md", "toml")
		m.write("shm.toml", manifests[0])
		m.run(words("up"), 0, "calibrate has finished", "camera is ready", "detector exited with status 0")

		m.write("shm.toml", manifests[1])
		steps := m.dryRun()
		if command := strings.Join(steps["bringup"].Command, " "); !regexp.MustCompile(`ros2 launch --launch-prefix .+/robot.launch.py use_sim_time:=false$`).MatchString(command) {
			t.Errorf("the command is %s", command)
		}
		if steps["viewer"].SharedMemory || !steps["front"].SharedMemory {
			t.Errorf("the launched processes are %+v", steps)
		}
	})
}

func TestTheManualsContainerStopsInGoodOrder(t *testing.T) {
	onMachine(t, func(m *machine) {
		var command []string
		_, list, _ := strings.Cut(examples(t, "docker-systemd.md", "dockerfile")[0], "\nCMD ")
		m.must(json.Unmarshal([]byte(list), &command))
		m.run(words("init"), 0)
		container := m.command(append([]string{"--pid", "--fork", "--mount-proc", m.shmctl}, command[1:]...)...)
		container.Path = testenv.Program(t, "unshare")
		running := testenv.StartCommand(t, container)
		running.Expect("received frame")
		m.must(syscall.Kill(m.pidOf(m.shmctl+" up"), syscall.SIGTERM))
		m.ends(running, 0)
	})
}

func TestTheManualsUnitsWork(t *testing.T) {
	if _, err := exec.LookPath("systemd-socket-activate"); err != nil {
		t.Skip("systemd is not installed")
	}
	onMachine(t, func(m *machine) {
		dir, err := os.Getwd()
		m.must(err)
		m.write("setup.bash", "")
		here := strings.NewReplacer("/usr/bin/shmctl", m.shmctl, "=shmctl roudi", "="+m.shmctl+" roudi",
			"/etc/robot", dir, "/etc/shmctl", dir, "/opt/robot/install", dir)
		var units []string
		for _, unit := range examples(t, "docker-systemd.md", "ini") {
			name := filepath.Base(strings.Fields(unit)[1])
			m.write(name, here.Replace(unit))
			units = append(units, "./"+name)
		}
		for _, name := range words("shmctl-roudi@.socket shmctl-roudi@.service") {
			unit, err := os.ReadFile(testenv.Path(t, "internal", "packaging", "systemd", name))
			m.must(err)
			m.write(name, here.Replace(string(unit)))
		}
		if output, err := exec.CommandContext(t.Context(), "systemd-analyze", append(words("verify --man=no"), units...)...).CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}

		value := func(unit, key string) string {
			return regexp.MustCompile("(?m)^" + key + "=(.*)").FindStringSubmatch(m.read(unit))[1]
		}
		m.run(words("init"), 0)
		m.run(words("plan --out ."), 0)
		socket := testenv.Start(t, "systemd-socket-activate",
			append([]string{"--datagram", "--listen", value("shmctl-roudi@.socket", "ListenDatagram")}, words(value("shmctl-roudi@.service", "ExecStart"))...)...)
		socket.Expect("Listening on")
		robot := testenv.Start(t, "sh", "-c", "exec "+value("robot.service", "ExecStart"))
		robot.Expect("already running")
		robot.Expect("received frame")
		m.interrupt(robot)
		m.interrupt(socket)
		m.run(words("doctor --fix"), 0)
		_ = os.Remove("/tmp/roudi") // it is systemd's to remove
	})
}

// UPDATE=1 rewrites the table.
func TestTheManualListsEveryMessageAndFinding(t *testing.T) {
	const heading = "| Message | Cause | Fix |\n|---|---|---|\n"
	var table strings.Builder
	for _, symptom := range explain.Symptoms {
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", strings.Join(symptom.Signs, "`, `"), symptom.Cause, symptom.Fix)
	}
	prose, listed, _ := strings.Cut(page(t, "troubleshooting.md"), heading)
	if os.Getenv("UPDATE") != "" {
		if err := os.WriteFile(testenv.Path(t, "docs", "troubleshooting.md"), []byte(prose+heading+table.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if listed != table.String() {
		t.Errorf("the table of messages should be:\n%s", &table)
	}

	sources, _ := filepath.Glob(testenv.Path(t, "internal", "doctor", "*.go"))
	rules := 0
	for _, path := range sources {
		source, _ := os.ReadFile(path)
		for _, rule := range regexp.MustCompile(`(?:report\(finding\.\w+,|Rule:) "([a-z-]+)"`).FindAllSubmatch(source, -1) {
			if rules++; !strings.Contains(prose, "`"+string(rule[1])+"`") {
				t.Errorf("the finding %s is missing", rule[1])
			}
		}
	}
	if rules == 0 {
		t.Error("no finding was found in doctor's source")
	}
}
