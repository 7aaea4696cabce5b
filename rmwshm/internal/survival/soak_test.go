package survival

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/internal/catalog"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/internal/port"
)

type usage struct{ heapKiB, descriptors int }

func usageOf(t *testing.T, pid int) usage {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	ipctest.Check(t, err)
	descriptors, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	ipctest.Check(t, err)
	heap, err := strconv.Atoi(string(regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status)[1]))
	ipctest.Check(t, err)
	return usage{heap, len(descriptors)}
}

// TestSoak churns processes and ports beside a steady stream, for SHMCTL_SOAK or a few seconds, and compares
// the end with the first fifth.
func TestSoak(t *testing.T) {
	if !isolated(t) {
		return
	}
	length, err := time.ParseDuration(cmp.Or(os.Getenv("SHMCTL_SOAK"), "5s"))
	ipctest.Check(t, err)
	daemon := testenv.Ours.Start(t, append(onePool(t, 512), "-l", "warning")...)
	c, space := look(t, false)
	kinds, random := []language{stockLanguage(t), goLanguage(t)}, rand.New(rand.NewPCG(9, 10))
	resident, sink := kinds[1].start(t, "sub", 4).run(100), kinds[0].start(t, "sub", 4).run(200)
	source := kinds[0].start(t, "pub", 0)

	rounds := 0
	churn := func(duration time.Duration) (ofDaemon, ofClient usage) {
		for start := time.Now(); time.Since(start) < duration; rounds++ {
			victim := kinds[random.IntN(2)].start(t, []string{"pub", "sub"}[random.IntN(2)], 2).run(0)
			rt, service := connect(t, "guest"), rmwshm.Service{Name: fmt.Sprint("topic", rounds)}
			for range 10 {
				publisher, err := rmwshm.NewPublisher[message](rt, service, rmwshm.History(2))
				ipctest.Check(t, err)
				ipctest.Check(t, publisher.Publish(&message{}))
				resident.do("port")
				sink.do("port")
			}
			source.do("send 20")
			ipctest.Check(t, rt.Close())
			victim.Kill()
		}
		source.do("send 1")
		awaitOut(t, space, 1)
		testenv.Eventually(t, "the guests' rows to be free", func() bool {
			return len(c.InUse(catalog.Processes)) == 3 && len(c.InUse(port.Subscriber)) == 2 && len(c.InUse(port.Publisher)) == 1+catalog.OwnPublishers
		})
		return usageOf(t, daemon.Pid()), usageOf(t, resident.Pid())
	}
	daemonEarly, clientEarly := churn(length / 5)
	daemonLate, clientLate := churn(length * 4 / 5)
	t.Logf("%d rounds; daemon %+v then %+v; Go client %+v then %+v", rounds, daemonEarly, daemonLate, clientEarly, clientLate)
	const collectorSlackKiB = 6 << 10
	for _, pair := range [][2]usage{{daemonEarly, daemonLate}, {clientEarly, clientLate}} {
		// A request being served accounts for a descriptor or two.
		if pair[1].heapKiB > pair[0].heapKiB+collectorSlackKiB || pair[1].descriptors > pair[0].descriptors+2 {
			t.Errorf("usage grew from %+v to %+v", pair[0], pair[1])
		}
	}
}
