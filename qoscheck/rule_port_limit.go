package qoscheck

import (
	"fmt"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

var portLimit = &Rule{
	Name:    "port-limit",
	Summary: "The system needs more publishers or subscribers than the daemon has ports.",
	Explanation: `iox-roudi serves 506 publishers and 1,024 subscribers, and shmctl's daemon 4,096 of each. The process
that asks for one more aborts. Each process with an rclcpp node takes 8 publishers before it has any
of its own, so iox-roudi fits 63 of them.

It is an error, reported at the first process that does not fit.`,
	apply: func(c *checker) {
		limit := [2]int{qos.Writer: limits.Publishers, qos.Reader: limits.Subscribers}
		if c.Setup.StockDaemon {
			limit = [2]int{qos.Writer: limits.StockPublishers - limits.StockInternalPublishers, qos.Reader: limits.StockSubscribers}
		}
		var total [2]int
		for _, e := range c.endpoints {
			if e.assumed && e.shared() {
				total[e.Role] += [2]int{qos.Writer: e.declared.OtherPublishers, qos.Reader: e.declared.OtherSubscriptions}[e.Role]
			}
		}
		var culprit [2]*config.Process
		for _, process := range c.onSharedMemory() {
			var ports [2]int
			ports[qos.Reader], ports[qos.Writer] = process.Ports()
			for role := range total {
				if total[role] += ports[role]; total[role] > limit[role] && culprit[role] == nil {
					culprit[role] = process
				}
			}
		}
		for role, noun := range [2]string{qos.Writer: "publishers", qos.Reader: "subscribers"} {
			if total[role] > limit[role] {
				reportDaemonLimit(c, culprit[role], total[role], limit[role], noun+", hidden ones included")
			}
		}
	},
}

func reportDaemonLimit(c *checker, culprit *config.Process, total, limit int, what string) {
	daemon, fix := "shmctl's daemon", `give processes with small messages shm = "off"`
	if c.Setup.StockDaemon {
		daemon, fix = "iox-roudi", "run shmctl's daemon, or "+fix
	}
	f := finding.Finding{
		Severity: finding.Error,
		Position: c.System.Position,
		Message:  fmt.Sprintf("the system has %d shared-memory %s, and %s serves %d", total, what, daemon, limit),
		Fix:      fix,
	}
	if culprit != nil {
		f.Position, f.Message = culprit.Position, f.Message+": "+culprit.Name+" is the first that does not fit"
	}
	c.report(scope{process: culprit}, f)
}
