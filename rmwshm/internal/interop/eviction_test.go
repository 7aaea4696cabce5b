package interop

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
)

// stockPatience is the silence after which iox-roudi's monitoring removes a process.
const stockPatience = 1500 * time.Millisecond

func (p *puppet) wasEvicted() {
	p.t.Helper()
	if answer := p.answer(); !strings.Contains(answer, "iox-roudi removed this process's ports") {
		p.t.Fatalf("%s answered %q after its eviction", p.name, answer)
	}
}

func TestEvictionAfterAPause(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	golang.program(t) // building while the daemon watches could starve a client
	cxx.program(t)
	daemon := testenv.Stock.Start(t, append(ipctest.Config(t, segment), "-m", "on")...)
	sleeper, publisher, idler := startPuppet(t, golang, "old"), startPuppet(t, golang, "old"), startPuppet(t, golang, "old")
	sleeper.do("subscriber s topic=$/a/b")
	publisher.do("publisher p topic=$/a/b history=2")
	publisher.do("send p")
	sleeper.begin("receive s count=2")
	idler.begin("wait -")
	time.Sleep(50 * time.Millisecond) // for them to fall asleep; awake they must pass as well
	paused := []*puppet{sleeper, publisher, idler}
	for _, p := range paused {
		p.Pause()
	}
	for range paused {
		daemon.Expect(`not responding`)
	}

	// The first conditions go to a newcomer, but the publisher's place stays empty.
	newcomer := startPuppet(t, golang, "new")
	newcomer.do("subscriber s topic=$/a/b")
	newcomer.begin("receive s")
	publisher.begin("send p")
	for _, p := range paused {
		p.Signal(unix.SIGCONT)
	}
	for _, p := range paused {
		p.wasEvicted()
		p.begin("publisher again topic=$/a/b")
		p.wasEvicted()
		p.leave()
	}

	other := startPuppet(t, cxx, "new")
	other.do("publisher p topic=$/a/b")
	other.do("send p")
	newcomer.answered("ok")
	newcomer.leave()
	other.leave()
	ipctest.AwaitEmptyPools(t)
}

func TestASlowDaemonIsNoEviction(t *testing.T) {
	t.Parallel()
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		running := daemon.Start(t, ipctest.Config(t, segment)...)
		p := startPuppet(t, golang, "slow")
		p.do("subscriber s topic=$/a/b")
		running.Pause()
		p.Pause()
		time.Sleep(stockPatience)
		p.Signal(unix.SIGCONT)
		time.Sleep(stockPatience)
		running.Signal(unix.SIGCONT)
		p.do("publisher p topic=$/a/b")
		p.do("send p value=1")
		p.says("1", "drain s")
		p.leave()
	})
}

func TestAKilledProcessLeavesNoChunks(t *testing.T) {
	t.Parallel()
	testenv.EachDaemon(t, func(t *testing.T, daemon testenv.Daemon) {
		golang.program(t)
		cxx.program(t)
		daemon.Start(t, append(ipctest.Config(t, segment), "-m", "on")...)
		for _, l := range languages {
			p := startPuppet(t, l, uniqueName("killed"))
			for _, command := range []string{
				"subscriber s topic=$/a/b", "publisher p topic=$/a/b history=2", "server v topic=$/a/b", "client c topic=$/a/b",
				"send p count=4", "loan p count=2", "send c count=2",
			} {
				p.do("%s", command)
			}
			p.ask("take s hold")
			p.ask("take v hold")
			p.do("send v")
			if chunks, _ := ipctest.UsedChunks(t); chunks < 9 {
				t.Fatalf("only %d chunks are in use", chunks)
			}
			p.Kill()
		}
		ipctest.AwaitEmptyPools(t)
	})
}
