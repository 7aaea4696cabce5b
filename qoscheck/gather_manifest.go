package qoscheck

import (
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

const loansVariable = "ROS_DISABLE_LOANED_MESSAGES"

// addManifest turns the manifest's topics into endpoints.
func (c *checker) addManifest() {
	for _, declared := range c.System.Topics {
		topic := &Topic{Name: declared.Name, declared: declared}
		c.topics, c.declared[declared.Name] = append(c.topics, topic), topic
		typeName := declared.Type
		if canonical, err := rosidl.CanonicalName(typeName); err == nil {
			typeName = canonical
		}
		for _, listed := range slices.Concat(declared.Publishers, declared.Subscriptions) {
			c.add(topic, &Endpoint{
				Position: listed.Position, Role: listed.Role, Topic: declared.Name, Type: typeName, QoS: Exactly(listed.QoS),
				Process: listed.Process, Alternatives: 1, listed: listed, declared: declared,
				off: c.whyOff(listed.Process), noLoan: whyNoLoan(listed),
			})
		}
		for role, others := range []int{qos.Writer: declared.OtherPublishers, qos.Reader: declared.OtherSubscriptions} {
			if others > 0 {
				c.add(topic, &Endpoint{
					Position: declared.Position, Role: qos.Role(role), Topic: declared.Name, Type: typeName, QoS: Exactly(declared.QoS),
					Alternatives: 1, declared: declared, assumed: true,
				})
			}
		}
	}
}

func (c *checker) add(topic *Topic, e *Endpoint) {
	c.endpoints = append(c.endpoints, e)
	if topic != nil {
		topic.endpoints = append(topic.endpoints, e)
	}
}

func (c *checker) whyOff(process *config.Process) string {
	if process.Shm == config.ShmOff {
		return process.Name + ` has shm = "off"`
	}
	if c.off[process] != "" {
		return process.Name + " is kept off shared memory"
	}
	return ""
}

// subscriberLoans reports whether the subscriptions of a process borrow their messages.
func subscriberLoans(process *config.Process) bool {
	return process.Loans || process.Env[loansVariable] == "0"
}

func onlyPython(process *config.Process) bool {
	return process.Entities.PythonNodes > 0 && process.Entities.PythonNodes == process.Entities.AllNodes()
}

func whyNoLoan(e *config.Endpoint) string {
	switch process := e.Process; {
	case process.Entities.AllNodes() == 0: // Not ROS, so nothing stands between it and the chunk.
		return ""
	case onlyPython(process):
		return process.Name + " uses rclpy, which has no loans"
	case process.Env[loansVariable] == "1":
		return process.Name + " sets " + loansVariable + "=1"
	case e.Role == qos.Reader && !subscriberLoans(process):
		return lacksLoans(process)
	}
	return ""
}

func lacksLoans(process *config.Process) string {
	if process == nil {
		return ""
	}
	return process.Name + " lacks loans = true"
}

// onSharedMemory returns the listed processes that have shared memory.
func (c *checker) onSharedMemory() []*config.Process {
	return slices.DeleteFunc(slices.Clone(c.System.Processes), func(p *config.Process) bool { return c.whyOff(p) != "" })
}
