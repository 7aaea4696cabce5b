package config

import (
	"regexp"
	"time"
)

// A Process is one program of the system. It is started by Command, by Package and Executable, or by
// Launch; with LaunchedBy a launch file starts it; with none of these it is only described.
type Process struct {
	Source
	Name string

	// Command is a program and its arguments, as written: a relative program starts from Dir.
	Command []string
	// Package holds Executable or Launch.
	Package    string
	Executable string
	// Launch is a launch file's name in Package, or else its path.
	Launch string
	// Args follow the executable or the launch file.
	Args []string
	// LaunchedBy is the process whose launch file starts this one. There it is known by Node or
	// Executable, or by Name if both are empty.
	LaunchedBy *Process
	// Node is a node's name, with or without its namespace.
	Node string

	// Env holds variables to add, the manifest's top-level ones included.
	Env map[string]string
	// Dir is the working folder.
	Dir string
	Shm ShmMode
	// Loans lets subscriptions borrow their messages.
	Loans bool

	// After are the processes that must be ready before this one starts. They form no cycle.
	After   []*Process
	Ready   Readiness
	Restart RestartPolicy
	// Required makes the end of this process the end of the system.
	Required bool
	// StopTimeout is how long each signal is given. Zero leaves it to the launcher.
	StopTimeout time.Duration

	Segment   *Segment
	Entities  Entities
	Endpoints []*Endpoint
	Rules     Rules

	// Comment is written above the process by [Marshal].
	Comment string
}

// AddProcess appends a process of one rclcpp node with every default set, for the caller to fill in.
func (s *System) AddProcess(name string) *Process {
	process := &Process{
		Name: name, Dir: s.Dir, Shm: ShmAuto, Restart: RestartPolicy{When: Never},
		Segment: s.Segments[0], Entities: Entities{Nodes: 1},
	}
	s.Processes = append(s.Processes, process)
	return process
}

// Startable reports whether the launcher starts the process itself.
func (p *Process) Startable() bool {
	return p.LaunchedBy == nil && (len(p.Command) > 0 || p.Executable != "" || p.Launch != "")
}

// A ShmMode says whether a process's DDS traffic uses shared memory.
type ShmMode string

// The modes. ShmAuto is on, unless that would lose messages.
const (
	ShmAuto ShmMode = "auto"
	ShmOn   ShmMode = "on"
	ShmOff  ShmMode = "off"
)

// Readiness says when a started process counts as ready. At most one of Output, Topic and Exited is
// set; with none, and no Delay, it is ready at once.
type Readiness struct {
	// Output matches a line that the process prints.
	Output *regexp.Regexp
	// Topic is the name of a topic that has a publisher.
	Topic string
	// Exited waits for the process to end with status 0.
	Exited bool
	// Delay passes after the condition holds.
	Delay time.Duration
	// Timeout bounds the wait for the condition. Zero leaves it to the launcher.
	Timeout time.Duration
}

// A RestartPolicy says when and how soon a process that ended is started again.
type RestartPolicy struct {
	When RestartWhen
	// Delay is the first pause, which doubles up to MaxDelay. Zero leaves either to the launcher.
	Delay, MaxDelay time.Duration
	// Limit is the most restarts in a row. Zero leaves it to the launcher.
	Limit int
}

// RestartWhen says which ends of a process lead to a restart.
type RestartWhen string

// The values of RestartWhen.
const (
	Never     RestartWhen = "never"
	OnFailure RestartWhen = "on-failure"
	Always    RestartWhen = "always"
)
