package rmwshm_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

const scarce = 4 // chunks in the pool of 4096 bytes

var (
	segments = []roudi.Segment{{Pools: []roudi.Pool{{Size: 128, Count: 2000}, {Size: 1024, Count: 20}, {Size: 4096, Count: scarce}}}}
	topic    = rmwshm.Service{Name: "test", Instance: "a", Event: "b"}
	check    = ipctest.Check
)

func TestMain(m *testing.M) {
	testenv.Main(m, func(run func()) {
		daemon, err := roudi.Start(roudi.Config{Segments: segments})
		if err != nil {
			log.Fatal(err)
		}
		defer daemon.Close()
		run()
	})
}

// A world is an isolated test with a daemon and a runtime. Ours is embedded, where the race detector sees it.
type world struct {
	*testing.T
	rt       *rmwshm.Runtime
	ctx      context.Context
	runtimes []*rmwshm.Runtime
}

// eachDaemon runs test under both daemons, and fails it if anything is left behind.
func eachDaemon(t *testing.T, test func(w *world)) {
	t.Helper()
	t.Parallel()
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) { under(t, daemon, test) })
}

// ourDaemon is eachDaemon for behaviour in which the daemon has no part.
func ourDaemon(t *testing.T, test func(w *world)) {
	t.Helper()
	if alone(t) {
		under(t, testenv.Ours, test)
	}
}

func alone(t *testing.T) bool {
	t.Helper()
	t.Parallel()
	return testenv.Isolate(t)
}

func under(t *testing.T, daemon testenv.Daemon, test func(w *world)) {
	t.Helper()
	defer watchForLeaks(t)()
	defer start(t, daemon)()
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	defer cancel()
	w := &world{T: t, ctx: ctx}
	w.rt = w.connect()
	test(w)
	for _, rt := range w.runtimes {
		if err := rt.Close(); !errors.Is(err, rmwshm.ErrClosed) {
			check(t, err)
		}
	}
	ipctest.AwaitEmptyPools(t)
}

func start(t *testing.T, daemon testenv.Daemon) (stop func()) {
	t.Helper()
	if daemon == testenv.Ours {
		embedded := must(roudi.Start(roudi.Config{Segments: segments}))
		return func() { check(t, embedded.Close()) }
	}
	process := daemon.Start(t, ipctest.Config(t, segments...)...)
	return func() {
		if !t.Failed() { // iox-roudi would end this process, which is still its client
			process.Signal(os.Interrupt)
			process.Wait()
		}
	}
}

// watchForLeaks returns a check that the goroutines, descriptors, mappings and files are as they are now.
func watchForLeaks(t *testing.T) (verify func()) {
	t.Helper()
	time.Sleep(time.Microsecond) // has the runtime open its poller's descriptors
	goroutines, before := goleak.IgnoreCurrent(), resources(t)
	return func() {
		t.Helper()
		if t.Failed() {
			return
		}
		goleak.VerifyNone(t, goroutines)
		if after := resources(t); !slices.Equal(after, before) {
			t.Errorf("the descriptors, mappings and files are now\n%q, and were\n%q", after, before)
		}
	}
}

func resources(t *testing.T) []string {
	t.Helper()
	found := ipctest.Files(t)
	for _, descriptor := range must(os.ReadDir("/proc/self/fd")) {
		if target, err := os.Readlink("/proc/self/fd/" + descriptor.Name()); err == nil {
			found = append(found, target)
		}
	}
	for line := range strings.Lines(string(must(os.ReadFile("/proc/self/maps")))) {
		if strings.Contains(line, "/dev/shm") {
			found = append(found, line)
		}
	}
	return found
}

func (w *world) connect() *rmwshm.Runtime {
	rt := must(rmwshm.Connect(w.ctx, fmt.Sprint("runtime", len(w.runtimes))))
	w.runtimes = append(w.runtimes, rt)
	return rt
}

func (w *world) publisher(options ...rmwshm.Option) *rmwshm.Publisher[int64] {
	return must(rmwshm.NewPublisher[int64](w.rt, topic, options...))
}

func (w *world) subscriber(options ...rmwshm.Option) *rmwshm.Subscriber[int64] {
	return must(rmwshm.NewSubscriber[int64](w.rt, topic, options...))
}

func (w *world) client() *rmwshm.Client[int64, int64] {
	return must(rmwshm.NewClient[int64, int64](w.rt, topic))
}

func (w *world) server() *rmwshm.Server[int64, int64] {
	return must(rmwshm.NewServer[int64, int64](w.rt, topic))
}

func (w *world) publish(p *rmwshm.Publisher[int64], values ...int64) {
	w.Helper()
	for _, value := range values {
		check(w, p.Publish(&value))
	}
}

// queued requires exactly these values in the queue, and takes them.
func (w *world) queued(s *rmwshm.Subscriber[int64], want ...int64) {
	w.Helper()
	var got []int64
	sample, err := s.TryTake()
	for ; err == nil; sample, err = s.TryTake() {
		got = append(got, *sample.Value())
		check(w, sample.Release())
	}
	fails(w, err, rmwshm.ErrNoSample)
	equal(w, got, want)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

// fails requires an error that is sentinel, unless that is nil, and whose message has each of the phrases.
func fails(t testing.TB, err, sentinel error, phrases ...string) {
	t.Helper()
	if err == nil || sentinel != nil && !errors.Is(err, sentinel) {
		t.Fatalf("got the error %v, want %v", err, sentinel)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("the error %q does not say %q", err, phrase)
		}
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// inBackground starts a call that may wait.
func inBackground(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	return result
}

func outcome(t testing.TB, result <-chan error) error {
	t.Helper()
	select {
	case err := <-result:
		return err
	case <-time.After(testenv.Patience):
		t.Fatal("a call has not returned")
		return nil
	}
}

// stillWaiting gives a call time to fall asleep, and requires that it has not returned.
func stillWaiting(t testing.TB, result <-chan error) {
	t.Helper()
	select {
	case err := <-result:
		t.Fatalf("a call that should wait returned %v", err)
	case <-time.After(20 * time.Millisecond):
	}
}
