package qoscheck

import (
	"cmp"
	"fmt"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
)

// An Endpoint is a publisher or a subscription that the manifest lists, or one way in which a site can
// create one.
type Endpoint struct {
	finding.Position
	Role qos.Role
	// Topic and Type are empty if unknown. A topic from source code is as written.
	Topic, Type string
	QoS         QoS
	// Process is set for an endpoint of the manifest, and Site for one from source code.
	Process *config.Process
	Site    *Site
	// Alternatives is how many endpoints stand for the site, of which the code creates one.
	Alternatives int

	listed *config.Endpoint
	// declared is the manifest's topic of that name, or nil.
	declared *config.Topic
	// assumed marks the end of a declared topic that no listed process is.
	assumed bool
	// override is the parameter file that changed the QoS, or nil.
	override *Override
	// off says why the endpoint's process has no shared memory, and noLoan why it copies even POD.
	off, noLoan string
}

func (e *Endpoint) scope() scope { return scope{e.declared, e.Process} }

func (e *Endpoint) plain() bool { return e.Site == nil && e.declared.Plain }

// home returns what endpoints share that are sure to be in one process, or nil.
func (e *Endpoint) home() any {
	switch {
	case e.Process != nil:
		return e.Process
	case e.Site != nil && e.Site.Node != nil && e.Site.Node.Name != "":
		return e.Site.Node
	}
	return nil
}

// certain reports whether the endpoint exists in the running system just as we see it.
func (e *Endpoint) certain() bool {
	if e.Site == nil {
		return !e.assumed
	}
	return e.Alternatives == 1 && !e.Site.Test && !e.Site.DefaultQoS && !e.Site.DefaultTopic && e.override == nil
}

// obstacles returns the known policies that keep the endpoint off shared memory.
func (e *Endpoint) obstacles() []qos.Obstacle {
	if e.plain() {
		return nil
	}
	var known []qos.Obstacle
	for _, obstacle := range e.QoS.Obstacles(e.Role) {
		if obstacle.Rule != qos.RuleLatchedDepth || e.QoS.Knows(History) {
			known = append(known, obstacle)
		}
	}
	return known
}

// undecided returns the unknown policies on which the endpoint's route depends.
func (e *Endpoint) undecided() Policies { return e.QoS.deciding(e.Role) &^ e.QoS.Known }

// shared reports whether the endpoint is known to use shared memory.
func (e *Endpoint) shared() bool { return e.off == "" && e.undecided() == 0 && len(e.obstacles()) == 0 }

// where returns the place that decides a policy.
func (e *Endpoint) where(key string) finding.Position {
	switch {
	case e.listed != nil:
		return e.listed.WhereQoS(key)
	case e.assumed:
		return (&config.Endpoint{Source: e.declared.Source, Topic: e.declared}).WhereQoS(key)
	case e.override != nil && e.override.QoS.Known&e.Site.Overridable&PolicyNamed(key) != 0:
		return e.override.Position
	}
	return e.Position
}

func (e *Endpoint) topicName() string { return cmp.Or(e.Topic, "an unknown topic") }

// who returns a phrase such as "the publisher in camera".
func (e *Endpoint) who() string {
	if e.Process != nil {
		return fmt.Sprintf("the %s in %s", e.Role, e.Process.Name)
	}
	return "the " + e.Role.String()
}

// hedge returns the words that start a finding about an endpoint that the code may not create.
func (e *Endpoint) hedge() string {
	switch {
	case e.Site == nil:
		return ""
	case len(e.Site.QoS) > 1:
		return "on one of its paths, "
	case e.Site.DefaultQoS:
		return "by default, "
	}
	return ""
}

// mostNotes bounds the other places that one finding points at.
const mostNotes = 3

// notes points at the first few of endpoints, at the place that decides a policy.
func notes(endpoints []*Endpoint, key string) []finding.Note {
	var related []finding.Note
	for _, e := range endpoints[:min(len(endpoints), mostNotes)] {
		related = append(related, finding.Note{Position: e.where(key), Message: e.who()})
	}
	return related
}
