package qoscheck

import (
	"fmt"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

var nameTooLong = &Rule{
	Name:    "name-too-long",
	Summary: "A topic, a service or a type has a name that iceoryx cuts short.",
	Explanation: `iceoryx keeps 100 bytes of each part of a name. DDS adds "rt" to a topic, "rq" and "Request" to a
service, and ::dds_:: to a type. Two names that differ only past the cut become one, and get each
other's chunks.

It is an error, or a warning in tests. A namespace only makes a name from source code longer.`,
	apply: func(c *checker) {
		for _, topic := range c.System.Topics {
			if !topic.Plain {
				checkNames(c, scope{topic: topic}, topic.At("name"), true, topic.Channel())
			}
		}
		for _, e := range c.endpoints {
			if e.Site != nil && e.declared == nil && len(e.obstacles()) == 0 {
				checkNames(c, e.scope(), e.Position, !e.Site.Test, rosname.Channel{Name: fullName(e.Topic, e.Site.Node), Type: e.Type})
			}
		}
		for _, service := range c.Source.Services {
			name := fullName(service.Name, service.Node)
			request, reply := rosname.Service(name, service.Type)
			channels := []rosname.Channel{request, reply}
			if service.Kind == ActionServer || service.Kind == ActionClient {
				channels = rosname.Action(name, service.Type)
			}
			checkNames(c, scope{}, service.Position, !service.Test, channels...)
		}
		for _, process := range c.onSharedMemory() {
			if node := process.Node; node != "" {
				request, _ := rosname.Service("/"+strings.TrimPrefix(node, "/")+"/set_parameters_atomically", "")
				checkNames(c, scope{process: process}, process.At("node"), true, request)
			}
		}
	},
}

// checkNames reports the first part of channels that is too long.
func checkNames(c *checker, about scope, at finding.Position, certain bool, channels ...rosname.Channel) {
	for _, channel := range channels {
		_, typeName, topic := channel.Iceoryx()
		for _, name := range []string{topic, typeName} {
			if excess := len(name) - limits.NameLength; excess > 0 {
				c.report(about, finding.Finding{
					Severity: errorIf(certain),
					Position: at,
					Message:  fmt.Sprintf("the DDS name %s has %d bytes, and iceoryx keeps the first %d", name, len(name), limits.NameLength),
					Fix:      fmt.Sprintf("shorten the name by %d or more", excess),
				})
				return
			}
		}
	}
}
