package qoscheck

import (
	"fmt"

	"github.com/shmctl/shmctl/internal/finding"
)

var zeroCopy = &Rule{
	Name:    "zero-copy",
	Summary: "A topic with zero_copy = true is copied for a reason other than its type.",
	Explanation: `Zero copy needs shared memory at both ends, a publisher that borrows its messages and is volatile, no
subscription on the network, and subscriber loans in each reading process. rclpy has no loans.

It is an error. It is a warning when all that is missing is loans = true, which is safe only after a
look at the callbacks, or a call of borrow_loaned_message that the source may make out of sight.`,
	apply: func(c *checker) {
		for _, topic := range c.topics {
			for _, route := range topic.Routes {
				checkZeroCopy(c, route)
			}
		}
	},
}

func checkZeroCopy(c *checker, route *Route) {
	for _, e := range route.Publishers {
		if e.Site != nil && e.declared != nil && e.declared.ZeroCopy && e.noLoan != "" {
			c.report(e.scope(), finding.Finding{
				Severity: errorIf(e.Site.Node.Python && e.describedByManifest()),
				Position: e.Position,
				Message:  fmt.Sprintf("%s is declared zero copy, but %s", e.Topic, e.noLoan),
				Related:  []finding.Note{{Position: e.declared.At("zero_copy"), Message: "the declaration"}},
				Fix:      "publish from C++, with a message from borrow_loaned_message",
			})
		}
	}
	writer, reader, complete := route.pair()
	if !complete || writer.Site != nil || !writer.declared.ZeroCopy || route.Verdict == ZeroCopy {
		return
	}
	// The type, a mismatch and the policies that rule out shared memory have their own rules.
	if message := c.message(writer.Type); message != nil && !message.POD() || len(route.mismatches) > 0 ||
		writer.off+reader.off == "" && len(writer.obstacles())+len(reader.obstacles()) > 0 {
		return
	}
	f := finding.Finding{
		Severity: finding.Error,
		Position: writer.declared.At("zero_copy"),
		Message:  fmt.Sprintf("%s is not zero copy: %s", writer.Topic, route.Reason),
		Related:  notes(route.Subscriptions, "loans"),
		Fix:      "remove the cause, or zero_copy",
	}
	if route.Reason == lacksLoans(reader.Process) && c.message(writer.Type) != nil {
		f.Severity, f.Fix = finding.Warning, "add loans = true to the process, once its callbacks take messages by const reference"
	}
	c.report(reader.scope(), f)
}
