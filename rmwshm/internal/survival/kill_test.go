package survival

import (
	"math/rand/v2"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
)

// storm kills flat-out clients four at a time while stock survivors stream on the same topic.
func storm(t *testing.T, kills int) {
	const chunks = 256
	random := rand.New(rand.NewPCG(1, 2))
	stock := stockLanguage(t)
	kinds := []language{stock, stock, stock, goLanguage(t)}
	_, space := look(t, false)
	sinks := []*streamer{stock.start(t, "sub", 1).run(100), stock.start(t, "sub", 8).run(100)}
	source := stock.start(t, "pub", 0).run(100)
	for range kills / 4 {
		var victims []*streamer
		for _, role := range []string{"pub", "pub", "sub", []string{"pub", "sub"}[random.IntN(2)]} {
			victims = append(victims, kinds[random.IntN(len(kinds))].start(t, role, 1+random.IntN(4)))
		}
		for _, victim := range victims {
			victim.Say("run 0")
		}
		for _, victim := range victims {
			time.Sleep(time.Duration(500+random.IntN(2000)) * time.Microsecond)
			victim.Kill()
		}
		for _, survivor := range append(sinks, source) {
			survivor.flows()
		}
	}
	// The sinks live on, so the daemon must prove each leak while they run.
	source.Kill()
	stock.start(t, "pub", 0).do("send 1")
	awaitOut(t, space, 1) // both sinks hold that sample
	loanAll(t, chunks-1)
}

func TestAThousandKills(t *testing.T) {
	if !isolated(t) {
		return
	}
	testenv.Ours.Start(t, onePool(t, 256)...)
	if testing.Short() {
		storm(t, 100)
	} else {
		storm(t, 1000)
	}
}

// A daemon in a container can see neither its clients' ids nor their threads.
func TestKillsInAnotherPidNamespace(t *testing.T) {
	if !isolated(t) {
		return
	}
	cmd := exec.CommandContext(t.Context(), testenv.Shmctl(t), append([]string{"roudi"}, onePool(t, 256)...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWPID}
	testenv.StartCommand(t, cmd).Expect("RouDi is ready")
	storm(t, 40)
}

func TestAPausedClientResumes(t *testing.T) {
	for _, role := range []string{"pub", "sub"} {
		t.Run(role, func(t *testing.T) {
			if !isolated(t) {
				return
			}
			daemon := testenv.Ours.Start(t, onePool(t, 64)...)
			stock := stockLanguage(t)
			pair := map[string]*streamer{"sub": stock.start(t, "sub", 1).run(0), "pub": stock.start(t, "pub", 0).run(0)}
			pair["sub"].flows()

			// Flat out, it has most likely stopped inside an operation, with its mutex held.
			pair[role].Signal(syscall.SIGSTOP)
			daemon.Expect("silent for 1.5 s")
			newcomers := []*streamer{stock.start(t, "sub", 4).run(100), stock.start(t, "pub", 0).run(100)}
			pair[role].Signal(syscall.SIGCONT)
			daemon.Expect("running again")
			for _, s := range append(newcomers, pair["pub"], pair["sub"]) {
				s.flows()
			}
			for _, s := range append(newcomers, pair["pub"], pair["sub"]) {
				s.Kill()
			}
			ipctest.AwaitEmptyPools(t)
		})
	}
}
