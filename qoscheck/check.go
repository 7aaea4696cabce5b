// Package qoscheck says how each topic of a ROS 2 system travels, and what will go wrong when shared
// memory is on. It judges a manifest, the sites that package scan finds in source code, or both.
//
// Each rule has a file of its own, rule_NAME.go, and a line in [Rules].
package qoscheck

import (
	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/internal/finding"
)

// A Setup says which of the known faults of shared memory a system is exposed to. The zero value is
// shmctl's daemon with the generated Cyclone configuration, which cure them.
type Setup struct {
	// StockDaemon is iox-roudi, which loses latched samples and has fewer ports.
	StockDaemon bool
	// Uncured is a Cyclone configuration under which reliable UDP stalls between two processes that
	// have shared memory.
	Uncured bool
	// Loans says that the subscriptions found in source code borrow their messages. A manifest says
	// that for each process.
	Loans bool
}

// An Input is one system to check. Any part may be missing.
type Input struct {
	System *config.System
	Source Source
	Setup  Setup
	// Types holds the message definitions. If nil, they are those of System.
	Types *rosidl.Registry
	// Rules overrides the severities that the rules and the manifest give.
	Rules config.Rules
}

// A Report is the outcome of a check.
type Report struct {
	// Findings are in the order of [finding.Sort].
	Findings []finding.Finding
	// Endpoints are those that the manifest lists, then those of the source.
	Endpoints []*Endpoint
	// Topics are in the order of their names.
	Topics []*Topic
}

// Check applies every rule to in.
func Check(in Input) Report { return newChecker(in, nil).run() }

// A checker is one run of the rules.
type checker struct {
	Input
	// off holds the processes with shm = "auto" that are kept off shared memory, and why.
	off       map[*config.Process]string
	endpoints []*Endpoint
	topics    []*Topic
	pools     pools
	// declared holds the manifest's topics by name, and found those of the source.
	declared, found map[string]*Topic

	rule     *Rule
	findings []finding.Finding
	reported map[reportKey]bool
}

type reportKey struct {
	rule, message string
	finding.Position
}

func newChecker(in Input, off map[*config.Process]string) *checker {
	c := &checker{Input: in, off: off, declared: map[string]*Topic{}, found: map[string]*Topic{}, reported: map[reportKey]bool{}}
	if c.System == nil {
		c.System = config.New()
	}
	c.Setup.StockDaemon = c.Setup.StockDaemon || c.System.Daemon == config.StockDaemon
	c.openTypes()
	c.addManifest()
	c.addSource()
	for _, topic := range c.topics {
		c.route(topic)
	}
	return c
}

func (c *checker) openTypes() {
	if c.Types != nil {
		return
	}
	// The planner opens the same folders, and reports what is wrong with them.
	c.Types, _ = rosidl.Open(c.System.Interfaces...)
}

// message returns the definition of a type, or nil if there is none to be had.
func (c *checker) message(name string) *rosidl.Message {
	if c.Types == nil || name == "" {
		return nil
	}
	message, err := c.Types.Message(name)
	if err != nil {
		return nil
	}
	return message
}

func (c *checker) run() Report {
	c.fitPools()
	for _, c.rule = range Rules() {
		if c.rule.apply != nil {
			c.rule.apply(c)
		}
	}
	report := Report{Findings: Annotate(c.findings, c.Source.statements()), Topics: c.listedTopics()}
	c.System.Quote(report.Findings)
	for _, e := range c.endpoints {
		if !e.assumed {
			report.Endpoints = append(report.Endpoints, e)
		}
	}
	return report
}

// A scope is the part of the manifest that a finding is about, whose settings apply to it.
type scope struct {
	topic   *config.Topic
	process *config.Process
}

// report adds a finding, of the running rule unless it names one, at the severity that the user set.
func (c *checker) report(about scope, f finding.Finding) {
	if f.Rule == "" {
		f.Rule = c.rule.Name
	}
	settings := []config.Rules{c.Rules}
	if about.topic != nil {
		settings = append(settings, about.topic.Rules)
	}
	if about.process != nil {
		settings = append(settings, about.process.Rules)
	}
	key := reportKey{f.Rule, f.Message, f.Position}
	if f.Severity = SeverityOf(f, append(settings, c.System.Check.Rules)...); f.Severity != "" && !c.reported[key] {
		c.reported[key] = true
		c.findings = append(c.findings, f)
	}
}

// SeverityOf returns the severity that the first of settings to name a finding's rule gives it, or else
// its own. It is empty for a rule that is off.
func SeverityOf(f finding.Finding, settings ...config.Rules) finding.Severity {
	for _, rules := range settings {
		if setting, set := rules[f.Rule]; set {
			return setting.Severity
		}
	}
	return f.Severity
}

// errorIf is for a fault that is only reported as a warning unless it is certain.
func errorIf(certain bool) finding.Severity {
	if certain {
		return finding.Error
	}
	return finding.Warning
}
