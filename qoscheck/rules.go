package qoscheck

// A Rule is one kind of finding. Its name does not change between releases.
type Rule struct {
	Name string
	// Summary is one sentence. Explanation gives the cause, the severity and the cure, in paragraphs.
	Summary, Explanation string

	// apply is nil for a rule whose findings are made while files are read.
	apply func(*checker)
}

// Rules returns every rule, worst first.
func Rules() []*Rule {
	return []*Rule{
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
		manifestMismatch, undeclaredTopic, overrideIgnored, manifestRule, unknownRule, syntaxError, unreadable,
	}
}

// RuleNames lists the names of [Rules].
func RuleNames() []string {
	var names []string
	for _, rule := range Rules() {
		names = append(names, rule.Name)
	}
	return names
}
