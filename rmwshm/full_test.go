package rmwshm_test

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

func TestPoolsThatDoNotFit(t *testing.T) {
	if !alone(t) {
		return
	}
	testenv.LimitShm(t, "64m")
	defer watchForLeaks(t)()
	fails(t, errorOf(roudi.Start(roudi.Config{})), roudi.ErrNoSpace, "64 MiB is free", "--shm-size=")
}

func TestAFullShmStopsOnlyWhatIsNew(t *testing.T) {
	if !alone(t) {
		return
	}
	testenv.LimitShm(t, "16m")
	under(t, testenv.Ours, func(w *world) {
		publisher := must(rmwshm.NewPublisher[[4096]byte](w.rt, topic))
		subscriber := must(rmwshm.NewSubscriber[[4096]byte](w.rt, topic))
		fails(w, os.WriteFile("/dev/shm/hog", make([]byte, 16<<20), 0o600), unix.ENOSPC)

		// These chunks have never been touched.
		for range scarce {
			check(w, publisher.Publish(&[4096]byte{4095: 1}))
		}
		for range scarce {
			equal(w, must(subscriber.Take(w.ctx)).Value()[4095], 1)
		}
		_, _ = rmwshm.NewSubscriber[int64](w.rt, topic) // the daemon may have one row ready
		fails(w, errorOf(rmwshm.NewSubscriber[int64](w.rt, topic)), rmwshm.ErrRefused, "/dev/shm is full", "enlarge")
		var err error
		for i := 0; err == nil; i++ { // several processes share a page
			var rt *rmwshm.Runtime
			if rt, err = rmwshm.Connect(w.ctx, fmt.Sprint("late", i)); err == nil {
				w.runtimes = append(w.runtimes, rt)
			}
		}
		fails(w, err, rmwshm.ErrRefused, "/dev/shm is full")

		check(w, os.Remove("/dev/shm/hog"))
		must(rmwshm.NewSubscriber[int64](w.connect(), topic))
	})
}
