package inspect_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/inspect"
)

const management = "/dev/shm/iceoryx_mgmt"

// remains returns the segments of a small system whose daemon was killed, which nothing writes any more.
func remains(t *testing.T, daemon testenv.Daemon) []string {
	pools := filepath.Join(t.TempDir(), "roudi.toml")
	expect(t, "write", os.WriteFile(pools, []byte("[general]\nversion = 1\n[[segment]]\n[[segment.mempool]]\nsize = 1024\ncount = 32\n"), 0o644), nil)
	roudi := daemon.Start(t, "-c", pools)
	rt := must(rmwshm.Connect(t.Context(), "camera"))
	publisher := must(rmwshm.NewPublisher[rmwshm.Bytes](rt, camera, rmwshm.History(4)))
	subscriber := must(rmwshm.NewSubscriber[rmwshm.Bytes](rt, camera))
	publish(t, publisher, 10, 20, 30, 40, 50)
	must(subscriber.TryTake())
	roudi.Kill()
	return must(filepath.Glob("/dev/shm/*"))
}

func TestLeavesNoTrace(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		files := remains(t, daemon)
		state := func() (s string) {
			for _, path := range files {
				s += fmt.Sprintln(path, must(os.Stat(path)).Sys().(*syscall.Stat_t).Blocks, sha256.Sum256(must(os.ReadFile(path))))
			}
			return s
		}
		writable := func() int {
			return strings.Count(string(must(os.ReadFile("/proc/self/maps"))), " rw-s ")
		}
		before, mappings := state(), writable()
		expect(t, "ports", len(must(open(t).Snapshot()).Ports), 2)
		expect(t, "blocks and contents", state(), before)
		expect(t, "writable mappings", writable(), mappings)
	})
}

func TestSegmentsCutShort(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		for _, path := range remains(t, daemon) {
			in, whole := open(t), must(os.ReadFile(path))
			for _, size := range []int64{0, 8} {
				must(in.Snapshot())
				expect(t, "truncate", os.Truncate(path, size), nil)
				_, err := in.Snapshot()
				if size == 0 {
					expect(t, fmt.Sprint(path, ": ", err), errors.Is(err, inspect.ErrChanged), true)
				}
				_, err = open(t).Snapshot()
				expect(t, path+" opened short", err != nil, true)
				expect(t, "restore", os.WriteFile(path, whole, 0), nil)
			}
		}
	})
}

func TestSurvivesScribbling(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		remains(t, daemon)
		file := must(os.OpenFile(management, os.O_RDWR, 0))
		contents := must(os.ReadFile(management))
		// The words that are neither zero nor null, near the daemon's lists and our ports, mean the most.
		var words []int64
		for at := 0; at+8 <= len(contents); at += 8 {
			if word := string(contents[at : at+8]); word != "\x00\x00\x00\x00\x00\x00\x00\x00" && word != "\xff\xff\xff\xff\xff\xff\xff\xff" {
				words = append(words, int64(at))
			}
		}
		random, kept, reports := rand.New(rand.NewPCG(1, 2)), open(t), 0
		for range 300 {
			var spoilt []int64
			for range 1 + random.IntN(40) {
				at := words[random.IntN(len(words))] + int64(random.IntN(8))
				must(file.WriteAt([]byte{byte(random.Uint32())}, at))
				spoilt = append(spoilt, at)
			}
			fresh := must(inspect.Open(""))
			for _, in := range []*inspect.Inspector{kept, fresh} {
				if s, err := in.Snapshot(); err == nil {
					checkConsistent(t, s)
					reports++
				}
			}
			expect(t, "close", fresh.Close(), nil)
			for _, at := range spoilt {
				must(file.WriteAt(contents[at:at+1], at))
			}
		}
		expect(t, "most damage still gives a report", reports > 300, true)
	})
}

func checkConsistent(t *testing.T, s *inspect.Snapshot) {
	t.Helper()
	listed := map[*inspect.Port]bool{}
	for _, process := range s.Processes {
		for _, p := range process.Ports {
			listed[p] = p.Process == process
		}
	}
	for _, p := range s.Ports {
		expect(t, "the port is its process's", listed[p], true)
	}
	for _, p := range s.Pools {
		expect(t, "counts within the pool", p.Used <= p.Count && p.Held <= p.Count && p.LeastFree <= p.Count, true)
		for _, h := range p.Holders {
			expect(t, "a holder is listed", listed[h.Port], true)
			expect(t, "a holder's counts", 0 <= h.Alone && h.Alone <= h.Chunks && h.Chunks <= int(p.Held), true)
		}
	}
}

func TestReadsWhilePortsComeAndGo(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		daemon.Start(t)
		rt, in := connect(t, "busy"), open(t)
		steady := must(rmwshm.NewSubscriber[rmwshm.Bytes](rt, camera, rmwshm.QueueCapacity(2)))
		var churn sync.WaitGroup
		done := make(chan struct{})
		churn.Go(func() {
			defer close(done)
			for range 60 {
				publisher := must(rmwshm.NewPublisher[rmwshm.Bytes](rt, camera))
				for i := range 3000 {
					publish(t, publisher, 64)
					if sample, err := steady.TryTake(); err == nil {
						_ = sample.Release()
						publish(t, publisher, make([]int, i%3)...)
					}
				}
				_ = publisher.Close()
			}
		})
		for finished := false; !finished && !t.Failed(); {
			select {
			case <-done:
				finished = true
			default:
			}
			s := must(in.Snapshot())
			checkConsistent(t, s)
			seen := portOf(t, s, inspect.Subscriber).Lost
			if finished {
				expect(t, "lost in the end", seen, steady.Lost())
			}
		}
		churn.Wait()
	})
}

func TestWithoutPermission(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		files := remains(t, daemon)
		// Capabilities belong to a thread, and this one ends with the test.
		runtime.LockOSThread()
		var none [2]unix.CapUserData
		expect(t, "drop capabilities", unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]), nil)
		for _, path := range files {
			if path != management {
				expect(t, "chmod", os.Chmod(path, 0), nil)
			}
		}
		s := must(open(t).Snapshot())
		expect(t, "unreadable", s.Pools[0].Unreadable, true)
		expect(t, "holders are still known", len(s.Pools[0].Holders), 2)
		expect(t, "sizes are not", portOf(t, s, inspect.Publisher).Samples, nil)

		expect(t, "chmod", os.Chmod(management, 0), nil)
		_, err := open(t).Snapshot()
		expect(t, fmt.Sprint(err), errors.Is(err, os.ErrPermission) && strings.Contains(err.Error(), "join its group"), true)
	})
}
