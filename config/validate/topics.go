package validate

import (
	"fmt"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/internal/finding"
)

// Topics reports the topics of a system that fit no pool of the RouDi files among reports, and those
// whose size cannot be worked out.
func Topics(system *config.System, reports []Report) []finding.Finding {
	sizes, findings := plan.Measure(system)
	for _, report := range reports {
		if report.Segments == nil {
			continue
		}
		for _, topic := range plan.Fit(system, sizes, report.Segments).Homeless {
			findings = append(findings, NoPool(topic, sizes, report.Name))
		}
	}
	system.Quote(findings)
	return findings
}

// NoPool is the finding for a topic that is too large for every pool in file.
func NoPool(topic *config.Topic, sizes plan.Sizes, file string) finding.Finding {
	return finding.Finding{
		Rule: "no-pool", Severity: finding.Error, Position: topic.Position,
		Message: fmt.Sprintf("a message of %s can have %d bytes, and with its header it fits no pool of %s", topic.Name, sizes[topic].Max, file),
		Fix:     fmt.Sprintf("add a pool with size = %d; shmctl plan works out the count", sizes.PoolSize(topic)),
	}
}
