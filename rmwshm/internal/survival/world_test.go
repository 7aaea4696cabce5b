package survival

import (
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/internal/pool"
	"github.com/shmctl/shmctl/rmwshm/internal/shm"
	"github.com/shmctl/shmctl/rmwshm/limits"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

type message struct{ value, _ uint64 }

var stream = rmwshm.Service{Name: "stream", Instance: "of", Event: "numbers"}

func isolated(t *testing.T) bool {
	t.Helper()
	t.Parallel()
	return testenv.Isolate(t)
}

func onePool(t *testing.T, count uint32) []string {
	t.Helper()
	return ipctest.Config(t, roudi.Segment{Pools: []roudi.Pool{{Size: 128, Count: count}}})
}

// A language is a build of the streamer.
type language struct{ name, program string }

func stockLanguage(t *testing.T) language { return language{"C", testenv.Peer(t, "streamer")} }

func goLanguage(t *testing.T) language {
	return language{"Go", testenv.GoProgram(t, "rmwshm/internal/survival/streamer")}
}

var languages = map[string]func(*testing.T) language{"C": stockLanguage, "Go": goLanguage}

type streamer struct {
	*testenv.Process
	t      *testing.T
	thread int
}

var started int

func (l language) start(t *testing.T, role string, depth int) *streamer {
	t.Helper()
	started++
	s := &streamer{Process: testenv.Start(t, l.program, fmt.Sprint(l.name, role, started), role, strconv.Itoa(depth)), t: t}
	s.thread, _ = strconv.Atoi(s.Expect(`^ready (\d+)\n`)[1])
	return s
}

// do returns the count of whole samples, and fails on a damaged one.
func (s *streamer) do(format string, args ...any) int {
	s.t.Helper()
	s.Say(format, args...)
	answer := s.Expect(`^done (\d+) (\d+)\n`)
	if answer[2] != "0" {
		s.t.Fatalf("%s samples changed while they were held", answer[2])
	}
	good, _ := strconv.Atoi(answer[1])
	return good
}

func (s *streamer) run(pauseMicroseconds int) *streamer {
	s.t.Helper()
	s.do("run %d", pauseMicroseconds)
	return s
}

// flows waits until the streamer has moved more samples than a queue holds.
func (s *streamer) flows() {
	s.t.Helper()
	before := s.do("count")
	testenv.Eventually(s.t, "the stream to flow", func() bool { return s.do("count") > before+10 })
}

func connect(t *testing.T, name string) *rmwshm.Runtime {
	t.Helper()
	rt, err := rmwshm.Connect(t.Context(), name)
	ipctest.Check(t, err)
	t.Cleanup(func() { _ = rt.Close() })
	return rt
}

// look maps the daemon's memory.
func look(t *testing.T, writable bool) (*catalog.Catalog, *pool.Space) {
	t.Helper()
	management, err := shm.Open(shm.Domain("").Management(), writable)
	ipctest.Check(t, err)
	c, err := catalog.Open(management.Region)
	ipctest.Check(t, err)
	space, err := pool.Open(c.Layout, "", management, c.SegmentsAt)
	ipctest.Check(t, err)
	return c, space
}

// awaitOut waits until exactly so many chunks and records are off their free lists, and the pool says so.
func awaitOut(t *testing.T, space *pool.Space, want int) {
	t.Helper()
	segment := space.Segments[0]
	out := func(p *pool.Pool) (count int) {
		census, _ := p.Census()
		for _, free := range census.Free {
			if !free {
				count++
			}
		}
		return count
	}
	var chunks, records, counted int
	defer func() {
		if t.Failed() {
			t.Logf("%d chunks and %d records are out, and the pool counts %d; want %d", chunks, records, counted, want)
		}
	}()
	testenv.Eventually(t, "the pool to be whole", func() bool {
		used, _ := segment.Pools[0].Usage()
		chunks, records, counted = out(segment.Pools[0]), out(segment.Records), int(used)
		return chunks == want && records == want && counted == want
	})
}

// loanAll checks that exactly so many distinct chunks can be loaned.
func loanAll(t *testing.T, want int) {
	t.Helper()
	rt := connect(t, "census")
	distinct := map[*message]bool{}
	for loans := 0; ; {
		publisher, err := rmwshm.NewPublisher[message](rt, rmwshm.Service{Name: "census"})
		ipctest.Check(t, err)
		for range limits.LoansPerPublisher {
			loan, err := publisher.Loan()
			if errors.Is(err, rmwshm.ErrPoolEmpty) || loans > want {
				if loans != want || len(distinct) != want {
					t.Fatalf("%d loans gave %d distinct chunks; want %d", loans, len(distinct), want)
				}
				ipctest.Check(t, rt.Close())
				return
			}
			ipctest.Check(t, err)
			distinct[loan.Value()] = true
			loans++
		}
	}
}
