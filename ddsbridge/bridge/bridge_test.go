package bridge

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	t.Cleanup(cancel)
	return ctx
}

// A machine has a network namespace, a RouDi and a bridge. The test's own ports stand for its programs.
type machine struct {
	t              *testing.T
	host           testenv.Host
	domain, config string
	kind           testenv.Daemon
	daemon, bridge *testenv.Process
	rt             *rmwshm.Runtime
}

// twoMachines starts one with the given daemon, and one with a private daemon of ours.
func twoMachines(t *testing.T, kind testenv.Daemon, nearConfig, farConfig string) (near, far *machine) {
	near = &machine{t: t, kind: kind, config: nearConfig}
	far = &machine{t: t, kind: testenv.Ours, config: farConfig, host: testenv.NewHost(t), domain: "far"}
	near.host.Connect(t, far.host, "net0", "10.0.0.1/24", "10.0.0.2/24")
	for _, m := range []*machine{near, far} {
		m.startBridge() // before its daemon
		m.bridge.Expect("waiting for RouDi")
		m.startDaemon()
	}
	return near, far
}

func (m *machine) run(args ...string) *testenv.Process {
	cmd := m.host.Command(m.t, testenv.Shmctl(m.t), args...)
	cmd.Env = append(os.Environ(), "SHMCTL_DOMAIN="+m.domain)
	return testenv.StartCommand(m.t, cmd)
}

func (m *machine) startDaemon() {
	pools := testenv.Path(m.t, "ddsbridge", "testdata", "roudi.toml")
	if m.domain == "" {
		m.daemon = m.kind.Start(m.t, "-c", pools)
	} else {
		m.daemon = m.run("roudi", "-c", pools)
		m.daemon.Expect("ready for clients")
	}
	m.bridge.Expect("the bridge is ready")
	rt, err := rmwshm.Connect(patient(m.t), "test", rmwshm.InDomain(m.domain))
	check(m.t, err)
	m.rt = rt
}

func (m *machine) startBridge() {
	m.bridge = m.run("bridge", "--format", "json", writeConfig(m.t, m.config))
}

// stopBridge returns the counts by direction and service.
func (m *machine) stopBridge() map[string]Counts {
	m.bridge.Signal(syscall.SIGTERM)
	if status := m.bridge.Wait(); status != 0 {
		m.t.Fatalf("the bridge ended with %d", status)
	}
	var report struct{ Routes []Counts }
	_, result, _ := strings.Cut(m.bridge.Output(), "{\n") // after the log
	check(m.t, json.Unmarshal([]byte("{"+result), &report))
	counts := map[string]Counts{}
	for _, c := range report.Routes {
		counts[string(c.Direction)+" "+c.Service] = c
	}
	return counts
}

func service(text string) rmwshm.Service {
	parts := strings.Split(text, "/")
	return rmwshm.Service{Name: parts[0], Instance: parts[1], Event: parts[2]}
}

type sender struct {
	t *testing.T
	*rmwshm.Publisher[rmwshm.Bytes]
}

func (m *machine) sender(name string, options ...rmwshm.Option) sender {
	pub, err := rmwshm.NewPublisher[rmwshm.Bytes](m.rt, service(name), append(options, rmwshm.UserHeader[uint32](), rmwshm.Alignment(64))...)
	check(m.t, err)
	return sender{m.t, pub}
}

func payload(number int) []byte { return bytes.Repeat([]byte{byte(number)}, 1+number%7*333) }

// send publishes numbers, each in the user header.
func (s sender) send(first, last int) {
	for number := first; number <= last; number++ {
		loan, err := s.LoanSize(len(payload(number)))
		check(s.t, err)
		binary.LittleEndian.PutUint32(loan.UserHeader(), uint32(number))
		copy(loan.Payload(), payload(number))
		check(s.t, loan.Publish())
	}
}

type receiver struct {
	t *testing.T
	*rmwshm.Subscriber[rmwshm.Bytes]
}

func (m *machine) receiver(name string, options ...rmwshm.Option) receiver {
	sub, err := rmwshm.NewSubscriber[rmwshm.Bytes](m.rt, service(name), options...)
	check(m.t, err)
	return receiver{m.t, sub}
}

// next returns the next number but for probes, which are 0.
func (r receiver) next(ctx context.Context) (int, error) {
	for {
		s, err := r.Take(ctx)
		if err != nil {
			return 0, err
		}
		number := int(binary.LittleEndian.Uint32(s.UserHeader()))
		if !bytes.Equal(s.Payload(), payload(number)) || len(s.UserHeader()) != 4 || s.Alignment() != 64 {
			r.t.Fatalf("sample %d has changed on its way", number)
		}
		if check(r.t, s.Release()); number != 0 {
			return number, nil
		}
	}
}

// expect takes first to last, and then nothing.
func (r receiver) expect(first, last int) {
	r.t.Helper()
	for want, ctx := first, patient(r.t); want <= last; want++ {
		if got, err := r.next(ctx); got != want {
			r.t.Fatalf("%s: got %d (%v), want %d", r.Service(), got, err, want)
		}
	}
	briefly, cancel := context.WithTimeout(r.t.Context(), 200*time.Millisecond)
	defer cancel()
	if got, err := r.next(briefly); !errors.Is(err, context.DeadlineExceeded) {
		r.t.Fatalf("%s: got %d (%v), want nothing more", r.Service(), got, err)
	}
}

// connect sends probes until one arrives.
func connect(s sender, r receiver) {
	check(r.t, r.DropQueued())
	testenv.Eventually(s.t, "a probe crosses", func() bool { s.send(0, 0); time.Sleep(20 * time.Millisecond); return r.Queued() > 0 })
}

func TestListedServicesCrossOnceAndOthersDoNot(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		const both = "[[export]]\nservice = 'Radar/*/*'\nqueue = 200\n[[import]]\nservice = '*/Front-?/*'\nqueue = 200\n"
		near, far := twoMachines(t, daemon, both, both)
		const shared = "Radar/Front-1/Objects"
		nearOut, farOut := near.sender(shared), far.sender(shared)
		nearProbes, farProbes := near.receiver(shared), far.receiver(shared)
		connect(nearOut, farProbes)
		check(t, farProbes.Close())
		testenv.Eventually(t, "the way back is open", func() bool {
			farOut.send(0, 0)
			time.Sleep(20 * time.Millisecond)
			s, err := nearProbes.TryTake()
			defer s.Release() //nolint:errcheck // there may be none
			return err == nil && s.Origin() != nearOut.ID()
		})
		check(t, nearProbes.Close())

		nearIn, farIn := near.receiver(shared), far.receiver(shared)
		unlisted := map[sender]receiver{}
		for _, name := range []string{"Secret/Front-1/Key", "Radar/Rear/Objects"} {
			unlisted[near.sender(name)] = far.receiver(name)
		}
		near.bridge.Expect("forwarding.*Radar/Rear")
		near.host.Lose(t, "net0", 10)
		far.host.Lose(t, "net0", 10)
		for out := range unlisted {
			out.send(1, 3)
		}
		for i, out := range []sender{nearOut, farOut} {
			out.send(100*i+1, 100*i+100)
			farIn.expect(100*i+1, 100*i+100)
			nearIn.expect(100*i+1, 100*i+100)
		}
		for _, in := range unlisted {
			in.expect(1, 0)
		}
		if second := near.run("bridge", writeConfig(t, both)); second.Wait() != 1 || !strings.Contains(second.Output(), "already") {
			t.Error("a second bridge was not refused")
		}
		if counts := near.stopBridge(); counts["import "+shared].Samples < 100 || counts["export Secret/Front-1/Key"] != (Counts{}) {
			t.Errorf("got %+v", counts)
		}
	})
}

// A stock C++ program publishes, and checks what the other machine sends back.
func TestAStockProgramReachesTheOtherMachine(t *testing.T) {
	program := testenv.Peer(t, "puppet")
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		const rules = "[[export]]\nservice = 'a/b/%s'\nhistory = 8\n[[import]]\nservice = 'a/b/%s'\n"
		_, far := twoMachines(t, daemon, fmt.Sprintf(rules, "there", "back"), fmt.Sprintf(rules, "back", "there"))
		in := far.receiver("a/b/there")
		out, err := rmwshm.NewPublisher[rmwshm.Bytes](far.rt, service("a/b/back"), rmwshm.History(8))
		check(t, err)
		puppet := testenv.Start(t, program, "stock")
		puppet.Expect("^= connected")
		obey := func(command string) string {
			puppet.Say("%s", command)
			return puppet.Expect("^= (.*)$")[1]
		}
		obey("subscriber in topic=a/b/back")
		obey("publisher out topic=a/b/there history=8")
		obey("send out count=4 size=500000 value=10")
		for range 4 {
			s, err := in.Take(patient(t))
			check(t, err)
			check(t, errors.Join(out.PublishBytes(s.Payload()), s.Release()))
		}
		if answer := obey("receive in count=4"); answer != "ok" {
			t.Errorf("the C++ program says %q", answer)
		}
	})
}

const (
	exportAll = "[[export]]\nservice = 'Map/Main/Grid'\nhistory = 2\n[[export]]\nservice = '*/*/*'\nqueue = 8\n"
	importAll = "[[import]]\nservice = '*/*/*'\n"
)

func TestEitherSideCanRestart(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		near, far := twoMachines(t, daemon, exportAll, importAll)
		grid, gridIn := near.sender("Map/Main/Grid", rmwshm.History(2)), far.receiver("Map/Main/Grid", rmwshm.History(2))
		grid.send(1, 2)
		gridIn.expect(1, 2)
		out, in := near.sender("a/b/c"), far.receiver("a/b/c")
		flows := func(first int) {
			t.Helper()
			connect(out, in)
			out.send(first, first+3)
			in.expect(first, first+3)
		}
		flows(1)

		near.bridge.Kill()
		near.startBridge()
		near.bridge.Expect("the bridge is ready")
		flows(11)
		grid.send(3, 3)
		gridIn.expect(3, 3) // the history came again, and was not repeated

		far.stopBridge()
		far.startBridge()
		flows(21)
		far.receiver("Map/Main/Grid", rmwshm.History(2)).expect(2, 3)
		gridIn.expect(2, 3) // a new importer cannot know who has them

		// Ours keeps its memory and its clients, and iox-roudi starts afresh.
		near.daemon.Kill()
		if daemon == testenv.Stock {
			_ = near.rt.Close() // its daemon cannot answer
			near.startDaemon()
		} else {
			daemon.Start(t, "-c", testenv.Path(t, "ddsbridge", "testdata", "roudi.toml"))
		}
		out, in = near.sender("new/b/c"), far.receiver("new/b/c")
		flows(31)
	})
}

func TestWhatACutLinkLosesIsCounted(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	near, far := twoMachines(t, testenv.Ours, exportAll, importAll)
	out, in := near.sender("a/b/c"), far.receiver("a/b/c")
	connect(out, in)
	out.send(1, 1)
	in.expect(1, 1)
	far.host.Lose(t, "net0", 100)
	for number := 2; number <= 41; number++ {
		out.send(number, number)
		time.Sleep(2 * time.Millisecond)
	}
	far.host.Lose(t, "net0", 0)
	arrived := 0
	for last := 1; last < 41; arrived++ {
		got, err := in.next(patient(t))
		if got <= last {
			t.Fatalf("got %d (%v) after %d", got, err, last)
		}
		last = got
	}
	far.bridge.Expect("samples dropped")
	dropped := near.stopBridge()["export a/b/c"].Dropped + far.stopBridge()["import a/b/c"].Dropped
	if arrived == 40 || arrived+int(dropped) < 40 {
		t.Errorf("of 40 samples, %d arrived through a queue of 8 and %d are counted as dropped", arrived, dropped)
	}
}

func writeConfig(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "bridge.toml")
	check(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}
