package qoscheck

import (
	"fmt"
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/finding"
)

// obstacleRule returns the rule for one of the policies that keep an endpoint off shared memory.
func obstacleRule(name, summary, cause, fix string) *Rule {
	return &Rule{
		Name:    name,
		Summary: summary,
		Explanation: cause + ` Cyclone DDS then uses the network for that endpoint, and does not say so.

It is an error on a topic that the manifest declares, unless the process has shm = "off". Elsewhere it
is a warning.`,
		apply: func(c *checker) {
			for _, e := range c.endpoints {
				for _, obstacle := range e.obstacles() {
					if obstacle.Rule == name && !e.meantForNetwork() {
						reportObstacle(c, e, obstacle.Key, obstacle.Reason, fix)
					}
				}
			}
		},
	}
}

func reportObstacle(c *checker, e *Endpoint, key, reason, fix string) {
	at, who := e.where(key), fmt.Sprintf("%s of %s", e.who(), e.topicName())
	if e.Site == nil && at == (&Endpoint{assumed: true, declared: e.declared}).where(key) {
		who = e.Topic // The topic's own setting is reported once for all of its endpoints.
	}
	c.report(e.scope(), finding.Finding{
		Severity: errorIf(e.meantForSharedMemory()),
		Position: at,
		Message:  fmt.Sprintf("%s%s is off shared memory: %s", e.hedge(), who, reason),
		Fix:      fix,
	})
}

func isOff(e *config.Endpoint) bool { return e.Process.Shm == config.ShmOff }

func allOff(endpoints []*config.Endpoint) bool {
	return len(endpoints) > 0 && !slices.ContainsFunc(endpoints, func(e *config.Endpoint) bool { return !isOff(e) })
}

// meantForNetwork reports whether the endpoint is off shared memory whatever its QoS.
func (e *Endpoint) meantForNetwork() bool {
	switch {
	case e.assumed:
		return allOff(slices.Concat(e.declared.Publishers, e.declared.Subscriptions))
	case e.Site != nil:
		return allOff(e.counterparts())
	}
	return e.off != ""
}

// meantForSharedMemory reports whether the manifest counts on the endpoint, as we see it, using shared memory.
func (e *Endpoint) meantForSharedMemory() bool {
	return e.Site == nil || e.describedByManifest() && len(e.Site.QoS) == 1
}
