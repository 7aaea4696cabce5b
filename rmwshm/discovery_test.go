package rmwshm_test

import (
	"fmt"
	"testing"

	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

func TestWaitingForAService(t *testing.T) {
	eachDaemon(t, func(w *world) {
		discovery, pattern := must(rmwshm.NewDiscovery(w.rt)), rmwshm.Service{Name: "test", Instance: rmwshm.Any, Event: rmwshm.Any}
		waiting := inBackground(func() error { return errorOf(discovery.WaitFor(w.ctx, pattern)) })
		must(rmwshm.NewPublisher[int64](w.rt, rmwshm.Service{Name: "other"}))
		stillWaiting(w, waiting)
		w.publisher()
		check(w, outcome(w, waiting))

		w.publisher()
		w.server()
		earlier := rmwshm.Service{Name: "test", Instance: "a", Event: "a"}
		must(rmwshm.NewServer[int64, int64](w.rt, earlier))
		equal(w, must(discovery.Find(pattern)), []rmwshm.Offer{{Service: earlier, Servers: 1}, {Service: topic, Publishers: 2, Servers: 1}})

		set := must(rmwshm.NewWaitSet(w.rt))
		check(w, set.AttachState(discovery))
		w.reports(set)
		w.publisher()
		w.reports(set, discovery)
	})
}

func TestFindingMoreServicesThanStockCanList(t *testing.T) {
	ourDaemon(t, func(w *world) {
		const count = 2*limits.StockPublishers + 50
		for i := range count {
			must(rmwshm.NewPublisher[int64](w.rt, rmwshm.Service{Name: "many", Event: fmt.Sprint(i)}))
		}
		equal(w, len(must(must(rmwshm.NewDiscovery(w.rt)).Find(rmwshm.Service{Name: "many", Event: rmwshm.Any}))), count)
	})
}

func TestRunningOutOfInterfacePorts(t *testing.T) {
	eachDaemon(t, func(w *world) {
		first, err := rmwshm.NewInterfacePort(w.rt, rmwshm.DDS)
		made := 0
		for ; err == nil; made++ {
			_, err = rmwshm.NewInterfacePort(w.rt, rmwshm.DDS)
		}
		fails(w, err, rmwshm.ErrRefused, "no room")
		if made < limits.Interfaces {
			w.Errorf("there was room for only %d", made)
		}
		check(w, first.Close())
		testenv.Eventually(w, "room for another", func() bool { return errorOf(rmwshm.NewInterfacePort(w.rt, rmwshm.DDS)) == nil })
	})
}
