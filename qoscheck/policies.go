package qoscheck

import (
	"encoding/json"

	"github.com/shmctl/shmctl/ddsbridge/qos"
)

// Policies is a set of the fields of a [qos.Profile].
type Policies uint16

// The policies.
const (
	History Policies = 1 << iota
	Depth
	Reliability
	Durability
	Liveliness
	Deadline
	Lifespan
	Lease
	IgnoreLocal

	AllPolicies = IgnoreLocal<<1 - 1
)

// policyKeys holds the manifest's key for each policy, in the order of their bits.
var policyKeys = [...]string{"history", "depth", "reliability", "durability", "liveliness", "deadline", "lifespan", "lease", "ignore_local"}

// PolicyNamed returns the policy with a key of the manifest, or none.
func PolicyNamed(key string) Policies {
	for bit, name := range policyKeys {
		if name == key {
			return 1 << bit
		}
	}
	return 0
}

func (p Policies) keys() []string {
	var keys []string
	for bit, name := range policyKeys {
		if p&(1<<bit) != 0 {
			keys = append(keys, name)
		}
	}
	return keys
}

// A QoS is a profile of which only some policies are known. The others are zero.
type QoS struct {
	qos.Profile
	Known Policies
}

// Exactly returns the QoS of which all is known.
func Exactly(profile qos.Profile) QoS { return QoS{profile, AllPolicies} }

// Knows reports whether all of policies are known.
func (q QoS) Knows(policies Policies) bool { return q.Known&policies == policies }

// With returns q with the given policies taken from other, whether other knows them or not.
func (q QoS) With(policies Policies, other QoS) QoS {
	take(policies&History, &q.History, other.History)
	take(policies&Depth, &q.Depth, other.Depth)
	take(policies&Reliability, &q.Reliability, other.Reliability)
	take(policies&Durability, &q.Durability, other.Durability)
	take(policies&Liveliness, &q.Liveliness, other.Liveliness)
	take(policies&Deadline, &q.Deadline, other.Deadline)
	take(policies&Lifespan, &q.Lifespan, other.Lifespan)
	take(policies&Lease, &q.Lease, other.Lease)
	take(policies&IgnoreLocal, &q.IgnoreLocal, other.IgnoreLocal)
	q.Known = q.Known&^policies | other.Known&policies
	return q
}

func take[T any](wanted Policies, field *T, value T) {
	if wanted != 0 {
		*field = value
	}
}

// Differences returns the policies that both know and in which they differ.
func (q QoS) Differences(other QoS) Policies {
	var different Policies
	for policy := Policies(1); policy <= IgnoreLocal; policy <<= 1 {
		if q.Known&other.Known&policy != 0 && q.With(policy, other) != q {
			different |= policy
		}
	}
	return different
}

// deciding returns the policies on which the route of such an endpoint depends.
func (q QoS) deciding(role qos.Role) Policies {
	policies := AllPolicies &^ (Depth | Lifespan)
	if role == qos.Writer && q.Durability == qos.TransientLocal && q.History == qos.KeepLast {
		policies |= Depth
	}
	return policies
}

// value returns a policy as the JSON output has it: nil when it is unknown or has no meaning.
func (q QoS) value(policy Policies) any {
	if !q.Knows(policy) {
		return nil
	}
	duration := q.Lease
	switch policy {
	case History:
		return q.History
	case Depth:
		if q.History == qos.KeepAll {
			return nil
		}
		return q.Kept()
	case Reliability:
		return q.Reliability
	case Durability:
		return q.Durability
	case Liveliness:
		return q.Liveliness
	case IgnoreLocal:
		return q.IgnoreLocal
	case Deadline:
		duration = q.Deadline
	case Lifespan:
		duration = q.Lifespan
	}
	if duration == 0 {
		return "infinite"
	}
	return duration.String()
}

// MarshalJSON writes every policy under the manifest's key, with null for those that are unknown.
func (q QoS) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for bit, key := range policyKeys {
		value, err := json.Marshal(q.value(1 << bit))
		if err != nil {
			return nil, err
		}
		text = append(append(append(text, `"`+key+`":`...), value...), ',')
	}
	text[len(text)-1] = '}'
	return text, nil
}
