// Package topic does the work of "shmctl topic". Its output follows "ros2 topic".
package topic

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/shmctl/shmctl/ddsbridge"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/internal/terminal"
)

// A Topic is a ROS topic with its endpoints.
type Topic struct {
	Name string `json:"name"`
	// Types has more than one name if endpoints disagree.
	Types     []string   `json:"types"`
	Endpoints []Endpoint `json:"endpoints"`
}

// An Endpoint is a publisher or subscription.
type Endpoint struct {
	Kind      qos.Role            `json:"kind"`
	Type      string              `json:"type"`
	Node      string              `json:"node,omitempty"`
	Host      string              `json:"host,omitempty"`
	PID       int                 `json:"pid,omitempty"`
	Program   string              `json:"program,omitempty"`
	GID       ddsbridge.GUID      `json:"gid"`
	QoS       QoS                 `json:"qos"`
	Transport ddsbridge.Transport `json:"transport"`
	Reason    string              `json:"reason,omitempty"`
}

// QoS has the manifest's keys. A duration that is left out is infinite.
type QoS struct {
	History     qos.History     `json:"history"`
	Depth       int             `json:"depth"`
	Reliability qos.Reliability `json:"reliability"`
	Durability  qos.Durability  `json:"durability"`
	Liveliness  qos.Liveliness  `json:"liveliness"`
	Deadline    time.Duration   `json:"deadline_ns,omitempty"`
	Lifespan    time.Duration   `json:"lifespan_ns,omitempty"`
	Lease       time.Duration   `json:"lease_ns,omitempty"`
}

func (q QoS) profile() qos.Profile {
	return qos.Profile{
		History: q.History, Depth: q.Depth, Reliability: q.Reliability, Durability: q.Durability,
		Liveliness: q.Liveliness, Deadline: q.Deadline, Lifespan: q.Lifespan, Lease: q.Lease,
	}
}

// Topics returns the topics of a snapshot by name. As in ROS, one is hidden if a part of its name starts
// with an underscore.
func Topics(snapshot ddsbridge.Snapshot, withHidden bool) []Topic {
	topics := []Topic{}
	for _, e := range snapshot.Endpoints {
		if e.Kind != rosname.Topic || !withHidden && strings.Contains(e.Name, "/_") {
			continue
		}
		if len(topics) == 0 || topics[len(topics)-1].Name != e.Name {
			topics = append(topics, Topic{Name: e.Name})
		}
		t, q := &topics[len(topics)-1], e.QoS
		if i, found := slices.BinarySearch(t.Types, e.Type); !found {
			t.Types = slices.Insert(t.Types, i, e.Type)
		}
		t.Endpoints = append(t.Endpoints, Endpoint{
			Kind: e.Role, Type: e.Type, Node: e.Node, Host: e.Process.Host, PID: e.Process.PID, Program: e.Process.Name, GID: e.GUID,
			QoS:       QoS{q.History, q.Depth, q.Reliability, q.Durability, q.Liveliness, q.Deadline, q.Lifespan, q.Lease},
			Transport: e.Transport, Reason: e.Reason,
		})
	}
	return topics
}

// Find returns the topic with a full name.
func Find(snapshot ddsbridge.Snapshot, name string) (Topic, bool) {
	topics := Topics(snapshot, true)
	if i := slices.IndexFunc(topics, func(t Topic) bool { return t.Name == name }); i >= 0 {
		return topics[i], true
	}
	return Topic{Name: name}, false
}

func (t Topic) withRole(role qos.Role) []Endpoint {
	return slices.DeleteFunc(slices.Clone(t.Endpoints), func(e Endpoint) bool { return e.Kind != role })
}

func (t Topic) typeList() string { return strings.Join(t.Types, ", ") }

// who names the endpoint's owner as well as discovery allows.
func (e Endpoint) who() string {
	switch {
	case e.Node != "":
		return e.Node
	case e.PID != 0:
		return fmt.Sprintf("%s (pid %d)", e.Program, e.PID)
	}
	return e.GID.String()
}

func (e Endpoint) way() string {
	if e.Reason == "" {
		return string(e.Transport)
	}
	return fmt.Sprintf("%s (%s)", e.Transport, e.Reason)
}

// A printer keeps the first error, and keeps what peers have named from acting on the terminal.
type printer struct {
	w   io.Writer
	err error
}

func (p *printer) line(format string, args ...any) {
	if p.err == nil {
		_, p.err = fmt.Fprintln(p.w, terminal.Text(fmt.Sprintf(format, args...)))
	}
}

// WriteNames writes one name a line.
func WriteNames(w io.Writer, topics []Topic, withTypes bool) error {
	p := printer{w: w}
	for _, t := range topics {
		if withTypes {
			p.line("%s [%s]", t.Name, t.typeList())
		} else {
			p.line("%s", t.Name)
		}
	}
	return p.err
}

// WriteVerbose writes the published and the subscribed topics, with each endpoint's transport.
func WriteVerbose(w io.Writer, topics []Topic) error {
	p := printer{w: w}
	for _, section := range []struct {
		role          qos.Role
		heading, noun string
	}{{qos.Writer, "Published", "publisher"}, {qos.Reader, "Subscribed", "subscriber"}} {
		p.line("%s topics:", section.heading)
		for _, t := range topics {
			endpoints := t.withRole(section.role)
			if len(endpoints) > 0 {
				p.line(" * %s [%s] %s", t.Name, t.typeList(), english.Plural(len(endpoints), section.noun, ""))
			}
			for _, e := range endpoints {
				p.line("     %s: %s", e.who(), e.way())
			}
		}
		p.line("")
	}
	return p.err
}

// WriteInfo writes a topic's type and endpoints.
func WriteInfo(w io.Writer, t Topic, withQoS bool) error {
	p := printer{w: w}
	p.line("Type: %s", t.typeList())
	for _, role := range []qos.Role{qos.Writer, qos.Reader} {
		endpoints, noun := t.withRole(role), role.String()
		p.line("%s count: %d", strings.ToUpper(noun[:1])+noun[1:], len(endpoints))
		for _, e := range endpoints {
			if p.line("  %s: %s", e.who(), e.way()); withQoS {
				p.line("    type: %s", e.Type)
				p.line("    process: %s, pid %d on %s", e.Program, e.PID, e.Host)
				p.line("    gid: %s", e.GID)
				p.line("    qos: %s", e.QoS)
			}
		}
	}
	return p.err
}

func (q QoS) String() string {
	text := q.History.String()
	if q.History == qos.KeepLast {
		text += fmt.Sprint(" ", q.Depth)
	}
	parts := []string{text, q.Reliability.String(), q.Durability.String(), "liveliness " + q.Liveliness.String()}
	for i, d := range []time.Duration{q.Lease, q.Deadline, q.Lifespan} {
		if d > 0 {
			parts = append(parts, []string{"lease ", "deadline ", "lifespan "}[i]+d.String())
		}
	}
	return strings.Join(parts, ", ")
}
