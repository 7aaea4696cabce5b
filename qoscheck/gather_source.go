package qoscheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
)

// fullName returns what a name in the code becomes in its node, or "" if that is unknown. Where a launch
// file will put the node, the code does not say.
func fullName(written string, node *Node) string {
	if node == nil || strings.HasPrefix(written, "/") && node.Namespace == UnknownNamespace {
		node = &Node{}
	}
	full, err := rosname.Resolve(written, node.Namespace, node.Name)
	if err != nil || written == "" {
		return ""
	}
	return full
}

func (e *Endpoint) absolute() bool { return strings.HasPrefix(e.Topic, "/") }

type topicEnd struct {
	name string
	role qos.Role
}

// addSource turns each site into an endpoint for each of its alternatives. Their topics are kept apart
// from the manifest's, which describe the same endpoints again.
func (c *checker) addSource() {
	overrides := c.overridesByTopic()
	for _, site := range c.Source.Sites {
		var endpoints []*Endpoint
		for _, written := range site.Topics {
			full := fullName(written, site.Node)
			for _, q := range site.QoS {
				e := Endpoint{Position: site.Position, Role: site.Role, Topic: written, Type: site.Type, QoS: q, Site: site}
				endpoints = append(endpoints, overridden(e, overrides[topicEnd{full, site.Role}])...)
			}
		}
		for _, e := range endpoints {
			e.Alternatives = len(endpoints)
			c.addFound(e)
		}
	}
	c.addLoneOverrides()
}

// addFound files an endpoint from the source under its topic. Tests are no part of any topic.
func (c *checker) addFound(e *Endpoint) {
	full := fullName(e.Topic, e.Site.Node)
	if full == "" || e.Site.Test {
		c.add(nil, e)
		return
	}
	if c.found[full] == nil {
		c.found[full] = &Topic{Name: full}
		c.topics = append(c.topics, c.found[full])
	}
	if topic := c.declared[full]; topic != nil {
		e.declared = topic.declared
	}
	if e.Site.Node != nil {
		e.noLoan = c.whySiteCopies(e)
	}
	c.add(c.found[full], e)
}

func (c *checker) overridesByTopic() map[topicEnd][]*Override {
	overrides := map[topicEnd][]*Override{}
	seen := map[Override]bool{}
	for _, o := range c.Source.Overrides {
		if effect := (Override{NodeName: o.NodeName, Role: o.Role, Topic: o.Topic, QoS: o.QoS}); !o.Test && !seen[effect] {
			key := topicEnd{o.Topic, o.Role}
			seen[effect], overrides[key] = true, append(overrides[key], o)
		}
	}
	return overrides
}

// addresses reports whether an override may be meant for a site on its topic.
func (o *Override) addresses(site *Site) bool {
	return !site.Test && (o.NodeName == "" || site.Node.Name == "" || o.NodeName == site.Node.Name)
}

// overridden returns e as each of the parameter files that can change it leaves it, or else as it is.
func overridden(e Endpoint, overrides []*Override) []*Endpoint {
	var endpoints []*Endpoint
	for _, o := range overrides {
		if changed := o.QoS.Known & e.Site.Overridable; changed != 0 && o.addresses(e.Site) {
			variant := e
			variant.QoS, variant.override = e.QoS.With(changed, o.QoS), o
			if !slices.ContainsFunc(endpoints, func(other *Endpoint) bool { return other.QoS == variant.QoS }) {
				endpoints = append(endpoints, &variant)
			}
		}
	}
	if endpoints == nil {
		return []*Endpoint{&e}
	}
	return endpoints
}

// addressed returns the endpoints from code that an override may be meant for.
func (o *Override) addressed(topic *Topic) []*Endpoint {
	if topic == nil {
		return nil
	}
	var addressed []*Endpoint
	for _, e := range topic.endpoints {
		if e.Site.Node == nil {
			break // Those from parameter files come last.
		}
		if e.Role == o.Role && o.addresses(e.Site) {
			addressed = append(addressed, e)
		}
	}
	return addressed
}

// addLoneOverrides adds the endpoints that only a parameter file tells of, since their code is not here.
func (c *checker) addLoneOverrides() {
	for _, o := range c.Source.Overrides {
		if o.Test || len(o.addressed(c.found[o.Topic])) > 0 {
			continue
		}
		site := &Site{Place: o.Place, Role: o.Role, Topics: []string{o.Topic}, QoS: []QoS{o.QoS}, Via: "qos_overrides"}
		c.addFound(&Endpoint{Position: o.Position, Role: o.Role, Topic: o.Topic, QoS: o.QoS, Site: site, Alternatives: 1, override: o})
	}
}

// counterparts returns the manifest's endpoints that may describe one from code: those in a process of
// its package if there are any, and else those in processes that name no package.
func (e *Endpoint) counterparts() []*config.Endpoint {
	if e.declared == nil {
		return nil
	}
	listed := e.declared.Publishers
	if e.Role == qos.Reader {
		listed = e.declared.Subscriptions
	}
	if e.Site.Package == "" {
		return listed
	}
	for _, name := range []string{e.Site.Package, ""} {
		if matching := slices.DeleteFunc(slices.Clone(listed), func(l *config.Endpoint) bool { return l.Process.Package != name }); len(matching) > 0 {
			return matching
		}
	}
	return nil
}

// borrows reports whether a subscription from code runs with subscriber loans.
func (c *checker) borrows(e *Endpoint) bool {
	return c.Setup.Loans || slices.ContainsFunc(e.counterparts(), func(l *config.Endpoint) bool { return subscriberLoans(l.Process) })
}

func (c *checker) whySiteCopies(e *Endpoint) string {
	switch {
	case e.Site.Node.Python:
		return "rclpy has no loans"
	case e.Role == qos.Writer && e.Site.Borrow == nil:
		return "the publisher does not call borrow_loaned_message"
	case e.Role == qos.Reader && !c.borrows(e):
		return "subscriber loans are off"
	}
	return ""
}

// listedTopics returns the manifest's topics, and those from the source that it lacks.
func (c *checker) listedTopics() []*Topic {
	topics := slices.DeleteFunc(slices.Clone(c.topics), func(t *Topic) bool { return t.declared == nil && c.declared[t.Name] != nil })
	slices.SortFunc(topics, func(a, b *Topic) int { return cmp.Compare(a.Name, b.Name) })
	return topics
}

// describedByManifest reports whether an endpoint from code is beyond doubt on a topic of the manifest,
// and not just on one of the same name in a package that the manifest does not run.
func (e *Endpoint) describedByManifest() bool {
	if e.declared == nil || len(e.Site.Topics) > 1 {
		return false
	}
	listed := len(e.declared.Publishers) + len(e.declared.Subscriptions)
	return listed == 0 || e.absolute() || len(e.counterparts()) > 0
}
