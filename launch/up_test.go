package launch_test

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/testenv"
)

func TestInitRunsWithNothingInstalledInDockersMemory(t *testing.T) {
	onMachine(t, func(m *machine) {
		testenv.LimitShm(t, "64m")
		m.env = []string{"PATH=/absent", "CYCLONEDDS_URI=absent.xml"}
		m.run(words("init"), 0)
		up := m.start("up", "--log-dir", "log")
		up.Expect(`RouDi is ready for clients`)
		up.Expect(`^subscriber \| received frame \d+: 921600 bytes`)
		m.interrupt(up)
		up.Expect(`921600 +[1-9]\d* +\d+ +sample/camera/frames`)
		if logged, _ := os.ReadFile("log/subscriber.log"); !strings.Contains(string(logged), " received frame") {
			t.Errorf("the log file holds %q", logged)
		}
	})
}

func TestKillingUpLeavesNothingAndTheNextOneRuns(t *testing.T) {
	onMachine(t, func(m *machine) {
		m.manifest(`
[[topic]]
name = "/t"
max_size = 100
[[process]]
name = "slow"
command = ["sh", "-c", "trap 'sleep 1; exit' INT; (setsid env --default-signal=INT sleep 1000 &); echo up; while :; do sleep 0.02; done"]`)
		first := m.start("up")
		first.Expect(`\| up$`)
		first.Kill()
		second := m.start("up")
		second.Expect(`RouDi is ready`)
		second.Expect(`\| up$`)
		second.Signal(syscall.SIGKILL)
	})
}

func TestSupervisionFromTheManifest(t *testing.T) {
	onMachine(t, func(m *machine) {
		m.write("sub dir é/step", "#!/bin/sh\necho \"in ${PWD##*/} with $1 and $WHO\"")
		m.manifest(`
[[topic]]
name = "sample/camera/frames"
transport = "iceoryx"
max_size = 921600
[[process]]
name = "last"
command = ["sh", "-c", "echo >> runs; exit $(wc -l < runs)"]
after = ["step"]
restart = { delay = "1ms", limit = 2 }
required = true
[[process]]
name = "step"
command = ["./step", "$(touch x) * 'a'"]
cwd = "sub dir é"
env = { WHO = "me" }
after = ["camera"]
ready = { exited = true }
[[process]]
name = "camera"
command = ["shmctl", "sample", "publish"]
publishes = ["sample/camera/frames"]
ready = { topic = "sample/camera/frames" }`)
		m.run(words("up"), 3, "camera is ready", "started step", "step has finished", "status 1; restarting", "status 2; restarting", "status 3; it is required")
		m.must(os.Remove("runs"))
		quiet := m.start("up", "-q")
		quiet.Expect(`^step +\| in sub dir é with \$\(touch x\) \* 'a' and me$`)
		if m.ends(quiet, 3); strings.Contains(quiet.Output(), "ready") {
			t.Error("--quiet reports the ordinary course of things")
		}
	})
}

func TestACommandKeepsItsStreamsAndStatus(t *testing.T) {
	onMachine(t, func(m *machine) {
		testenv.LimitShm(t, "64m")
		cmd := m.command("up", "--", "sh", "-c", `cat; echo "$RMW_IMPLEMENTATION ${ROS_DISABLE_LOANED_MESSAGES-unset}"; exit 42`)
		input, feed, err := os.Pipe()
		m.must(err)
		cmd.Stdin = input
		_, err = feed.WriteString("\x1b[1m\x00")
		m.must(err)
		feed.Close()
		if output, _ := cmd.Output(); string(output) != "\x1b[1m\x00rmw_cyclonedds_cpp unset\n" || cmd.ProcessState.ExitCode() != 42 {
			t.Errorf("got %q and %v", output, cmd.ProcessState)
		}
		m.run([]string{"up", "--loans", "--", "printenv", "ROS_DISABLE_LOANED_MESSAGES"}, 0, "^0$")
		m.run(words("up --dry-run -- true"), 0, "no message may be larger than 7.9 MiB")

		up := m.start("up", "--", "sh", "-c", "echo begun; exec sleep 1000")
		up.Expect("^begun")
		up.Signal(syscall.SIGTERM)
		m.ends(up, 130)
	})
}

func TestACommandGetsTheTerminal(t *testing.T) {
	onMachine(t, func(m *machine) {
		testenv.LimitShm(t, "64m")
		keyboard, tty, err := pty.Open()
		m.must(err)
		m.must(pty.Setsize(tty, &pty.Winsize{Rows: 33, Cols: 99}))
		before, err := unix.IoctlGetTermios(int(tty.Fd()), unix.TCGETS)
		m.must(err)
		cmd := m.command("up", "-q", "--", "sh", "-c", `trap 'exit 5' INT; stty size < /dev/tty; read line; echo "got $line"; while :; do sleep 0.02; done`)
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = tty, tty, tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
		m.must(cmd.Start())
		defer time.AfterFunc(testenv.Patience, func() { _ = cmd.Process.Kill(); tty.Close() }).Stop()
		screen, buffer := "", make([]byte, 4096)
		for _, step := range [][2]string{{"33 99\r\n", "hello\r"}, {"got hello\r\n", "\x03"}} {
			for !strings.Contains(screen, step[0]) {
				n, err := keyboard.Read(buffer)
				if screen += string(buffer[:n]); err != nil {
					t.Fatalf("no %q in %q", step[0], screen)
				}
			}
			_, err = io.WriteString(keyboard, step[1])
			m.must(err)
		}
		_ = cmd.Wait()
		after, err := unix.IoctlGetTermios(int(tty.Fd()), unix.TCGETS)
		m.must(err)
		if cmd.ProcessState.ExitCode() != 5 || *after != *before {
			t.Errorf("%v, with the terminal's modes %+v in place of %+v", cmd.ProcessState, after, before)
		}
	})
}

const flood = `
[[topic]]
name = "/t"
max_size = 100
[[process]]
name = "flood"
command = ["yes"]`

func TestUpStopsWhenItsReaderHasGone(t *testing.T) {
	onMachine(t, func(m *machine) {
		m.manifest(flood)
		cmd := m.command("up")
		output, err := cmd.StdoutPipe()
		m.must(err)
		m.must(cmd.Start())
		_, err = io.CopyN(io.Discard, output, 1000)
		m.must(err)
		output.Close()
		m.must(cmd.Wait())
	})
}

func TestUpStopsThoughItsReaderIsStuck(t *testing.T) {
	onMachine(t, func(m *machine) {
		m.manifest(flood)
		cmd := m.command("up")
		output, err := cmd.StdoutPipe()
		m.must(err)
		cmd.Stderr = cmd.Stdout
		m.must(cmd.Start())
		_, err = io.CopyN(io.Discard, output, 10000)
		m.must(err)
		time.Sleep(200 * time.Millisecond)
		m.must(cmd.Process.Signal(syscall.SIGTERM))
		m.must(cmd.Wait())
	})
}

func TestSystemdHearsOfReadiness(t *testing.T) {
	onMachine(t, func(m *machine) {
		path, err := filepath.Abs("notify")
		m.must(err)
		systemd, err := net.ListenPacket("unixgram", path)
		m.must(err)
		m.must(systemd.SetDeadline(time.Now().Add(testenv.Patience)))
		hears := func(want string) {
			buffer := make([]byte, 100)
			if n, _, err := systemd.ReadFrom(buffer); string(buffer[:n]) != want {
				t.Fatalf("got %q (%v), want %s", buffer[:n], err, want)
			}
		}
		m.env = append(m.env, "NOTIFY_SOCKET="+path)
		m.manifest(strings.Replace(flood, `["yes"]`, `["sh", "-c", "sleep 0.2; touch set-up; echo ${NOTIFY_SOCKET-hidden}; exec sleep 1000"]
ready = { output = "^hidden$" }`, 1))
		up := m.start("up")
		hears("READY=1")
		_, err = os.Stat("set-up")
		m.must(err)
		up.Signal(syscall.SIGTERM)
		hears("STOPPING=1")
		m.ends(up, 0)
	})
}

func TestAsAContainersFirstProcessUpReapsOrphans(t *testing.T) {
	onMachine(t, func(m *machine) {
		testenv.LimitShm(t, "64m")
		cmd := m.command("--pid", "--fork", "--mount-proc", m.shmctl, "up", "--", "sh", "-c",
			`orphan=$(sleep 0.1 > /dev/null & echo $!); timeout 60 sh -c "while test -e /proc/$orphan; do sleep 0.02; done"`)
		cmd.Path = testenv.Program(t, "unshare")
		m.ends(testenv.StartCommand(t, cmd), 0)
	})
}

func TestOutputThatCannotBeWrittenIsAFailure(t *testing.T) {
	onMachine(t, func(m *machine) {
		testenv.LimitShm(t, "64m")
		full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
		m.must(err)
		defer full.Close()
		m.manifest("[[process]]\nname = 'p'\ncommand = ['echo', 'result']")
		for _, args := range []string{"up", "up -- echo result"} {
			var complaints strings.Builder
			cmd := m.command(words(args)...)
			cmd.Stdout, cmd.Stderr = full, &complaints
			if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(complaints.String(), "some output was lost") {
				t.Errorf("%s: %v: %s", args, err, &complaints)
			}
		}
	})
}

func TestQuitStopsInGoodOrderAndAGuestHearsOfSmallPools(t *testing.T) {
	onMachine(t, func(m *machine) {
		m.manifest("[[topic]]\nname = '/t'\nmax_size = 100\n[[process]]\nname = 'p'\ncommand = ['sleep', '1000']")
		up := m.start("up")
		up.Expect(`started p`)
		m.run(words("up -- true"), 0, `under the RouDi that is running, no message may be larger than`)
		up.Signal(syscall.SIGQUIT)
		m.ends(up, 0)
	})
}
