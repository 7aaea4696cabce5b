// Package config reads and writes the manifest, shm.toml, and holds the model of a system that the
// planner, the linter and the launcher share.
//
// A loaded [System] is resolved: names are full, paths start from the working folder, every endpoint
// points at its topic and has its final QoS, and defaults are filled in.
package config

import (
	"github.com/shmctl/shmctl/internal/finding"
)

// DefaultPath is the manifest that commands read when they are given none.
const DefaultPath = "shm.toml"

// A System is everything that a manifest declares.
type System struct {
	Source
	// Dir is the manifest's folder.
	Dir string
	// Interfaces are folders of message definitions.
	Interfaces []string
	// Daemon is the RouDi that the project runs.
	Daemon Daemon
	// RouDiConfig is the project's own roudi.toml, or empty if its pools are planned.
	RouDiConfig string
	Cyclone     Cyclone
	Plan        Planning
	Check       Checking
	// Segments has at least one element.
	Segments  []*Segment
	Topics    []*Topic
	Processes []*Process

	text []byte
}

// New returns an empty system with every default set.
func New() *System {
	return &System{
		Dir:      ".",
		Daemon:   OurDaemon,
		Cyclone:  Cyclone{Version: "0.10"},
		Plan:     defaultPlanning(),
		Segments: []*Segment{{}},
	}
}

// Quote fills in the excerpts of findings that point into the manifest.
func (s *System) Quote(findings []finding.Finding) { finding.Quote(findings, s.File, s.text) }

// A Daemon is one of the two RouDis.
type Daemon string

// The daemons.
const (
	OurDaemon   Daemon = "shmctl"
	StockDaemon Daemon = "iox-roudi"
)

// Cyclone says how Cyclone DDS is configured.
type Cyclone struct {
	// Version is "0.10" or "11".
	Version string
	// Base is a file whose settings the generated files keep, or empty.
	Base string
	// Interface is the network interface of the generated files, or empty for none.
	Interface string
	// Config is the file that the project uses in place of the generated ones, or empty.
	Config string
}

// Checking holds the settings of the linter.
type Checking struct {
	// Sources are the files and folders that are checked along with the manifest.
	Sources []string
	Rules   Rules
}

// Rules changes the severity of findings by rule name. The linter verifies the names.
type Rules map[string]RuleSetting

// A RuleSetting is the severity that a rule is given.
type RuleSetting struct {
	finding.Position
	// Severity is empty for a rule that is off.
	Severity finding.Severity
}

// A Segment is a file of pools with its own access rights. A publisher uses the one segment whose
// writer group its user is in.
type Segment struct {
	Source
	Name string
	// Reader and Writer are groups. Empty means the daemon's.
	Reader, Writer string
}
