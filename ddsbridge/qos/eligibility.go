package qos

import (
	"fmt"

	"github.com/shmctl/shmctl/rmwshm/limits"
)

// An Obstacle is a policy that keeps an endpoint off shared memory.
type Obstacle struct {
	// Rule names the obstacle in findings.
	Rule string
	// Key is the manifest's key for the policy.
	Key string
	// Reason is a phrase such as "history is keep_all".
	Reason string
}

// The values of Obstacle.Rule.
const (
	RuleKeepAll      = "history-keep-all"
	RuleDurability   = "durability"
	RuleLatchedDepth = "transient-local-depth"
	RuleDeadline     = "deadline"
	RuleLiveliness   = "liveliness"
	RuleIgnoreLocal  = "ignore-local"
)

// Obstacles returns every reason why Cyclone DDS keeps such an endpoint on the network although its
// process has shared memory. The first is the deciding one. The message type never matters.
func (p Profile) Obstacles(role Role) []Obstacle {
	var found []Obstacle
	add := func(rule, key, format string, args ...any) {
		found = append(found, Obstacle{Rule: rule, Key: key, Reason: fmt.Sprintf(format, args...)})
	}
	if p.History == KeepAll {
		add(RuleKeepAll, "history", "history is keep_all")
	}
	if p.Durability > TransientLocal {
		add(RuleDurability, "durability", "durability is %s", p.Durability)
	}
	if role == Writer && p.History == KeepLast && p.Durability == TransientLocal && p.Latched() > limits.History {
		add(RuleLatchedDepth, "depth", "a transient_local publisher keeps %d samples, and iceoryx at most %d", p.Latched(), limits.History)
	}
	if p.Deadline != 0 {
		add(RuleDeadline, "deadline", "it has a deadline of %s", p.Deadline)
	}
	if p.Liveliness != Automatic {
		add(RuleLiveliness, "liveliness", "liveliness is %s", p.Liveliness)
	}
	if p.IgnoreLocal {
		add(RuleIgnoreLocal, "ignore_local", "it ignores local publications")
	}
	return found
}

// Eligible reports whether such an endpoint uses shared memory in a process that has it.
func (p Profile) Eligible(role Role) bool { return len(p.Obstacles(role)) == 0 }

// QueueCapacity returns the length of the iceoryx queue that Cyclone DDS gives such a reader.
func (p Profile) QueueCapacity() int { return min(p.Kept(), limits.QueueCapacity) }

// HistoryRequest returns how many earlier samples such a reader asks iceoryx for.
func (p Profile) HistoryRequest() int {
	if p.Reliability == Reliable && p.Durability == TransientLocal {
		return p.Kept()
	}
	return 0
}
