package qoscheck

import (
	"fmt"
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/suggest"
)

const ruleUnknownRule = "unknown-rule"

var unknownRule = &Rule{
	Name:    ruleUnknownRule,
	Summary: "A setting or an ignore comment names a rule that does not exist.",
	Explanation: `The rule that was meant keeps its usual severity.

It is a warning.`,
}

// The rule lists the rules, itself included, so it cannot be complete in its declaration.
func init() {
	unknownRule.apply = func(c *checker) {
		settings := []config.Rules{c.System.Check.Rules}
		for _, topic := range c.System.Topics {
			settings = append(settings, topic.Rules)
		}
		for _, process := range c.System.Processes {
			settings = append(settings, process.Rules)
		}
		for _, rules := range settings {
			for name, setting := range rules {
				if f, unknown := misnamed(name, setting.Position); unknown {
					c.report(scope{}, f)
				}
			}
		}
	}
}

// misnamed returns the finding for a name that is no rule's.
func misnamed(name string, at finding.Position) (finding.Finding, bool) {
	names := RuleNames()
	if slices.Contains(names, name) {
		return finding.Finding{}, false
	}
	return finding.Finding{
		Rule: ruleUnknownRule, Severity: finding.Warning, Position: at,
		Message: fmt.Sprintf("there is no rule %q%s", name, suggest.Hint(name, names)),
		Fix:     "shmctl check --rules lists them",
	}, true
}
