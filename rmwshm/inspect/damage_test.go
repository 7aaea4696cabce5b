package inspect_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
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
	paths := must(filepath.Glob("/dev/shm/*"))
	for _, path := range paths { // our own client keeps the originals, and is spared the damage
		contents := read(path)
		expect(t, "remove", os.Remove(path), nil)
		contents.write(t, path)
	}
	return paths
}

// A sparse file is its size and its runs of data by offset.
type sparse struct {
	size int64
	runs map[int64][]byte
}

func read(path string) sparse {
	file := must(os.Open(path))
	defer file.Close()
	s := sparse{must(file.Stat()).Size(), map[int64][]byte{}}
	for end := int64(0); ; {
		start, err := file.Seek(end, unix.SEEK_DATA)
		if err != nil { // there is no more
			return s
		}
		end = must(file.Seek(start, unix.SEEK_HOLE))
		s.runs[start] = make([]byte, end-start)
		must(file.ReadAt(s.runs[start], start))
	}
}

func (s sparse) write(t *testing.T, path string) {
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o660))
	defer file.Close()
	expect(t, "size", file.Truncate(s.size), nil)
	for at, run := range s.runs {
		must(file.WriteAt(run, at))
	}
}

func TestLeavesNoTrace(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		files := remains(t, daemon)
		state := func() (contents []sparse) {
			for _, path := range files {
				contents = append(contents, read(path))
			}
			return contents
		}
		writable := func() int {
			return strings.Count(string(must(os.ReadFile("/proc/self/maps"))), " rw-s ")
		}
		before, mappings := state(), writable()
		expect(t, "ports", len(must(open(t).Snapshot()).Ports), 2)
		expect(t, "the same holes and contents", reflect.DeepEqual(state(), before), true)
		expect(t, "writable mappings", writable(), mappings)
	})
}

func TestSegmentsCutShort(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		for _, path := range remains(t, daemon) {
			in, whole := open(t), read(path)
			for _, size := range []int64{0, 8} {
				must(in.Snapshot())
				expect(t, "truncate", os.Truncate(path, size), nil)
				_, err := in.Snapshot()
				if size == 0 {
					expect(t, fmt.Sprint(path, ": ", err), errors.Is(err, inspect.ErrChanged), true)
				}
				_, err = open(t).Snapshot()
				expect(t, path+" opened short", err != nil, true)
				whole.write(t, path)
			}
		}
	})
}

func TestSurvivesScribbling(t *testing.T) {
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		remains(t, daemon)
		file := must(os.OpenFile(management, os.O_RDWR, 0))
		// The words that are neither zero nor null mean the most.
		var words []int64
		runs := read(management).runs
		for _, start := range slices.Sorted(maps.Keys(runs)) {
			for at := 0; at+8 <= len(runs[start]); at += 8 {
				if word := binary.NativeEndian.Uint64(runs[start][at:]); word+1 > 1 {
					words = append(words, start+int64(at))
				}
			}
		}
		random, kept, reports := rand.New(rand.NewPCG(1, 2)), open(t), 0
		for range 300 {
			spoilt := map[int64][]byte{}
			for range 1 + random.IntN(40) {
				at := words[random.IntN(len(words))] + int64(random.IntN(8))
				if spoilt[at] == nil {
					spoilt[at] = make([]byte, 1)
					must(file.ReadAt(spoilt[at], at))
				}
				must(file.WriteAt([]byte{byte(random.Uint32())}, at))
			}
			fresh := must(inspect.Open(""))
			for _, in := range []*inspect.Inspector{kept, fresh} {
				if s, err := in.Snapshot(); err == nil {
					checkConsistent(t, s)
					reports++
				}
			}
			expect(t, "close", fresh.Close(), nil)
			for at, original := range spoilt {
				must(file.WriteAt(original, at))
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
