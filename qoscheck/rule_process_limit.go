package qoscheck

import "github.com/shmctl/shmctl/rmwshm/limits"

var processLimit = &Rule{
	Name:    "process-limit",
	Summary: "The system has more processes than the daemon serves.",
	Explanation: `iox-roudi serves 300 processes, and shmctl's daemon 1,024. The next one cannot start.

It is an error, reported at the first process that does not fit.`,
	apply: func(c *checker) {
		limit := limits.Processes
		if c.Setup.StockDaemon {
			limit = limits.StockProcesses
		}
		if processes := c.onSharedMemory(); len(processes) > limit {
			reportDaemonLimit(c, processes[limit], len(processes), limit, "processes")
		}
	},
}
