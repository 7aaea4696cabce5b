package rmwshm_test

import (
	"context"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/limits"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

func TestConnectingWithoutADaemon(t *testing.T) {
	if !alone(t) {
		return
	}
	verify := watchForLeaks(t)
	fails(t, errorOf(rmwshm.Connect(t.Context(), "lonely")), rmwshm.ErrNoDaemon, "/tmp/roudi", "shmctl roudi", "shmctl up")
	verify()

	testenv.Stock.Start(t, ipctest.Config(t, segments...)...).Kill()
	defer watchForLeaks(t)()
	fails(t, errorOf(rmwshm.Connect(t.Context(), "lonely")), rmwshm.ErrNoDaemon)
}

func TestRuntimeNames(t *testing.T) {
	eachDaemon(t, func(w *world) {
		connect := func(name string) error { return andThen((*rmwshm.Runtime).Close)(rmwshm.Connect(w.ctx, name)) }
		check(w, connect(".Az09_-:"))
		for name, phrase := range map[string]string{
			"": "letters, digits", "..": "letters, digits", "a/b": "letters, digits", "my node": "letters, digits", "é": "letters, digits",
			"a@b": "letters, digits", "end.": "not end in a dot", "a,b": "','", "roudi": "the daemon's", strings.Repeat("x", 101): "shorten it to 100",
		} {
			fails(w, connect(name), rmwshm.ErrName, phrase)
		}
		fails(w, errorOf(rmwshm.Connect(w.ctx, "a", rmwshm.InDomain("../b"))), rmwshm.ErrName, "domain")

		fails(w, connect(w.rt.Name()), rmwshm.ErrNameInUse, w.rt.Name(), "choose another name")
		w.publisher() // the first is unharmed
		check(w, w.rt.Close())
		check(w, connect(w.rt.Name()))
	})
}

func TestANameNeverCostsAnotherProgramItsFile(t *testing.T) {
	ourDaemon(t, func(w *world) {
		check(w, os.WriteFile("/tmp/notes", []byte("mine"), 0o600))
		defer os.Remove("/tmp/notes")
		fails(w, errorOf(rmwshm.Connect(w.ctx, "notes")), nil, "/tmp/notes", "in the way", "another name")
		equal(w, string(must(os.ReadFile("/tmp/notes"))), "mine")

		defer must(net.Listen("unix", "/tmp/database")).Close()
		fails(w, errorOf(rmwshm.Connect(w.ctx, "database")), rmwshm.ErrNameInUse, "/tmp/database")
		check(w, must(net.Dial("unix", "/tmp/database")).Close())

		// As a cleaner of /tmp would.
		check(w, os.Remove("/tmp/"+w.rt.Name()+".lock"))
		fails(w, errorOf(rmwshm.Connect(w.ctx, w.rt.Name())), rmwshm.ErrNameInUse)
		w.publisher()
	})
}

func TestASecondDaemonIsRefused(t *testing.T) {
	eachDaemon(t, func(w *world) {
		files := ipctest.Files(w)
		fails(w, errorOf(roudi.Start(roudi.Config{Segments: segments})), roudi.ErrRunning, "stop it", "domain")
		stock := testenv.Start(w, testenv.Iceoryx(w, "iox-roudi"), ipctest.Config(w, segments...)...)
		stock.Expect("ROUDI_STILL_RUNNING|Could not acquire lock")
		stock.Wait()
		equal(w, ipctest.Files(w), files)

		subscriber := must(rmwshm.NewSubscriber[int64](w.connect(), topic))
		w.publish(w.publisher(), 1)
		w.queued(subscriber, 1)
	})
}

func TestNamedDomainsStayApart(t *testing.T) {
	eachDaemon(t, func(w *world) {
		machines, subscribers := ipctest.Files(w), []*rmwshm.Subscriber[int64]{w.subscriber()}
		publishers := []*rmwshm.Publisher[int64]{w.publisher()}
		var closers []func() error
		for _, domain := range []string{"left", "right"} {
			fails(w, errorOf(rmwshm.Connect(w.ctx, "early", rmwshm.InDomain(domain))), rmwshm.ErrNoDaemon, domain)
			daemon := must(roudi.Start(roudi.Config{Segments: segments, Domain: domain}))
			check(w, os.Setenv("SHMCTL_DOMAIN", domain)) //nolint:usetesting // the process is this test's alone
			rt := must(rmwshm.Connect(w.ctx, w.rt.Name()))
			check(w, os.Unsetenv("SHMCTL_DOMAIN"))
			publishers = append(publishers, must(rmwshm.NewPublisher[int64](rt, topic)))
			subscribers = append(subscribers, must(rmwshm.NewSubscriber[int64](rt, topic)))
			closers = append(closers, rt.Close, daemon.Close)
		}
		for i, publisher := range publishers {
			w.publish(publisher, int64(i))
		}
		for i, subscriber := range subscribers {
			w.queued(subscriber, int64(i))
		}
		for _, closeOne := range closers {
			check(w, closeOne())
		}
		equal(w, ipctest.Files(w), machines)
	})
}

func TestSamplesFlowAfterTheDaemonHasGone(t *testing.T) {
	if !alone(t) {
		return
	}
	defer watchForLeaks(t)()
	stop := start(t, testenv.Ours)
	w := &world{T: t, ctx: t.Context()}
	w.rt = w.connect()
	publisher, subscriber := w.publisher(), w.subscriber()
	stop()

	taking := inBackground(func() error { return errorOf(subscriber.Take(w.ctx)) })
	stillWaiting(t, taking)
	w.publish(publisher, 1)
	check(t, outcome(t, taking))

	defer start(t, testenv.Ours)()
	fails(t, errorOf(rmwshm.NewPublisher[int64](w.rt, topic)), rmwshm.ErrNoDaemon, "connect again")
	check(t, w.rt.Close())
}

func TestConnectingToADaemonThatDoesNotAnswer(t *testing.T) {
	if !alone(t) {
		return
	}
	address := must(roudi.Claim("")) // a socket that nobody serves
	defer address.Close()
	defer watchForLeaks(t)()
	ctx, cancel := context.WithCancel(t.Context())
	connecting := inBackground(func() error { return errorOf(rmwshm.Connect(ctx, "eager")) })
	stillWaiting(t, connecting)
	cancel()
	fails(t, outcome(t, connecting), context.Canceled)
	fails(t, errorOf(rmwshm.Connect(t.Context(), "patient")), rmwshm.ErrNoAnswer, "stopped", "/tmp/patient")
}

func TestOurDaemonStatesItsLimits(t *testing.T) {
	if !alone(t) {
		return
	}
	build := limits.Default()
	build.History, build.QueueCapacity = 40, 1000
	defer must(roudi.Start(roudi.Config{Segments: segments, Limits: build})).Close()
	w := &world{T: t, ctx: t.Context()}
	w.rt = w.connect()
	defer w.rt.Close()
	equal(t, w.rt.Limits(), build)

	publisher, early := w.publisher(rmwshm.History(40)), w.subscriber()
	w.publish(publisher, make([]int64, 1001)...)
	equal(t, early.Queued(), 1000)
	equal(t, w.subscriber(rmwshm.History(100)).Queued(), 40)
}

func TestTheLibraryNeedsNeitherCgoNorACommandLine(t *testing.T) {
	t.Parallel()
	goTool := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, output)
		}
		return string(output)
	}
	goTool("build", "./...")
	modules := strings.Fields(goTool("list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "."))
	slices.Sort(modules)
	equal(t, slices.Compact(modules), []string{"github.com/shmctl/shmctl", "golang.org/x/sys"})
}
