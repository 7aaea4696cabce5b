package cyclone_test

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

const (
	frames    = 8
	frameSize = 500_000
)

func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func file(settings string) string {
	return "<CycloneDDS><Domain>" + settings + "</Domain></CycloneDDS>"
}

func selecting(interfaces ...string) string {
	return "<General><Interfaces><NetworkInterface " + strings.Join(interfaces, "/><NetworkInterface ") + "/></Interfaces></General>"
}

func startDaemon(t *testing.T, daemon testenv.Daemon) {
	t.Helper()
	pools := []roudi.Segment{{Pools: []roudi.Pool{{Size: 1024, Count: 200}, {Size: frameSize + 1024, Count: 2 * frames}}}}
	daemon.Start(t, "-c", writeFile(t, "roudi.toml", string(rouditoml.Marshal(pools, rouditoml.Comments{}))))
}

// A node starts peers on one host with one environment.
type node struct {
	host testenv.Host
	env  []string
	args []string
}

func (n node) start(t *testing.T, args string) *testenv.Process {
	t.Helper()
	cmd := n.host.Command(t, testenv.Peer(t, "ddspeer"), append(strings.Fields(args), n.args...)...)
	cmd.Env = n.env
	return testenv.StartCommand(t, cmd)
}

// exchange sends count samples and requires each of them, once and in order. It waits for traffic and
// not for the match, because until a reader with shared memory has answered, Cyclone's writer assumes
// that it has everything (writer_add_connection).
func exchange(t *testing.T, from, to node, count int, writerQoS, readerQoS string) (writer, reader *testenv.Process) {
	t.Helper()
	shared := fmt.Sprintf(" count=%d ", count)
	writer, reader = from.start(t, "pub probe=1"+shared+writerQoS), to.start(t, "sub"+shared+readerQoS)
	reader.Expect("^probed")
	writer.Say("")
	for i := range count {
		if got := reader.Expect(`^got (\d+)`)[1]; got != fmt.Sprint(i) {
			t.Fatalf("sample %d came as number %s", i, got)
		}
	}
	if reader.Wait() != 0 || writer.Wait() != 0 {
		t.Fatal("a peer failed")
	}
	return writer, reader
}

func requireShm(t *testing.T, peer *testenv.Process, want int) {
	t.Helper()
	if !strings.Contains(peer.Output(), fmt.Sprint("ready shm=", want)) {
		t.Fatalf("want shm=%d:\n%s", want, peer.Output())
	}
}

// mixedPairs runs both ways in which only one end can use shared memory.
func mixedPairs(t *testing.T, from, to node) {
	t.Helper()
	writer, reader := exchange(t, from, to, 10, "topic=keep_all depth=all", "topic=keep_all depth=20")
	requireShm(t, writer, 0)
	requireShm(t, reader, 1)

	// Node names: a latched sample, which a late reader that keeps all has to ask for.
	writer = from.start(t, "pub topic=ros_discovery_info durability=transient_local depth=1 readers=0 count=1")
	writer.Expect("^sent 1")
	reader = to.start(t, "sub topic=ros_discovery_info durability=transient_local depth=all count=1")
	reader.Expect("^received 1")
	requireShm(t, writer, 1)
	requireShm(t, reader, 0)
	writer.Wait()
}

func total(sent map[string]int) (bytes int) {
	for _, n := range sent {
		bytes += n
	}
	return bytes
}

// udpBytesForFrames returns what the host sends while large samples pass between eligible endpoints.
func udpBytesForFrames(t *testing.T, n node) int {
	t.Helper()
	before := total(n.host.Sent(t))
	exchange(t, n, n, frames, fmt.Sprint("topic=frames size=", frameSize), "topic=frames")
	return total(n.host.Sent(t)) - before
}

// A setup is a machine and what its user has configured.
type setup struct {
	// cables is how many of net0, net1 and net2 lead to a second host.
	cables int
	ipv6   bool
	ip     string
	user   string
	env    []string
	args   string
	// uses lists the cables that may carry traffic, and reaches the second host through the first.
	uses    []string
	uncured string
}

var setups = map[string]setup{
	"loopback":                   {},
	"loopback without multicast": {ip: "link set lo multicast off"},
	"loopback by autodetermine":  {user: file(selecting(`autodetermine="true"`))},
	"one network":                {cables: 1, ip: "link set lo multicast off", uses: []string{"net0"}},
	"three networks":             {cables: 3, ip: "link set net0 multicast off", uses: []string{"net1"}, args: "rmw=1", env: []string{"ROS_LOCALHOST_ONLY=0", "ROS_DOMAIN_ID=7"}},
	"localhost only":             {cables: 1, ip: "link set lo multicast off", args: "rmw=1", env: []string{"ROS_LOCALHOST_ONLY=1"}},
	"user selects loopback":      {cables: 1, user: file(selecting(`name="lo"`))},
	"user selects one":           {cables: 3, user: file(selecting(`name="net2" priority="-5"`)), uses: []string{"net2"}},
	"user selects three":         {cables: 3, user: file(selecting(`name="net0"`, `name="net1"`, `name="net2"`)), uses: []string{"net0", "net1", "net2"}},
	"user's optional is absent":  {cables: 2, user: file(selecting(`name="wlan0" presence_required="false"`, `name="net1"`)), uses: []string{"net1"}},
	"user's old notation":        {cables: 2, user: file("<General><NetworkInterfaceAddress>net1</NetworkInterfaceAddress><PreferMulticast>true</PreferMulticast></General>"), uses: []string{"net1"}},
	"user's own domain":          {cables: 2, user: `<CycloneDDS><Domain Id="42">` + selecting(`name="net1"`) + "</Domain></CycloneDDS>", uses: []string{"net1"}},
	"user's unicast peers": {cables: 1, uses: []string{"net0"}, user: file(`<General><AllowMulticast>false</AllowMulticast></General>
		<Discovery><ParticipantIndex>auto</ParticipantIndex><Peers><Peer address="10.0.0.1"/><Peer address="10.0.0.2"/></Peers></Discovery>`)},
	"IPv6": {cables: 1, ipv6: true, user: file("<General><Transport>udp6</Transport></General>"), uses: []string{"net0"}, uncured: "IPv6 multicast"},
	"IPv6 with unicast peers": {cables: 1, ipv6: true, uses: []string{"net0"}, user: file(`<General><Transport>udp6</Transport><AllowMulticast>false</AllowMulticast></General>
		<Discovery><ParticipantIndex>auto</ParticipantIndex><Peers><Peer address="fd00::1"/><Peer address="fd00::2"/></Peers></Discovery>`)},
	"many sockets": {cables: 1, user: file("<Compatibility><ManySocketsMode>many</ManySocketsMode></Compatibility>"), uses: []string{"net0"}, uncured: "ManySocketsMode"},
}

// here is the test's own host.
var here testenv.Host

// build lays the cables and returns the second host.
func (s setup) build(t *testing.T) (there testenv.Host) {
	t.Helper()
	there = testenv.NewHost(t)
	for i := range s.cables {
		format := "10.0.%d.%d/24"
		if s.ipv6 {
			format = "fd00:%d::%d/64"
		}
		here.Connect(t, there, fmt.Sprint("net", i), fmt.Sprintf(format, i, 1), fmt.Sprintf(format, i, 2))
	}
	for _, host := range []testenv.Host{here, there} {
		host.IP(t, s.ip)
	}
	// Discovery repeats its first packet only after eight seconds, so the cables must work by then.
	testenv.Eventually(t, "the cables", func() bool {
		interfaces, err := net.Interfaces()
		return err == nil && !slices.ContainsFunc(interfaces, func(i net.Interface) bool { return strings.HasPrefix(i.Name, "net") && i.Flags&net.FlagRunning == 0 })
	})
	return there
}

// The two ways in which the cure reaches a process. Each returns CYCLONEDDS_URI.
var routes = map[string]func(t *testing.T, s setup, base string) (uri, uncured string){
	"uri": func(t *testing.T, s setup, base string) (string, string) {
		uri, err := cyclone.ProcessURI(cyclone.Process{Env: append(slices.Clip(s.env), "CYCLONEDDS_URI="+base), SharedMemory: true})
		if err != nil {
			t.Fatal(err)
		}
		return uri.Value, uri.Uncured
	},
	"file": func(t *testing.T, s setup, base string) (string, string) {
		options := cyclone.FileOptions{SharedMemory: true, Base: base}
		if s.cables > 0 {
			options.Interface = cmp.Or(append(slices.Clip(s.uses), cyclone.AnyInterface)...)
		}
		generated, err := cyclone.Generate(options)
		if err != nil {
			t.Fatal(err)
		}
		return writeFile(t, "cyclonedds.xml", string(generated.Text)), generated.Uncured
	},
}

func TestCure(t *testing.T) {
	for name, s := range setups {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if testenv.Isolate(t) {
				testCure(t, s, testenv.Stock)
			}
		})
	}
}

// The daemon has no part in the cure, so two setups are enough for the other one.
func TestCureUnderOurRouDi(t *testing.T) {
	for _, name := range []string{"loopback", "one network"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if testenv.Isolate(t) {
				testCure(t, setups[name], testenv.Ours)
			}
		})
	}
}

func testCure(t *testing.T, s setup, daemon testenv.Daemon) {
	there := s.build(t)
	startDaemon(t, daemon)
	base := ""
	if s.user != "" {
		base = writeFile(t, "user.xml", s.user)
	}
	for name, route := range routes {
		uri, uncured := route(t, s, base)
		t.Logf("through the %s: %s", name, uri)
		if (uncured == "") != (s.uncured == "") || !strings.Contains(uncured, s.uncured) {
			t.Fatalf("uncured is %q, want %q", uncured, s.uncured)
		}
		local := node{here, append(slices.Clip(s.env), "CYCLONEDDS_URI="+uri), strings.Fields(s.args)}
		mixedPairs(t, local, local)
		bytes := udpBytesForFrames(t, local)
		if t.Logf("%d bytes went over UDP beside %d in shared memory", bytes, frames*frameSize); (bytes > frameSize/2) != (uncured != "") {
			t.Error("that is on the wrong side of half a frame")
		}
		// A process with only the user's own configuration.
		plain := node{here, append(slices.Clip(s.env), "CYCLONEDDS_URI="+base), local.args}
		exchange(t, plain, local, 10, "topic=plain", "topic=plain")
		if s.uses != nil {
			remote := node{there, local.env, local.args}
			mixedPairs(t, remote, local)
			remote.env = plain.env
			writer, _ := exchange(t, local, remote, 10, "topic=remote depth=20", "topic=remote depth=20")
			if complaint := regexp.MustCompile(`.*failed.*`).FindString(writer.Output()); complaint != "" {
				t.Error(complaint)
			}
		}
	}
	for name, bytes := range here.Sent(t) {
		// A cable carries a few packets of the kernel's own.
		if strings.HasPrefix(name, "net") && (bytes > 300) != slices.Contains(s.uses, name) {
			t.Errorf("%d bytes went through %s; the interfaces in use are %q", bytes, name, s.uses)
		}
	}
}

// A file is written on one machine and used on another, here one whose cable comes later.
func TestTheDefaultFileWorksOnAnyMachine(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	startDaemon(t, testenv.Stock)
	offline := string(generate(t, cyclone.FileOptions{SharedMemory: true}).Text)
	local := node{host: here, env: []string{"CYCLONEDDS_URI=" + writeFile(t, "cyclonedds.xml", offline)}}
	mixedPairs(t, local, local)

	there := setups["one network"].build(t)
	if online := string(generate(t, cyclone.FileOptions{SharedMemory: true}).Text); online != offline {
		t.Errorf("with a network the file is\n%s\nand without\n%s", online, offline)
	}
	mixedPairs(t, local, local)
	exchange(t, local, node{host: there, env: []string{"CYCLONEDDS_URI="}}, 10, "topic=remote depth=20", "topic=remote depth=20")

	elsewhere := generate(t, cyclone.FileOptions{SharedMemory: true, Interface: "wlan0"}).Text
	local.env = []string{"CYCLONEDDS_URI=" + writeFile(t, "wlan0.xml", string(elsewhere))}
	if peer := local.start(t, "pub readers=0"); peer.Wait() == 0 || !strings.Contains(peer.Output(), "wlan0") {
		t.Errorf("a peer that lacks the file's interface ran cut off from its network:\n%s", peer.Output())
	}
}

func TestCureRecoversLostPackets(t *testing.T) {
	for _, name := range []string{"loopback", "one network"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if !testenv.Isolate(t) {
				return
			}
			setups[name].build(t)
			startDaemon(t, testenv.Stock)
			uri, _ := routes["uri"](t, setup{}, "")
			reliable := node{env: []string{"CYCLONEDDS_URI=" + uri}}
			lossy := node{env: []string{"CYCLONEDDS_URI=" + uri + ",<Internal><Test><XmitLossiness>50"}} // of 1000
			exchange(t, lossy, reliable, 200, "depth=200", "depth=all")
		})
	}
}

// The cure rests on an accident in Cyclone. If this test fails, Cyclone no longer needs it.
func TestStallWithoutCure(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	startDaemon(t, testenv.Stock)
	plain := node{env: []string{"CYCLONEDDS_URI=<SharedMemory><Enable>true"}}
	writer, reader := plain.start(t, "pub depth=all hold=1"), plain.start(t, "sub")
	reader.Expect("^matched 1")
	writer.Say("")
	writer.Expect("^sent 10")
	time.Sleep(time.Second) // ten heartbeats
	if got := strings.Count(reader.Output(), "got"); got == 10 {
		t.Errorf("all %d samples arrived", got)
	}
}
