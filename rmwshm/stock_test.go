package rmwshm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/inspect"
	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

func TestFindingTheStockDaemonsPatchVersion(t *testing.T) {
	if !alone(t) {
		return
	}
	prefix := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(prefix, "include/iceoryx/v2.0.99"), 0o755))
	check(t, os.Setenv("AMENT_PREFIX_PATH", prefix)) //nolint:usetesting // the process is this test's alone
	daemon := testenv.Stock.Start(t, ipctest.Config(t, segments...)...)
	w := &world{T: t, ctx: t.Context()}
	w.rt = w.connect()
	daemon.Expect(`Version mismatch from 'runtime0'.*App: 1:21:02:99`)

	subscriber := must(rmwshm.NewSubscriber[int64](w.connect(), topic))
	w.publish(w.publisher(), 1)
	w.queued(subscriber, 1)
	for _, rt := range w.runtimes {
		check(t, rt.Close())
	}
	daemon.Signal(os.Interrupt)
	daemon.Wait()
	if strings.Contains(daemon.Output(), "mismatch from 'runtime1'") {
		t.Error("the second runtime had to search again")
	}
}

func TestOtherLimitsAreRefusedBeforeAnyWrite(t *testing.T) {
	if !alone(t) {
		return
	}
	under(t, testenv.Stock, func(w *world) {
		readOnly := must(shm.Open(shm.Domain("").Management(), false))
		defer readOnly.Close()
		for i := range len(new(limits.Build).Options()) {
			build := limits.Default()
			*build.Options()[i].Value *= 2
			fails(w, errorOf(rmwshm.Connect(w.ctx, "other", rmwshm.WithLimits(build))), rmwshm.ErrOtherLimits, "IOX_MAX_")
			// The check that Connect makes would fault here if it wrote.
			_, _, err := catalog.Identify(readOnly.Region, build)
			fails(w, err, rmwshm.ErrOtherLimits)
		}
		inspector := must(inspect.Open(""))
		defer inspector.Close()
		equal(w, len(must(inspector.Snapshot()).Ports), 0)

		check(w, os.Setenv("IOX_MAX_PUBLISHER_HISTORY", "many")) //nolint:usetesting // the process is this test's alone
		defer os.Unsetenv("IOX_MAX_PUBLISHER_HISTORY")
		fails(w, errorOf(rmwshm.Connect(w.ctx, "other")), nil, "IOX_MAX_PUBLISHER_HISTORY", "whole number")
	})
}

func TestRunningOutOfStockPublishers(t *testing.T) {
	if !alone(t) {
		return
	}
	under(t, testenv.Stock, func(w *world) {
		for range limits.StockPublishers - limits.StockInternalPublishers {
			w.publisher()
		}
		fails(w, errorOf(rmwshm.NewPublisher[int64](w.rt, topic)), rmwshm.ErrRefused, "create a publisher", "test/a/b", "no room")
	})
}

// The interoperation suite has the eviction of a paused process. Here a namesake causes it.
func TestAnEvictedRuntimeEnds(t *testing.T) {
	if !alone(t) {
		return
	}
	under(t, testenv.Stock, func(w *world) {
		publisher, subscriber := w.publisher(), w.subscriber()
		loan := must(publisher.Loan())
		taking := inBackground(func() error { return errorOf(subscriber.Take(w.ctx)) })
		stillWaiting(w, taking)
		check(w, w.rt.Err())

		check(w, os.Remove("/tmp/"+w.rt.Name()))
		check(w, os.Remove("/tmp/"+w.rt.Name()+".lock"))
		check(w, must(rmwshm.Connect(w.ctx, w.rt.Name())).Close())
		for _, err := range []error{loan.Publish(), errorOf(publisher.Loan()), outcome(w, taking)} {
			fails(w, err, rmwshm.ErrEvicted, "connect again")
		}
		<-w.rt.Done()
		fails(w, w.rt.Err(), rmwshm.ErrEvicted)
		check(w, publisher.Close())
	})
}
