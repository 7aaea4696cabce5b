package survival

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/internal/wire"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

func TestANewDaemonAdoptsTheClients(t *testing.T) {
	if !isolated(t) {
		return
	}
	flags, stock, native := onePool(t, 64), stockLanguage(t), goLanguage(t)
	daemon := testenv.Ours.Start(t, flags...)
	oldPublisher, oldSubscriber := stock.start(t, "pub", 2).run(500), stock.start(t, "sub", 4).run(100)
	oldNative, casualty := native.start(t, "sub", 4), stock.start(t, "sub", 4)
	daemon.Kill()
	oldSubscriber.flows()
	oldNative.run(0).flows() // its first blocking take finds no daemon to ask for a condition
	casualty.Kill()

	refused := testenv.Start(t, testenv.Shmctl(t), append([]string{"roudi"}, onePool(t, 65)...)...)
	if status := refused.Wait(); status != 1 || !strings.Contains(refused.Output(), "3 clients of the last daemon") {
		t.Errorf("a daemon with other pools ended with status %d", status)
	}

	testenv.Ours.Start(t, flags...)
	newSubscriber := stock.start(t, "sub", 4).run(100)
	newSubscriber.flows()
	oldNative.do("port")
	oldPublisher.Kill()
	newPublisher := stock.start(t, "pub", 0).run(500)
	oldSubscriber.flows()
	for _, s := range []*streamer{newPublisher, newSubscriber, oldSubscriber, oldNative} {
		s.Kill()
	}
	ipctest.AwaitEmptyPools(t)
}

func TestADaemonWithoutSurvivorsStartsAfresh(t *testing.T) {
	if !isolated(t) {
		return
	}
	daemon := testenv.Ours.Start(t, onePool(t, 64)...)
	client := stockLanguage(t).start(t, "pub", 2)
	daemon.Kill()
	client.Kill()
	testenv.Ours.Start(t, onePool(t, 8)...)
	loanAll(t, 8)
}

func TestKeepClientsLeavesThemToTheNextDaemon(t *testing.T) {
	if !isolated(t) {
		return
	}
	flags, stock := onePool(t, 64), stockLanguage(t)
	daemon := testenv.Ours.Start(t, append(flags, "--keep-clients")...)
	publisher := stock.start(t, "pub", 0).run(500)
	daemon.Signal(syscall.SIGTERM)
	daemon.Wait()

	daemon = testenv.Ours.Start(t, flags...)
	subscriber := stock.start(t, "sub", 4).run(100)
	subscriber.flows()
	daemon.Signal(syscall.SIGTERM)
	if status := daemon.Wait(); status != 0 {
		t.Errorf("the daemon ended with status %d", status)
	}
	const terminated = 128 + int(syscall.SIGTERM)
	if a, b := publisher.Wait(), subscriber.Wait(); a != terminated || b != terminated {
		t.Errorf("without the flag the clients ended with %d and %d, not by SIGTERM", a, b)
	}
	if _, err := os.Stat("/dev/shm/iceoryx_mgmt"); err == nil {
		t.Error("the segments are still there")
	}
}

// Each daemon is killed while it is making and removing ports for clients that cannot reconnect.
func TestStockClientsRideOutRestartsOnAHeldSocket(t *testing.T) {
	if !isolated(t) {
		return
	}
	address, err := roudi.Claim("")
	ipctest.Check(t, err)
	defer address.Close()
	shmctl, flags, stock := testenv.Shmctl(t), onePool(t, 2048), stockLanguage(t)
	start := func() *testenv.Process {
		cmd := exec.CommandContext(t.Context(), shmctl, append([]string{"roudi"}, flags...)...)
		cmd.ExtraFiles, cmd.Env = address.Files(), append(os.Environ(), "LISTEN_FDS=3")
		daemon := testenv.StartCommand(t, cmd)
		daemon.Expect("RouDi is ready")
		return daemon
	}
	daemon := start()
	publisher, subscriber := stock.start(t, "pub", 2).run(500), stock.start(t, "sub", 4).run(100)
	busy := []*streamer{stock.start(t, "sub", 1), goLanguage(t).start(t, "sub", 1)}
	random := rand.New(rand.NewPCG(3, 4))
	const restarts, requests = 30, 10
	for range restarts {
		for range requests {
			busy[0].Say("port")
			busy[1].Say("port")
		}
		time.Sleep(time.Duration(random.IntN(1500)) * time.Microsecond)
		daemon.Kill()
		daemon = start()
		for range requests {
			busy[0].Expect("^done")
			busy[1].Expect("^done")
		}
		subscriber.flows()
	}
	for _, s := range append(busy, publisher, subscriber) {
		s.Kill()
	}
	ipctest.AwaitEmptyPools(t)
}

func TestAClientsSuccessorIsNotTakenForIt(t *testing.T) {
	if !isolated(t) {
		return
	}
	daemon := testenv.Ours.Start(t, onePool(t, 64)...)
	client := testenv.Start(t, testenv.Peer(t, "streamer"), "camera", "pub", "0")
	client.Expect("^ready")
	daemon.Kill()
	client.Kill()
	successor, err := wire.Bind("/tmp/camera") // as a restarted client does before it waits for a daemon
	ipctest.Check(t, err)
	defer successor.Close()
	testenv.Ours.Start(t, onePool(t, 8)...)
	loanAll(t, 8)
}
