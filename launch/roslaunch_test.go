package launch_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
)

func TestThePrefixGivesEachProcessItsSettings(t *testing.T) {
	onMachine(t, func(m *machine) {
		m.write("run/roster.json", `{"Others": {"Shm": "on"}, "Members": [
			{"Name": "left", "Settings": {"Shm": "off"}},
			{"Node": "/rear/left", "Settings": {"Shm": "on", "Loans": true}}]}`)
		m.write("driver", "#!/bin/sh\ncase $CYCLONEDDS_URI in *'<Enable>true'*) echo \"on $ROS_DISABLE_LOANED_MESSAGES.\";; *) echo off.;; esac")
		for remaps, want := range map[string]string{"__node:=right": "^on \\.", "__node:=left": "^off\\.", "__node:=left -r __ns:=/rear": "^on 0\\."} {
			m.run(words("launch-prefix run ./driver --ros-args -r "+remaps), 0, want)
		}
	})
}

// withROS needs a shell that has sourced ROS 2, with its demo nodes.
func withROS(t *testing.T, test func(m *machine)) {
	t.Helper()
	if os.Getenv("AMENT_PREFIX_PATH") == "" {
		t.Skip("ROS 2 is not sourced")
	}
	onMachine(t, func(m *machine) {
		home, err := filepath.Abs("ros")
		m.must(err)
		m.env = append(os.Environ(), "ROS_HOME="+home)
		testenv.LimitShm(t, "256m")
		test(m)
	})
}

func TestROSLaunchWithoutAManifest(t *testing.T) {
	withROS(t, func(m *machine) {
		up := m.start(words("up -- ros2 launch demo_nodes_cpp talker_listener.launch.py")...)
		up.Expect(`^\[listener-2\].* I heard`)
		m.run(words("exec -- ros2 node list --spin-time 3"), 0, "^/listener\n/talker")
		m.run(words("exec -- ros2 param get /talker use_sim_time"), 0, "False")
		m.run(words("exec -- ros2 daemon stop"), 0)
		m.run(words("exec --shm on -- ros2 daemon start"), 0) // this one must end with the system
		m.interrupt(up)
		if got := strings.Count(up.Output(), "signal_handler("); got != 2 {
			t.Errorf("two nodes got %d signals", got)
		}
		up.Expect(`^shmctl +\| +1088 +[1-9]`)
	})
}

func TestROSLaunchedProcessesKeepTheirNames(t *testing.T) {
	withROS(t, func(m *machine) {
		m.manifest(`
[[process]]
name = "demo"
package = "demo_nodes_cpp"
launch = "talker_listener.launch.py"
[[process]]
name = "listener"
launched_by = "demo"
shm = "off"
[[process]]
name = "lissener"
launched_by = "demo"`)
		up := m.start("up")
		talker, listener := up.Expect(`\[talker-1\]: process started with pid \[(\d+)`)[1], up.Expect(`\[listener-2\]: process started with pid \[(\d+)`)[1]
		up.Expect(`\[listener-2\].* I heard`)
		for pid, want := range map[string]bool{talker: true, listener: false} {
			if got := strings.Contains(m.read("/proc/"+pid+"/maps"), "iceoryx_mgmt"); got != want {
				t.Errorf("process %s on shared memory: %v", pid, got)
			}
		}
		m.interrupt(up)
		up.Expect("started no process that matches lissener")
		logs, _ := filepath.Glob("ros/log/*/launch.log")
		if len(logs) != 1 || !strings.Contains(m.read(logs[0]), "[talker-1]") {
			t.Errorf("%v does not have the talker's name", logs)
		}
	})
}
