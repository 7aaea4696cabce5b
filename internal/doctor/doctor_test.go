package doctor_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/doctor"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/testenv"
)

// A patient is an isolated machine with a shell in it.
type patient struct {
	*testing.T
	shmctl string
	env    []string
	user   *syscall.Credential
}

func isolated(t *testing.T, test func(p *patient)) {
	t.Helper()
	t.Parallel()
	if testenv.Isolate(t) {
		p := &patient{T: t, shmctl: testenv.Shmctl(t)}
		testenv.LimitShm(t, "1g")
		test(p)
	}
}

func (p *patient) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *patient) write(path, text string) string {
	p.Helper()
	p.must(os.MkdirAll(filepath.Dir(path), 0o755))
	p.must(os.WriteFile(path, []byte(text), 0o755))
	return path
}

func (p *patient) startDaemon(daemon testenv.Daemon) *testenv.Process {
	return daemon.Start(p.T, "-c", p.write("/tmp/pools.toml", "[general]\nversion = 1\n[[segment]]\n[[segment.mempool]]\nsize = 256\ncount = 100\n"))
}

// finds requires exactly these warnings and errors, each given as "RULE: a piece of its message or fix".
func (p *patient) finds(args string, want ...string) {
	p.Helper()
	cmd := exec.CommandContext(p.Context(), p.shmctl, strings.Fields("doctor --format json "+args)...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = append([]string{"PATH=/usr/bin"}, p.env...), "/", &syscall.SysProcAttr{Credential: p.user}
	output, err := cmd.Output()
	var report doctor.Report
	if json.Unmarshal(output, &report) != nil || (err != nil) != finding.Any(report.Findings, finding.Error) {
		p.Fatalf("%v:\n%s", err, output)
	}
	found := slices.DeleteFunc(report.Findings, func(f finding.Finding) bool { return f.Severity == finding.Info })
	if !slices.EqualFunc(found, want, func(f finding.Finding, want string) bool {
		rule, piece, _ := strings.Cut(want, ": ")
		return f.Rule == rule && f.Fix != "" && strings.Contains(f.Message+"\n"+f.Fix, piece)
	}) {
		p.Errorf("want %q, got:\n%s", want, output)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

const stock = "stock-daemon: latched"

func TestSmallMemory(t *testing.T) {
	isolated(t, func(p *patient) {
		p.finds("")
		testenv.LimitShm(t, "64m")
		p.finds("", "shm-size: --shm-size=")
		const manifest = "version = 1\n[[topic]]\nname = \"/t\"\nmax_size = %q\n"
		p.finds(p.write("/tmp/small.toml", fmt.Sprintf(manifest, "1 KiB")))
		p.finds(p.write("/tmp/large.toml", fmt.Sprintf(manifest, "8 MiB")), "shm-size: the plan of /tmp/large.toml needs")
	})
}

func TestFixRemovesOnlyWhatIsDead(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		p := &patient{T: t, shmctl: testenv.Shmctl(t)}
		strangers := []string{p.write("/tmp/job.lock", ""), p.write("/tmp/db.lock", "123"), p.write("/dev/shm/data", "x"), "/tmp/db", "/tmp/live", p.write("/tmp/live.lock", "")}
		dead, err := net.ListenPacket("unixgram", "/tmp/db")
		p.must(err)
		dead.Close()
		live, err := net.Listen("unix", "/tmp/live")
		p.must(err)
		defer live.Close()

		running := p.startDaemon(daemon)
		client := exec.CommandContext(t.Context(), testenv.Peer(t, "ddspeer"), "sub")
		client.Env = []string{"CYCLONEDDS_URI=<SharedMemory><Enable>true</></>"}
		subscriber := testenv.StartCommand(t, client)
		subscriber.Expect("^ready shm=1")
		clientFiles, _ := filepath.Glob("/tmp/iceoryx_rt_*")
		healthy := map[testenv.Daemon][]string{testenv.Stock: {stock}}[daemon]
		p.finds("--fix", healthy...)
		for _, path := range append(clientFiles, "/tmp/roudi", "/tmp/roudi.lock", "/dev/shm/iceoryx_mgmt") {
			if !exists(path) {
				t.Fatalf("%s was removed while in use", path)
			}
		}

		running.Kill()
		p.finds("", "stale-files: /tmp/roudi", "daemon-dead: has died")
		p.finds("--fix", "unshared-tmp: if RouDi has been stopped")
		if !exists("/dev/shm/iceoryx_mgmt") || !exists("/dev/shm/root") {
			t.Fatal("a segment was removed while a client maps it")
		}
		subscriber.Kill()
		p.finds("", "stale-files: /dev/shm/iceoryx_mgmt, /dev/shm/root")
		p.finds("--fix")
		for _, path := range append(clientFiles, "/tmp/iox-unique-roudi.lock", "/dev/shm/iceoryx_mgmt", "/dev/shm/root") {
			if exists(path) {
				t.Errorf("%s is left", path)
			}
		}
		if len(clientFiles) != 2 || slices.ContainsFunc(strangers, func(path string) bool { return !exists(path) }) {
			t.Errorf("the client had %v, or one of %v is gone", clientFiles, strangers)
		}
	})
}

func TestContainerThatSharesOnlyOneFolder(t *testing.T) {
	isolated(t, func(p *patient) {
		p.startDaemon(testenv.Ours)
		p.must(os.Rename("/tmp/roudi", "/tmp/hidden"))
		p.must(os.Remove("/tmp/roudi.lock"))
		p.finds("", "unshared-tmp: -v /tmp:/tmp")
		p.must(os.Rename("/tmp/hidden", "/tmp/roudi"))
		testenv.LimitShm(t, "1g")
		p.finds("", "unshared-shm: --ipc=host")
	})
}

func TestSilentDaemon(t *testing.T) {
	isolated(t, func(p *patient) {
		p.startDaemon(testenv.Ours).Signal(syscall.SIGSTOP)
		p.finds("", "daemon-silent: does not answer")
	})
}

// install makes a ROS 2 prefix with the headers of an iceoryx.
func (p *patient) install(version, header string, packages ...string) (prefix string) {
	prefix = p.TempDir()
	p.write(prefix+"/include/iceoryx/v"+version+"/iceoryx_posh/iceoryx_posh_deployment.hpp", header)
	for _, name := range packages {
		p.write(prefix+"/share/ament_index/resource_index/packages/"+name, "")
	}
	p.env = []string{"AMENT_PREFIX_PATH=" + prefix, "ROS_DISTRO=humble"}
	return prefix
}

func TestVersionsAndBuilds(t *testing.T) {
	isolated(t, func(p *patient) {
		headers, _ := filepath.Glob("/usr/include/iceoryx/v2.0.*/iceoryx_posh/iceoryx_posh_deployment.hpp")
		if len(headers) == 0 {
			testenv.Missing(t, "iceoryx's headers")
		}
		header, err := os.ReadFile(headers[0])
		p.must(err)
		p.install("2.0.20", string(header), "rmw_cyclonedds_cpp")
		ours := p.startDaemon(testenv.Ours)
		p.finds("")
		ours.Signal(syscall.SIGINT)
		ours.Wait()
		p.startDaemon(testenv.Stock)
		p.finds("", "daemon-version: built with the 2.0.20", stock)

		p.install("2.0.20", strings.Replace(string(header), "(512)", "(2048)", 1), "rmw_cyclonedds_cpp")
		p.finds("", "iceoryx-build: export IOX_MAX_PUBLISHERS=2048", "daemon-version: 2.0.20", stock)
		p.env = append(p.env, "IOX_MAX_PUBLISHERS=2048")
		p.finds("", "daemon-build: other IOX_MAX_* limits")
	})
}

// ownEtc gives the test an /etc with only these files.
func (p *patient) ownEtc(files map[string]string) {
	p.must(unix.Mount("tmpfs", "/etc", "tmpfs", 0, "mode=755"))
	for name, text := range files {
		p.write("/etc/"+name, text)
	}
}

func TestStockIgnoresItsDefaultFile(t *testing.T) {
	isolated(t, func(p *patient) {
		testenv.Stock.Start(t)
		p.ownEtc(map[string]string{
			"passwd": "root:x:0:0::/:\n", "group": "root:x:0:\n",
			"iceoryx/roudi_config.toml": "[general]\nversion = 1\n[[segment]]\n[[segment.mempool]]\nsize = 256\ncount = 1\n",
		})
		p.finds("", stock, "daemon-config: -c /etc/iceoryx/roudi_config.toml")
	})
}

func TestUsersAndGroups(t *testing.T) {
	if ids, _ := os.ReadFile("/proc/self/uid_map"); os.Geteuid() != 0 || strings.HasSuffix(string(ids), " 1\n") {
		t.Skip("only root can become another user")
	}
	isolated(t, func(p *patient) {
		program, err := os.ReadFile(p.shmctl)
		p.must(err)
		daemon := p.startDaemon(testenv.Ours)
		p.shmctl, p.user = p.write("/tmp/shmctl", string(program)), &syscall.Credential{Uid: 1000, Gid: 1000}
		const passwd = "root:x:0:0::/:\n"
		p.ownEtc(map[string]string{"passwd": passwd, "group": "root:x:0:\n"})
		p.finds("", "daemon-user: may not use its socket", "groups: not in the user database")

		p.write("/etc/passwd", passwd+"robot:x:1000:1000::/:\n")
		p.finds("", "daemon-user: usermod -aG root robot", "groups: in no segment's writer group (root)")
		p.write("/etc/group", "root:x:0:robot\n")
		p.finds("", "daemon-user: log in again", "groups: but this shell is not")
		p.user.Groups = []uint32{0}
		p.finds("")

		p.must(os.Chown("/tmp/roudi", 1001, 0))
		p.finds("", "daemon-user: may not answer on the sockets of robot")

		daemon.Kill()
		p.must(os.Remove("/tmp/roudi"))
		p.finds("--fix", "daemon-user: sudo shmctl doctor --fix")
	})
}

func TestShell(t *testing.T) {
	isolated(t, func(p *patient) {
		const shared = "CYCLONEDDS_URI=<SharedMemory><Enable>true</></>"
		for setting, want := range map[string]string{
			shared: "global-shm: no RouDi runs",
			`CYCLONEDDS_URI=<General><Interfaces><NetworkInterface name="eth9"/></></>`: "absent-interface: choose one of lo",
			"RMW_IMPLEMENTATION=rmw_fastrtps_cpp":                                       "wrong-rmw: does not use iceoryx",
			"ROS_DISABLE_LOANED_MESSAGES=0":                                             "global-loans: freed memory",
		} {
			p.env = []string{setting}
			p.finds("", want)
		}
		if exists("/proc/sys/net/core/rmem_max") {
			p.env = []string{`CYCLONEDDS_URI=<Internal><SocketReceiveBufferSize min="2000MB"/></>`}
			p.finds("", "socket-buffer: sysctl -w net.core.rmem_max=2097152000")
		}
		p.install("2.0.5", "", "rmw_fastrtps_cpp")
		p.finds("", "wrong-rmw: apt install ros-humble-rmw-cyclonedds-cpp")
		p.install("2.0.5", "", "rmw_fastrtps_cpp", "rmw_cyclonedds_cpp")
		p.finds("", "wrong-rmw: use Fast DDS")
		program, err := os.ReadFile("/bin/sh")
		p.must(err)
		p.write(p.install("2.0.5", "", "rmw_cyclonedds_cpp")+"/lib/librmw_cyclonedds_cpp.so", string(program))
		p.finds("", "no-iceoryx: built without shared memory")
		p.install("2.95.0", "", "rmw_cyclonedds_cpp")
		p.finds("", "iceoryx-version: cannot share memory with 2.0")

		p.startDaemon(testenv.Ours)
		p.env = []string{shared}
		p.finds("", "global-shm: for every program")
		joined := exec.CommandContext(t.Context(), p.shmctl, "exec", "printenv", "CYCLONEDDS_URI")
		joined.Env = []string{}
		uri, err := joined.Output()
		p.must(err)
		p.env = []string{"CYCLONEDDS_URI=" + strings.TrimSpace(string(uri))}
		p.finds("")
	})
}
