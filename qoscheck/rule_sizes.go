package qoscheck

import "github.com/shmctl/shmctl/config/plan"

// The planner makes the findings of these rules.

var unboundedSize = &Rule{
	Name:    plan.RuleUnbounded,
	Summary: "A topic of the manifest has no largest message.",
	Explanation: `Its type has a sequence without a bound, so no pool can be sized for it. Give the topic bounds or a
max_size.

It is an error, unless no publisher of the topic uses shared memory.`,
}

var unknownType = &Rule{
	Name:    plan.RuleUnknownType,
	Summary: "The definition of a type in the manifest is missing or broken.",
	Explanation: `Definitions are looked for in the manifest's interfaces, then in AMENT_PREFIX_PATH, then among the
standard ones that shmctl carries. A max_size stands in for a definition that is not at hand.

It is an error.`,
}

var badBound = &Rule{
	Name:    plan.RuleBadBound,
	Summary: "A bound in the manifest does not fit the topic's type.",
	Explanation: `It names no string or sequence of the type, or contradicts the topic's other sizes.

It is an error.`,
}

var tooLarge = &Rule{
	Name:    plan.RuleTooLarge,
	Summary: "A message, a pool or the whole plan is larger than it may be.",
	Explanation: `iceoryx addresses a pool with 32 bits, so a pool holds less than 4 GiB. The manifest's budget bounds
all pools together.

It is an error.`,
}
