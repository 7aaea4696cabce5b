package survival

import (
	"bytes"
	"errors"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/internal/layout"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

// sharedState lists the memory that a client's operation can change.
func sharedState(c *catalog.Catalog, space *pool.Space) [][]byte {
	region, segment := space.Management.Region, space.Segments[0]
	var parts [][]byte
	for _, kind := range []port.Kind{port.Publisher, port.Subscriber, port.ConditionVariable} {
		for _, row := range c.InUse(kind) {
			if c.Entry(kind, row).Owner != catalog.NoOwner {
				parts = append(parts, region.Part(c.Tables[kind].Body(row), kind.Size(c.Layout)))
			}
		}
	}
	// The free lists lie in front of the records, of which the first few are used.
	lists := layout.LinksSize(uint64(segment.Records.Count)) + layout.LinksSize(uint64(segment.Pools[0].Count)) + 2*catalog.Line
	return append(parts,
		region.Part(segment.Pools[0].At, layout.PoolSize), region.Part(segment.Records.At, layout.PoolSize),
		region[segment.Records.Offset(0)-lists:segment.Records.Offset(segment.Pools[0].Count)])
}

// killAfter single-steps the streamer's traced operation and kills it after so many changes to shared
// memory. It reports whether the operation ended first.
func killAfter(t *testing.T, s *streamer, changes int, state [][]byte) (finished bool) {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	stop := func() unix.Signal {
		var status unix.WaitStatus
		_, err := unix.Wait4(s.thread, &status, unix.WALL, nil)
		for errors.Is(err, unix.EINTR) {
			_, err = unix.Wait4(s.thread, &status, unix.WALL, nil)
		}
		ipctest.Check(t, err)
		return status.StopSignal()
	}
	defer shareCPU(t, s.thread)()
	ipctest.Check(t, unix.PtraceSeize(s.thread))
	s.Say("trace")
	for stop() != unix.SIGUSR1 {
		ipctest.Check(t, unix.PtraceCont(s.thread, 0))
	}
	before := make([][]byte, len(state))
	for i := range state {
		before[i] = bytes.Clone(state[i])
	}
	for changes > 0 && !finished {
		ipctest.Check(t, unix.PtraceSingleStep(s.thread))
		finished = stop() == unix.SIGUSR2
		changed := false
		for i := range state {
			if !bytes.Equal(before[i], state[i]) {
				changed = true
				copy(before[i], state[i])
			}
		}
		if changed {
			changes--
		}
	}
	s.Signal(unix.SIGKILL)
	stop()
	s.Kill()
	return finished
}

// shareCPU puts this thread and another on one CPU, where a step takes a tenth of the time.
func shareCPU(t *testing.T, thread int) (undo func()) {
	var allowed, one unix.CPUSet
	ipctest.Check(t, unix.SchedGetaffinity(0, &allowed))
	for cpu := 0; one.Count() == 0; cpu++ {
		if allowed.IsSet(cpu) {
			one.Set(cpu)
		}
	}
	ipctest.Check(t, errors.Join(unix.SchedSetaffinity(0, &one), unix.SchedSetaffinity(thread, &one)))
	return func() { ipctest.Check(t, unix.SchedSetaffinity(0, &allowed)) }
}

// A scene is what lives on while victims die: a stock publisher, which would spin on a lost slot or sleep on
// a dead mutex, and a subscriber that is being waited for.
type scene struct {
	t          *testing.T
	publisher  *streamer
	subscriber *rmwshm.Subscriber[message]
	capacity   int
	catalog    *catalog.Catalog
	space      *pool.Space
}

func newScene(t *testing.T, capacity int) *scene {
	testenv.Ours.Start(t, append(onePool(t, uint32(capacity)+16), "-l", "debug")...)
	s := &scene{t: t, capacity: capacity, publisher: stockLanguage(t).start(t, "pub", 0)}
	rt := connect(t, "survivor")
	var err error
	s.subscriber, err = rmwshm.NewSubscriber[message](rt, stream, rmwshm.QueueCapacity(capacity))
	ipctest.Check(t, err)
	waitSet, err := rmwshm.NewWaitSet(rt)
	ipctest.Check(t, err)
	ipctest.Check(t, waitSet.AttachState(s.subscriber))
	s.catalog, s.space = look(t, false)
	return s
}

// recovers checks that the queue comes back to its exact capacity, and the pool to its exact size.
func (s *scene) recovers() {
	testenv.Eventually(s.t, "the queue to hold its capacity", func() bool {
		last := uint32(s.publisher.do("send %d", s.capacity+2) - 1)
		var values []uint64
		for sample, err := s.subscriber.TryTake(); err == nil; sample, err = s.subscriber.TryTake() {
			values = append(values, sample.Value().value)
			ipctest.Check(s.t, sample.Release())
		}
		for i, value := range values {
			if uint32(value) != last-uint32(len(values)-1-i) {
				s.t.Fatalf("the newest %d samples up to %d came as %x", len(values), last, values)
			}
		}
		return len(values) == s.capacity
	})
	awaitOut(s.t, s.space, 1) // the publisher's latest
}

func TestDeathAtEveryStep(t *testing.T) {
	t.Parallel()
	publishing := func(s *scene, l language) *streamer {
		victim := l.start(s.t, "pub", 2)
		victim.do("send %d", s.capacity+2) // so that the next shifts the history, evicts and frees
		return victim
	}
	taking := func(s *scene, l language) *streamer {
		victim := l.start(s.t, "sub", 1)
		s.publisher.do("send 1")
		victim.do("keep")
		s.publisher.do("send 1")
		ipctest.Check(s.t, s.subscriber.DropQueued()) // so that the victim frees the kept one
		return victim
	}
	for name, c := range map[string]struct {
		prepare  func(*scene, language) *streamer
		capacity int
	}{
		"publish to a queue of 1":   {publishing, 1},
		"publish to a queue of 256": {publishing, 256}, // which has no spare slot
		"take and release":          {taking, 1},
	} {
		for languageName, build := range languages {
			t.Run(name+" in "+languageName, func(t *testing.T) {
				if !isolated(t) {
					return
				}
				s, l := newScene(t, c.capacity), build(t)
				step := 0
				defer func() { t.Log("steps:", step) }()
				for finished := false; !finished; {
					step++
					victim := c.prepare(s, l)
					finished = killAfter(t, victim, step, sharedState(s.catalog, s.space))
					s.recovers()
				}
				if step < 15 {
					t.Errorf("the operation changed shared memory only %d times, so the trace missed it", step)
				}
				loanAll(t, c.capacity+16-1)
			})
		}
	}
}
