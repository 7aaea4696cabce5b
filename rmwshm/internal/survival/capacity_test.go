package survival

import (
	"errors"
	"fmt"
	"syscall"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

func TestThousandsOfPortsAndProcesses(t *testing.T) {
	if !isolated(t) {
		return
	}
	daemon := testenv.Ours.Start(t, onePool(t, 64)...)
	hog := connect(t, "hog")
	for i := range limits.Processes - 1 {
		connect(t, fmt.Sprint("process", i))
	}
	var publisher *rmwshm.Publisher[uint64]
	var subscriber *rmwshm.Subscriber[uint64]
	for i := range limits.Publishers {
		service := rmwshm.Service{Name: fmt.Sprint("topic", i)}
		var publisherErr, subscriberErr error
		publisher, publisherErr = rmwshm.NewPublisher[uint64](hog, service)
		subscriber, subscriberErr = rmwshm.NewSubscriber[uint64](hog, service)
		ipctest.Check(t, errors.Join(publisherErr, subscriberErr))
	}
	if _, err := rmwshm.NewPublisher[uint64](hog, stream); !errors.Is(err, rmwshm.ErrRefused) {
		t.Fatalf("one publisher too many gave %v", err)
	}
	daemon.Expect(`refused a publisher.*most_held_by=hog`)

	ipctest.Check(t, publisher.Publish(new(uint64(7))))
	if sample, err := subscriber.TryTake(); err != nil || *sample.Value() != 7 {
		t.Fatalf("the last pair is not connected: %v", err)
	}
	ipctest.Check(t, publisher.Close())
	_, err := rmwshm.NewPublisher[uint64](hog, stream)
	ipctest.Check(t, err)
}

func usedShm(t *testing.T, path string) uint64 {
	t.Helper()
	var status syscall.Stat_t
	ipctest.Check(t, syscall.Stat(path, &status))
	return uint64(status.Blocks) * 512
}

func TestFootprint(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		testenv.LimitShm(t, "256m") // with little to spare, the pools are committed before the daemon is ready
		before, err := shm.Free()
		ipctest.Check(t, err)
		daemon.Start(t)
		after, err := shm.Free()
		ipctest.Check(t, err)
		stated, used := roudi.StockFootprint(roudi.DefaultSegments()), before-after
		if daemon == testenv.Ours {
			stated = roudi.Footprint(roudi.DefaultSegments())
			if management := usedShm(t, "/dev/shm/iceoryx_mgmt"); management > 4<<20 {
				t.Errorf("the idle management segment takes %d bytes", management)
			}
		}
		if slack := uint64(2 * 4096); used > stated+slack || stated > used+8*slack {
			t.Errorf("the daemon takes %d bytes, and we state %d", used, stated)
		}
	})
}

func TestDockersSharedMemory(t *testing.T) {
	if !isolated(t) {
		return
	}
	testenv.LimitShm(t, "64m")
	const mib = 1 << 20
	pools := func(count uint32) []string {
		return ipctest.Config(t, roudi.Segment{Pools: []roudi.Pool{{Size: mib, Count: count}}})
	}
	refused := testenv.Start(t, testenv.Shmctl(t), append([]string{"roudi"}, pools(64)...)...)
	refused.Expect(`do not fit in /dev/shm: they need 6\d MiB .*--shm-size=\d+m`)
	if status, left := refused.Wait(), ipctest.Files(t); status != 1 || len(left) > 0 {
		t.Fatalf("status %d, and left %v", status, left)
	}

	testenv.Ours.Start(t, pools(48)...)
	rt := connect(t, "filler")
	var publishers []*rmwshm.Publisher[[mib]byte]
	for range 48 / limits.LoansPerPublisher {
		publisher, err := rmwshm.NewPublisher[[mib]byte](rt, stream)
		ipctest.Check(t, err)
		publishers = append(publishers, publisher)
	}
	// Something else takes all that is left. The pools must not notice.
	other, err := shm.Create("/dev/shm/other", 64*mib)
	ipctest.Check(t, err)
	for at := uint64(0); other.Commit(at, 4096) == nil; {
		at += 4096
	}
	for i := range 48 {
		loan, err := publishers[i/limits.LoansPerPublisher].Loan()
		ipctest.Check(t, err)
		clear(loan.Payload())
	}
	if _, err := rmwshm.NewSubscriber[uint64](rt, stream); !errors.Is(err, rmwshm.ErrRefused) {
		t.Errorf("a port in a full /dev/shm gave %v", err)
	}
}

func TestNoPublisherExistsBeforeThePoolsHaveMemory(t *testing.T) {
	if !isolated(t) {
		return
	}
	const size, count = 16 << 20, 16
	daemon, err := roudi.Start(roudi.Config{Segments: []roudi.Segment{{Pools: []roudi.Pool{{Size: size, Count: count}}}}})
	ipctest.Check(t, err)
	defer daemon.Close()
	_, space := look(t, false)
	_, err = rmwshm.NewPublisher[message](connect(t, "first"), stream)
	ipctest.Check(t, err)
	if used := usedShm(t, space.Segments[0].File.Path); used < size*count {
		t.Errorf("the pool has %d bytes of memory", used)
	}
}
