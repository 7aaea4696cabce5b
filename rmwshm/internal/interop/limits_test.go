package interop

import (
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/internal/ipctest"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// The installed iceoryx has the default limits, so only Go takes part. For an iceoryx with others, run
// TestInterop with SHMCTL_TEST_ICEORYX set to its prefix and with its IOX_MAX_* variables.
func TestOtherLimits(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	build := limits.Build{
		Publishers: 701, Subscribers: 1501, Interfaces: 3, SubscribersPerPublisher: 33,
		LoansPerPublisher: 5, History: 23, QueueCapacity: 300, Notifiers: 1021,
	}
	for _, option := range build.Options() {
		ipctest.Check(t, os.Setenv(option.Name, strconv.Itoa(*option.Value))) //nolint:usetesting // the process is this test's alone
	}
	testenv.Ours.Start(t, ipctest.Config(t, segment)...)
	for _, scenario := range slices.Concat(publishing, waiting, calling, discovering) {
		t.Run(scenario.name, func(t *testing.T) { pairings[0].perform(t, scenario) })
	}
	ipctest.AwaitEmptyPools(t)
}
