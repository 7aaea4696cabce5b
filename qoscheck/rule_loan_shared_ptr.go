package qoscheck

import (
	"fmt"

	"github.com/shmctl/shmctl/internal/finding"
)

var loanSharedPointer = &Rule{
	Name:    "loan-shared-ptr",
	Summary: "With subscriber loans, a callback takes a shared pointer to a borrowed message.",
	Explanation: `rclcpp returns the chunk when the callback does, whoever still has the pointer. A callback that keeps
it reads memory that the publisher is filling again. Only POD messages are borrowed, and only in a
process with loans = true (ROS_DISABLE_LOANED_MESSAGES=0), or anywhere with --subscriber-loans.

It is an error, or a warning if the type's definition is not at hand.`,
	apply: func(c *checker) {
		for _, e := range c.endpoints {
			if e.Site == nil || !e.Site.SharedCallback || e.Site.Test || len(e.obstacles()) > 0 || !c.borrows(e) {
				continue
			}
			if message := c.message(e.Type); message == nil || message.POD() {
				c.report(e.scope(), finding.Finding{
					Severity: errorIf(message != nil),
					Position: e.Position,
					Message:  fmt.Sprintf("the callback for %s takes a shared pointer, which dangles once the loan is returned", e.topicName()),
					Fix:      "take the message by const reference, and copy what must be kept",
				})
			}
		}
	},
}
