package qoscheck

import (
	"maps"
	"slices"

	"github.com/shmctl/shmctl/config/validate"
)

// A Rule is one kind of finding. Its name does not change between releases.
type Rule struct {
	Name string
	// Summary is one sentence. Explanation gives the cause, the severity and the cure, in paragraphs.
	Summary, Explanation string

	// apply is nil for a rule whose findings are made while files are read.
	apply func(*checker)
}

const configExplanation = `It is about a configuration file, which check judges as shmctl validate does: an error is what Cyclone
DDS or RouDi refuses, and a warning is what they silently misread.`

// Rules returns every rule, worst first.
func Rules() []*Rule {
	rules := []*Rule{
		// Silent loss.
		qosIncompatible, mixedEligibility, latchedTopic, typeMismatch, nameTooLong,
		// Crashes.
		listenerLimit, portLimit, processLimit, subscriberLimit, noPool, poolTooSmall, readerDepth, loanSharedPointer,
		// Sizes that cannot be planned.
		unboundedSize, unknownType, badBound, tooLarge,
		// Falling off shared memory.
		historyKeepAll, transientLocalDepth, deadline, liveliness, ignoreLocal, durability,
		// Copies.
		notPOD, zeroCopy,
		// Files that disagree, or cannot be read.
		manifestMismatch, undeclaredTopic, overrideIgnored, manifestRule, unknownRule, syntaxError, unreadable, nothingToCheck,
	}
	// Those of shmctl validate come last.
	configRules := validate.Rules()
	for _, name := range slices.Sorted(maps.Keys(configRules)) {
		if !slices.ContainsFunc(rules, func(rule *Rule) bool { return rule.Name == name }) {
			rules = append(rules, &Rule{Name: name, Summary: configRules[name], Explanation: configExplanation})
		}
	}
	return rules
}

// RuleNames lists the names of [Rules].
func RuleNames() []string {
	var names []string
	for _, rule := range Rules() {
		names = append(names, rule.Name)
	}
	return names
}
