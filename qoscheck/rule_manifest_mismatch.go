package qoscheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
)

var manifestMismatch = &Rule{
	Name:    "manifest-mismatch",
	Summary: "The code and the manifest disagree about an endpoint.",
	Explanation: `The pools are sized, and the verdicts given, for what the manifest says. An endpoint in the code is
compared with those that the manifest lists on its topic: in processes of its own package if there are
any. A relative name is taken to be in the root namespace.

It is a warning when the QoS differs, when the manifest lists nothing at that end of the topic, and when
a process's package was scanned in full and lacks an endpoint that the manifest gives it.`,
	apply: func(c *checker) {
		bySite := map[*Site][]*Endpoint{}
		for _, e := range c.endpoints {
			if e.Site != nil && e.declared != nil {
				bySite[e.Site] = append(bySite[e.Site], e)
			}
		}
		for _, alternatives := range bySite {
			compareWithManifest(c, alternatives)
		}
		findMissingCode(c)
	},
}

// compareWithManifest is content if the manifest describes any of the alternatives of a site.
func compareWithManifest(c *checker, alternatives []*Endpoint) {
	var nearest struct {
		code, manifest *Endpoint
		keys           []string
	}
	for _, e := range alternatives {
		counterparts := e.counterparts()
		for _, other := range c.declared[e.declared.Name].endpoints {
			if other.Role != e.Role || !other.assumed && !slices.Contains(counterparts, other.listed) {
				continue
			}
			different := e.QoS.Differences(other.QoS) &^ Depth
			if e.QoS.History == qos.KeepLast && other.QoS.History == qos.KeepLast && e.QoS.Knows(Depth) && e.QoS.Kept() != other.QoS.Kept() {
				different |= Depth
			}
			if keys := different.keys(); nearest.code == nil || len(keys) < len(nearest.keys) {
				nearest.code, nearest.manifest, nearest.keys = e, other, keys
			}
		}
	}
	if e := alternatives[0]; nearest.code == nil {
		c.report(e.scope(), finding.Finding{
			Severity: finding.Warning,
			Position: e.Position,
			Message:  fmt.Sprintf("the manifest does not list this %s of %s", e.Role, e.Topic),
			Related:  []finding.Note{{Position: e.declared.Position, Message: "the topic"}},
			Fix:      "add it to its process in the manifest",
		})
		return
	}
	if len(nearest.keys) == 0 {
		return
	}
	var differences []string
	for _, key := range nearest.keys {
		policy := PolicyNamed(key)
		differences = append(differences, fmt.Sprintf("%s is %v here and %v there", key, nearest.code.QoS.value(policy), nearest.manifest.QoS.value(policy)))
	}
	c.report(nearest.manifest.scope(), finding.Finding{
		Severity: finding.Warning,
		Position: nearest.code.Position,
		Message:  fmt.Sprintf("the %s of %s differs from the manifest: %s", nearest.code.Role, nearest.code.Topic, strings.Join(differences, ", ")),
		Related:  notes([]*Endpoint{nearest.manifest}, nearest.keys[0]),
		Fix:      "make them agree: the pools are planned for the manifest's QoS",
	})
}

// findMissingCode reports listed endpoints that their package does not create. The last part of a name
// is enough for a match, since the manifest has the namespaces that the code lacks.
func findMissingCode(c *checker) {
	type end struct {
		pkg, name string
		role      qos.Role
	}
	base := func(name string) string { return name[strings.LastIndexByte(name, '/')+1:] }
	scanned, created := map[string]bool{}, map[end]bool{}
	for _, site := range c.Source.Sites {
		if site.Test || site.Package == "" {
			continue
		}
		scanned[site.Package] = true
		for _, topic := range site.Topics {
			if site.DefaultTopic {
				topic = ""
			}
			created[end{site.Package, base(topic), site.Role}] = true
		}
	}
	remaps := func(p *config.Process) bool {
		return p.Launch != "" || p.LaunchedBy != nil || slices.ContainsFunc(p.Args, func(arg string) bool { return strings.Contains(arg, ":=") })
	}
	for _, e := range c.endpoints {
		if e.Process == nil || !scanned[e.Process.Package] || remaps(e.Process) || e.plain() {
			continue
		}
		if pkg := e.Process.Package; !created[end{pkg, base(e.Topic), e.Role}] && !created[end{pkg, "", e.Role}] {
			c.report(e.scope(), finding.Finding{
				Severity: finding.Warning,
				Position: e.Position,
				Message:  fmt.Sprintf("package %s has no %s of %s", pkg, e.Role, e.Topic),
				Fix:      "remove it from the manifest, unless a library of another package creates it",
			})
		}
	}
}
