package inspect_test

import (
	"errors"
	"os"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

var camera = rmwshm.Service{Name: "robot", Instance: "front", Event: "image"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t testing.TB) *inspect.Inspector {
	in := must(inspect.Open(""))
	t.Cleanup(func() { _ = in.Close() })
	return in
}

func connect(t testing.TB, name string) *rmwshm.Runtime {
	rt := must(rmwshm.Connect(t.Context(), name))
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

func publish(t testing.TB, p *rmwshm.Publisher[rmwshm.Bytes], sizes ...int) {
	for _, size := range sizes {
		if err := must(p.LoanSize(size)).Publish(); err != nil {
			t.Fatal(err)
		}
	}
}

func expect[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func portOf(t testing.TB, s *inspect.Snapshot, kind inspect.Kind) *inspect.Port {
	t.Helper()
	for _, p := range s.Ports {
		if p.Kind == kind {
			return p
		}
	}
	t.Fatalf("no %s among %d ports", kind, len(s.Ports))
	return nil
}

func poolOf(t testing.TB, s *inspect.Snapshot, size uint32) *inspect.Pool {
	t.Helper()
	for _, p := range s.Pools {
		if p.Size == size {
			return p
		}
	}
	t.Fatalf("no pool of size %d", size)
	return nil
}

func TestSnapshotNamesWhoHoldsEachChunk(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		roudi := daemon.Start(t)
		publisher := must(rmwshm.NewPublisher[rmwshm.Bytes](connect(t, "camera"), camera, rmwshm.History(2)))
		subscriber := must(rmwshm.NewSubscriber[rmwshm.Bytes](connect(t, "viewer"), camera, rmwshm.QueueCapacity(4)))
		publish(t, publisher, 5000, 200, 300, 300, 300, 300, 300, 300, 400)
		must(subscriber.TryTake())
		must(publisher.LoanSize(500))

		s := must(open(t).Snapshot())
		expect(t, "stock", s.Daemon.Stock, daemon == testenv.Stock)
		expect(t, "daemon", s.Daemon.Pid, roudi.Pid())
		expect(t, "stopped", s.Daemon.Stopped, false)
		expect(t, "ports", len(s.Ports), 2)
		sender, receiver := portOf(t, s, inspect.Publisher), portOf(t, s, inspect.Subscriber)
		expect(t, "service", sender.Service, inspect.Service(camera))
		expect(t, "sent", sender.Sent, 9)
		expect(t, "samples", *sender.Samples, inspect.Samples{Latest: 400, Smallest: 300, Largest: 5000, LargestChunk: 16 << 10, Alignment: 8})
		expect(t, "link", len(sender.Links) == 1 && sender.Links[0] == receiver, true)
		expect(t, "lost", receiver.Lost, 5)
		expect(t, "options", receiver.Options, inspect.Options{QueueCapacity: 4})
		expect(t, "process", receiver.Process.Name, "viewer")
		expect(t, "pid", receiver.Process.Pid, os.Getpid())
		expect(t, "visible", receiver.Process.Visible, true)

		p := poolOf(t, s, 1024)
		expect(t, "used", p.Used, 5)
		expect(t, "held", p.Held, 5)
		expect(t, "least free", p.Count-p.LeastFree, 5)
		expect(t, "holders", len(p.Holders), 2)
		expect(t, "first", *p.Holders[0], inspect.Holder{Port: receiver, Chunks: 4, Alone: 2, Holdings: inspect.Holdings{Queued: 3, Taken: 1}})
		expect(t, "second", *p.Holders[1], inspect.Holder{Port: sender, Chunks: 3, Alone: 1, Holdings: inspect.Holdings{Loaned: 1, Latest: 1, History: 2}})
	})
}

func TestFollowsTheDaemonThroughItsLife(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		in := open(t)
		_, err := in.Snapshot()
		expect(t, "before", errors.Is(err, inspect.ErrNoDaemon), true)

		roudi := daemon.Start(t)
		expect(t, "first generation", must(in.Snapshot()).Daemon.Generation, 1)
		roudi.Kill()
		expect(t, "killed", must(in.Snapshot()).Daemon.Stopped, true)

		roudi = daemon.Start(t)
		s := must(in.Snapshot())
		expect(t, "restarted", s.Daemon.Stopped, false)
		expect(t, "new pid", s.Daemon.Pid, roudi.Pid())

		roudi.Signal(os.Interrupt)
		roudi.Wait()
		expect(t, "last look", must(in.Snapshot()).Daemon.Stopped, true)
		_, err = in.Snapshot()
		expect(t, "after", errors.Is(err, inspect.ErrNoDaemon), true)
	})
}

func TestRemembersTheLastSampleOfASenderThatLeft(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		daemon.Start(t)
		in := open(t)
		publisher := must(rmwshm.NewPublisher[rmwshm.Bytes](connect(t, "camera"), camera))
		must(in.Snapshot())
		publish(t, publisher, 70_000)
		expect(t, "close", publisher.Close(), nil)
		var departed []*inspect.Port
		testenv.Eventually(t, "the port to go", func() bool {
			departed = must(in.Snapshot()).Departed
			return len(departed) > 0
		})
		expect(t, "largest", departed[0].Samples.Largest, 70_000)
		expect(t, "later", len(must(in.Snapshot()).Departed), 0)
	})
}

func TestListsAProcessWithoutPorts(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		daemon.Start(t)
		in, rt := open(t), connect(t, "idle")
		testenv.Eventually(t, "the process", func() bool { return len(must(in.Snapshot()).Processes) == 1 })
		expect(t, "pid", must(in.Snapshot()).Processes[0].Pid, os.Getpid())
		expect(t, "close", rt.Close(), nil)
		testenv.Eventually(t, "its going", func() bool { return len(must(in.Snapshot()).Processes) == 0 })
	})
}

func TestCountsTheLossesOfAStockSubscriber(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		daemon.Start(t)
		expect(t, "setenv", os.Setenv("CYCLONEDDS_URI", "<SharedMemory><Enable>true</Enable></SharedMemory>"), nil) //nolint:usetesting // the test is parallel, and has the process to itself
		peer := testenv.Peer(t, "ddspeer")
		reader := testenv.Start(t, peer, "sub", "depth=3", "count=0")
		reader.Expect("ready")
		writer := testenv.Start(t, peer, "pub", "count=20", "size=100", "hold=1")
		writer.Expect("matched 1")
		reader.Pause()
		writer.Say("go")
		writer.Expect("sent 20")

		s := must(open(t).Snapshot())
		sender, receiver := portOf(t, s, inspect.Publisher), portOf(t, s, inspect.Subscriber)
		expect(t, "lost", receiver.Lost, 17)
		expect(t, "holdings", receiver.Holdings, inspect.Holdings{Queued: 3})
		expect(t, "reader", receiver.Process.Pid, reader.Pid())
		expect(t, "watched", receiver.Watcher != 0, true)
		expect(t, "size", sender.Samples.Latest, 108)
		expect(t, "encoding", sender.Samples.Encoding, inspect.Serialized)
	})
}
