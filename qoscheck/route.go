package qoscheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// A Verdict is how messages get from a publisher to a subscription.
type Verdict string

// The verdicts.
const (
	ZeroCopy Verdict = "zero_copy"
	// Copy is shared memory with a copy: the message is serialized, or copied in or out.
	Copy    Verdict = "copy"
	Network Verdict = "network"
	Lost    Verdict = "lost"
	Unknown Verdict = "unknown"
)

// A Topic is a name and the routes that its messages take.
type Topic struct {
	Name string
	// Routes cover each pair of a publisher and a subscription once. If one of the two ends was not
	// found, they say what the other does with a peer like itself.
	Routes []*Route

	// declared is nil for a topic that was found in the source.
	declared  *config.Topic
	endpoints []*Endpoint
}

// A Route is the verdict on every pair of its publishers and its subscriptions. Endpoints that are
// alike share their routes, so a topic with hundreds at each end has only a few.
type Route struct {
	Publishers, Subscriptions []*Endpoint
	Verdict                   Verdict
	Reason                    string

	typesDiffer bool
	mismatches  []qos.Mismatch
	// mixed marks a publisher that is off shared memory, in a process that has it, with a reliable
	// subscription that is on it.
	mixed bool
}

// pair returns a publisher and a subscription that stand for the route, if it has both.
func (r *Route) pair() (writer, reader *Endpoint, complete bool) {
	if len(r.Publishers) == 0 || len(r.Subscriptions) == 0 {
		return nil, nil, false
	}
	return r.Publishers[0], r.Subscriptions[0], true
}

func (r *Route) whyMismatched() string {
	var reasons []string
	for _, mismatch := range r.mismatches {
		reasons = append(reasons, mismatch.String())
	}
	return strings.Join(reasons, "; ")
}

// alike groups the endpoints in a role by all that a verdict depends on.
func (t *Topic) alike(role qos.Role) [][]*Endpoint {
	type likeness struct {
		typeName, off, noLoan string
		qos                   QoS
		assumed               bool
		// home is set where a mixed pair may be within one process.
		home any
	}
	obstructed, reading := map[any]bool{}, map[any]bool{}
	for _, e := range t.endpoints {
		if e.Role == qos.Reader {
			reading[e.home()] = true
		} else if len(e.obstacles()) > 0 {
			obstructed[e.home()] = true
		}
	}
	var groups [][]*Endpoint
	index := map[likeness]int{}
	for _, e := range t.endpoints {
		if e.Role != role {
			continue
		}
		key := likeness{typeName: e.Type, off: e.off, noLoan: e.noLoan, qos: QoS{}.With(e.QoS.deciding(role), e.QoS), assumed: e.assumed}
		if obstructed[e.home()] && reading[e.home()] {
			key.home = e.home()
		}
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], e)
	}
	return groups
}

func (c *checker) route(t *Topic) {
	writers, readers := t.alike(qos.Writer), t.alike(qos.Reader)
	if len(writers) == 0 || len(readers) == 0 {
		for _, group := range slices.Concat(writers, readers) {
			t.Routes = append(t.Routes, c.halfRoute(group))
		}
		return
	}
	for _, publishers := range writers {
		first := len(t.Routes)
		for _, subscriptions := range readers {
			route := &Route{Publishers: publishers, Subscriptions: subscriptions}
			c.judge(route, publishers[0], subscriptions[0])
			t.Routes = append(t.Routes, route)
		}
		if routes := t.Routes[first:]; slices.ContainsFunc(routes, func(r *Route) bool { return r.Verdict == Network }) {
			for _, route := range routes {
				if route.Verdict == ZeroCopy {
					route.Verdict, route.Reason = Copy, "the publisher also serializes each message for a subscription on the network"
				}
			}
		}
	}
}

// halfRoute judges endpoints whose other end is not in sight, against a peer that is no obstacle.
func (c *checker) halfRoute(group []*Endpoint) *Route {
	e, route := group[0], &Route{}
	peer := *e
	peer.Process, peer.off, peer.noLoan = nil, "", ""
	if e.Role == qos.Writer {
		route.Publishers, peer.Role = group, qos.Reader
		peer.QoS = Exactly(qos.SensorData())
		c.judge(route, e, &peer)
	} else {
		route.Subscriptions, peer.Role = group, qos.Writer
		peer.QoS = Exactly(qos.Profile{Durability: e.QoS.Durability, Deadline: e.QoS.Deadline, Liveliness: e.QoS.Liveliness, Lease: e.QoS.Lease})
		c.judge(route, &peer, e)
	}
	return route
}

func (c *checker) judge(r *Route, writer, reader *Endpoint) {
	if r.typesDiffer = writer.Type != reader.Type && writer.Type != "" && reader.Type != ""; r.typesDiffer {
		r.Verdict, r.Reason = Lost, fmt.Sprintf("the publisher sends %s and the subscription takes %s", writer.Type, reader.Type)
		return
	}
	for _, mismatch := range qos.Mismatches(writer.QoS.Profile, reader.QoS.Profile) {
		if policy := PolicyNamed(mismatch.Key); writer.QoS.Knows(policy) && reader.QoS.Knows(policy) && !writer.plain() {
			r.mismatches = append(r.mismatches, mismatch)
		}
	}
	obstacle := cmp.Or(whyNotShared(reader), whyNotShared(writer))
	connects := qos.Connects(writer.QoS.Profile, reader.QoS.Profile)
	switch undecided := writer.undecided() | reader.undecided(); {
	case len(r.mismatches) > 0 && (obstacle != "" || undecided == 0 && !connects):
		r.Verdict, r.Reason = Lost, r.whyMismatched()
	case undecided != 0:
		r.Verdict, r.Reason = Unknown, whatIsUnknown(writer, reader)
	case obstacle != "":
		r.Verdict, r.Reason = Network, obstacle
		// Within one process Cyclone hands the message over directly.
		local := writer.home() != nil && writer.home() == reader.home()
		r.mixed = writer.off == "" && reader.shared() && reader.QoS.Reliability == qos.Reliable && !local
		if r.mixed && c.Setup.Uncured {
			r.Verdict, r.Reason = Lost, obstacle+", and reliable UDP to a subscription on shared memory stalls"
		}
	case !connects:
		r.Verdict, r.Reason = Lost, "the subscription asks for earlier messages, and the publisher keeps none in shared memory"
	default:
		r.Verdict, r.Reason = c.copies(writer, reader)
		if len(r.mismatches) > 0 {
			r.Reason = "only shared memory delivers it: " + r.whyMismatched()
		}
	}
}

func whyNotShared(e *Endpoint) string {
	if obstacles := e.obstacles(); len(obstacles) > 0 && e.off == "" {
		return fmt.Sprintf("for the %s, %s", e.Role, obstacles[0].Reason)
	}
	return e.off
}

func whatIsUnknown(writer, reader *Endpoint) string {
	e := writer
	if e.undecided() == 0 {
		e = reader
	}
	if e.QoS.Known&^IgnoreLocal == 0 {
		return fmt.Sprintf("the %s's QoS is unknown", e.Role)
	}
	return fmt.Sprintf("unknown of the %s: %s", e.Role, strings.Join(e.undecided().keys(), ", "))
}

// copies judges a pair that shared memory connects.
func (c *checker) copies(writer, reader *Endpoint) (Verdict, string) {
	if writer.plain() {
		return ZeroCopy, "it is a plain iceoryx topic"
	}
	typeName := cmp.Or(writer.Type, reader.Type)
	message := c.message(typeName)
	if message != nil && !message.POD() {
		path, field := message.WhyNotPOD()
		return Copy, fmt.Sprintf("%s is not POD: %s is %s", typeName, path, field.Type)
	}
	switch noLoan := cmp.Or(writer.noLoan, reader.noLoan); {
	case noLoan != "":
		return Copy, noLoan
	case writer.QoS.Durability != qos.Volatile:
		return Copy, "a transient_local publisher also serializes each message"
	case message == nil:
		return Unknown, "it uses shared memory, but without the type's definition it is unknown whether it is POD"
	case writer.Site == nil:
		return ZeroCopy, typeName + " is POD, so the publisher can borrow its messages"
	}
	return ZeroCopy, typeName + " is POD and is borrowed"
}
