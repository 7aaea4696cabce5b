package qoscheck

import (
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
)

// A Source is what scanning code and parameter files found.
type Source struct {
	Sites     []*Site
	Services  []*Service
	Overrides []*Override
}

// A Place is where in a workspace something is created.
type Place struct {
	// Position is that of the call's name.
	finding.Position
	// Lines are those of the statement around the call.
	Lines Lines
	// Package is the name of the ROS package, or empty.
	Package string
	// Test marks code that runs in tests, apart from the system.
	Test bool
	// Node is shared by the places that belong to one node. It is nil for a parameter file.
	Node *Node
	// Times is how often the call is sure to run when its function does: 0 under a condition, and more
	// than 1 in a loop of constant length.
	Times int
}

// Lines is a range of lines, both ends included.
type Lines struct{ First, Last int }

// A Node is a class or a function that creates endpoints.
type Node struct {
	// Name and Namespace are empty unless the code states them.
	Name, Namespace   string
	Python, Lifecycle bool
}

// UnknownNamespace is that of a node whose code puts it in one that we cannot tell.
const UnknownNamespace = "?"

// A Site is a place in the code that creates a publisher or a subscription.
type Site struct {
	Place
	Role qos.Role
	// Topics holds each name that the topic can have, as written. An empty one is unknown.
	Topics []string
	// Type is a full type name, or empty if unknown.
	Type string
	// QoS holds each profile that the code can choose. There is at least one.
	QoS []QoS
	// DefaultTopic and DefaultQoS mark what rests on a default that can be changed elsewhere, such as
	// that of a ROS parameter.
	DefaultTopic, DefaultQoS bool
	// Overridable is what the code lets qos_overrides change.
	Overridable Policies
	// Via names the library that creates the endpoint for the code, or is empty.
	Via string
	// Borrow is where the code asks the publisher for a loan, or nil.
	Borrow *finding.Position
	// SharedCallback marks a subscription whose callback takes a shared pointer.
	SharedCallback bool
}

// Resolved reports whether reliability, durability and history are known, whichever way the code goes.
func (s *Site) Resolved() bool {
	for _, q := range s.QoS {
		if !q.Knows(Reliability | Durability | History) {
			return false
		}
	}
	return true
}

// A ServiceKind is one end of a service or of an action.
type ServiceKind string

// The kinds.
const (
	Server       ServiceKind = "service"
	Client       ServiceKind = "client"
	ActionServer ServiceKind = "action_server"
	ActionClient ServiceKind = "action_client"
)

// A Service is a place in the code that creates one end of a service or of an action.
type Service struct {
	Place
	Kind ServiceKind
	// Name and Type are empty if unknown.
	Name, Type string
}

// An Override is the qos_overrides of one endpoint in a parameter file.
type Override struct {
	Place
	// NodeName is without its namespace, and empty for a wildcard.
	NodeName string
	Role     qos.Role
	Topic    string
	// QoS knows the policies that the file sets.
	QoS QoS
}

// statements returns the lines of the statement at each position where a finding can stand.
func (s Source) statements() map[finding.Position]Lines {
	lines := map[finding.Position]Lines{}
	for _, site := range s.Sites {
		lines[site.Position] = site.Lines
	}
	for _, service := range s.Services {
		lines[service.Position] = service.Lines
	}
	for _, override := range s.Overrides {
		lines[override.Position] = override.Lines
	}
	return lines
}
