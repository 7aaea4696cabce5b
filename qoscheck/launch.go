package qoscheck

import (
	"fmt"

	"github.com/shmctl/shmctl/config"
)

// A Launch is what a launcher needs to know before it starts a system.
type Launch struct {
	// Off holds the processes with shm = "auto" that would lose messages on shared memory, and why.
	Off map[*config.Process]string
	// Report is the check of the system with those processes off. An error in it should stop the launch.
	Report
}

// ForLaunch decides shm = "auto" for each process of a system, and checks the result.
func ForLaunch(system *config.System, setup Setup) Launch {
	in := Input{System: system, Setup: setup}
	c := newChecker(in, nil)
	off := map[*config.Process]string{}
	// A process that goes off shared memory spoils no other pair, so one pass is enough.
	keepOff := func(why string, first, second *Endpoint) {
		if off[first.Process] != "" || off[second.Process] != "" {
			return
		}
		for _, e := range []*Endpoint{first, second} {
			if e.Process != nil && e.Process.Shm == config.ShmAuto {
				off[e.Process] = why
				return
			}
		}
	}
	for _, topic := range c.topics {
		for _, route := range topic.Routes {
			var why string
			writer, reader, complete := route.pair()
			mixed := c.Setup.Uncured && route.mixed
			switch {
			case mixed:
				why = fmt.Sprintf("%s would be lost: %s", topic.Name, route.Reason)
			case complete && c.Setup.StockDaemon && latched(writer, reader):
				why = fmt.Sprintf("under iox-roudi a late subscription misses what %s has latched", topic.Name)
			default:
				continue
			}
			for _, writer := range route.Publishers {
				for _, reader := range route.Subscriptions {
					if mixed {
						keepOff(why, writer, reader) // Its topic is on the network already.
					} else {
						keepOff(why, reader, writer)
					}
				}
			}
		}
	}
	in.Types = c.Types
	return Launch{Off: off, Report: newChecker(in, off).run()}
}
