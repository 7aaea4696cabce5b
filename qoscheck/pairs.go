package qoscheck

// pairSeverity explains eachBrokenPair to the user.
const pairSeverity = `It is an error in a manifest. Source code does not say which nodes run together or how their topics are
remapped. There it is an error when both ends are beyond doubt and use an absolute name, or are in one
package that has no other publisher to serve the subscription. Otherwise it is a warning.`

// eachBrokenPair visits each subscription of the routes that are broken, and says whether it is certain
// to meet one of the route's publishers in the running system.
func (c *checker) eachBrokenPair(broken func(*Route) bool, visit func(r *Route, reader *Endpoint, certain bool)) {
	for _, topic := range c.topics {
		served := map[*Endpoint]bool{}
		for _, route := range topic.Routes {
			if _, reader, complete := route.pair(); complete && !route.typesDiffer && len(route.mismatches) == 0 && !broken(route) {
				served[reader] = true
			}
		}
		for _, route := range topic.Routes {
			_, first, complete := route.pair()
			if !complete || !broken(route) {
				continue
			}
			writers := summarize(route.Publishers)
			for _, reader := range route.Subscriptions {
				if writers.worthReporting(reader, served[first]) {
					visit(route, reader, writers.meet(reader, served[first]))
				}
			}
		}
	}
}

// A crowd sums up the publishers of a route, so that a subscription is not compared with each.
type crowd struct {
	listed, absolute bool
	// fixed says that one of them has only one QoS.
	fixed bool
	// packages holds the packages with a publisher, and whether one of them is certain.
	packages map[string]bool
}

func summarize(publishers []*Endpoint) crowd {
	writers := crowd{packages: map[string]bool{}}
	for _, e := range publishers {
		if e.Site == nil {
			writers.listed = writers.listed || e.certain()
			continue
		}
		writers.fixed = writers.fixed || len(e.Site.QoS) == 1
		writers.absolute = writers.absolute || e.certain() && e.absolute()
		writers.packages[e.Site.Package] = writers.packages[e.Site.Package] || e.certain()
	}
	return writers
}

// worthReporting can only be false when the subscription has a publisher that does serve it.
func (w crowd) worthReporting(reader *Endpoint, served bool) bool {
	if reader.Site == nil || !served {
		return true
	}
	if len(reader.Site.QoS) > 1 && !w.fixed {
		return false // Both ends choose their QoS, as a rule by the same setting.
	}
	// In another package, a relative name is as likely another topic that is called the same.
	_, samePackage := w.packages[reader.Site.Package]
	return samePackage || reader.absolute()
}

func (w crowd) meet(reader *Endpoint, served bool) bool {
	if reader.Site == nil {
		return reader.certain() && w.listed
	}
	return reader.certain() && (w.absolute && reader.absolute() || !served && w.packages[reader.Site.Package])
}
