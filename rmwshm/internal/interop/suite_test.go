package interop

import (
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/limits"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

const largest = 4 << 20

var segment = roudi.Segment{Pools: []roudi.Pool{
	{Size: 128, Count: 8000}, {Size: 1 << 10, Count: 400}, {Size: 16 << 10, Count: 400}, {Size: largest, Count: 8},
}}

// A pairing is the languages of a sender and a receiver.
type pairing struct {
	number   int
	from, to language
}

var pairings = []pairing{{0, golang, golang}, {1, golang, cxx}, {2, cxx, golang}, {3, cxx, cxx}}

func (p pairing) String() string { return string(p.from + " to " + p.to) }

// A stage is one run of a scenario. The sender publishes or calls, and the receiver subscribes or serves.
type stage struct {
	*testing.T
	pairing          pairing
	sender, receiver *puppet
	puppets          []*puppet // any others
	build            limits.Build
}

// anotherSender starts a further process in the sender's language.
func (s *stage) anotherSender() *puppet {
	s.Helper()
	p := startPuppet(s.T, s.pairing.from, s.sender.service)
	s.puppets = append(s.puppets, p)
	return p
}

// pair makes the publisher p and the subscriber s of one topic.
func (s *stage) pair(publisherOptions, subscriberOptions string) {
	s.Helper()
	s.receiver.do("subscriber s topic=$/a/b %s", subscriberOptions)
	s.sender.do("publisher p topic=$/a/b %s", publisherOptions)
}

// connect makes the client c and the server s of one service.
func (s *stage) connect(clientOptions, serverOptions string) {
	s.Helper()
	s.receiver.do("server s topic=$/a/b %s", serverOptions)
	s.sender.do("client c topic=$/a/b %s", clientOptions)
}

type scenario struct {
	name string
	play func(*stage)
}

func TestInterop(t *testing.T) {
	t.Parallel()
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		running := daemon.Start(t, ipctest.Config(t, segment)...)
		files := ipctest.Files(t)
		for _, scenario := range slices.Concat(publishing, waiting, calling, discovering) {
			t.Run(scenario.name, func(t *testing.T) {
				// The pairings mostly wait, so they all run at once whatever -parallel says.
				var running sync.WaitGroup
				for _, p := range pairings {
					running.Go(func() { t.Run(p.String(), func(t *testing.T) { p.perform(t, scenario) }) })
				}
				if running.Wait(); t.Failed() {
					return
				}
				ipctest.AwaitEmptyPools(t)
				if left := ipctest.Files(t); !slices.Equal(left, files) {
					t.Errorf("the files are now %v, and were %v", left, files)
				}
			})
			if t.Failed() {
				return // killed puppets have left chunks behind
			}
		}
		running.Signal(os.Interrupt)
		if status, left := running.Wait(), ipctest.Files(t); status != 0 || len(left) > 0 {
			t.Errorf("the daemon ended with status %d and left %v", status, left)
		}
	})
}

func (p pairing) perform(t *testing.T, scenario scenario) {
	build, err := limits.FromEnvironment()
	ipctest.Check(t, err)
	service := uniqueName("service")
	s := &stage{T: t, pairing: p, sender: startPuppet(t, p.from, service), receiver: startPuppet(t, p.to, service), build: build}
	scenario.play(s)
	for _, puppet := range append(s.puppets, s.sender, s.receiver) {
		puppet.leave()
	}
}
