package qos

import (
	"fmt"
	"slices"
	"strings"
)

// History says which samples an endpoint keeps.
type History uint8

// The history policies.
const (
	KeepLast History = iota
	KeepAll
)

var historyNames = []string{"keep_last", "keep_all"}

func (h History) String() string { return historyNames[h] }

// MarshalText returns ROS's name for the policy.
func (h History) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText reads ROS's name for the policy, in any letter case.
func (h *History) UnmarshalText(text []byte) error { return parsePolicy(h, historyNames, text) }

// Reliability says whether lost samples are sent again.
type Reliability uint8

// The reliability policies.
const (
	Reliable Reliability = iota
	BestEffort
)

var reliabilityNames = []string{"reliable", "best_effort"}

func (r Reliability) String() string { return reliabilityNames[r] }

// MarshalText returns ROS's name for the policy.
func (r Reliability) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads ROS's name for the policy, in any letter case.
func (r *Reliability) UnmarshalText(text []byte) error { return parsePolicy(r, reliabilityNames, text) }

// Durability says whether late readers get earlier samples.
type Durability uint8

// The durability policies, weakest first. ROS has only the first two.
const (
	Volatile Durability = iota
	TransientLocal
	Transient
	Persistent
)

var durabilityNames = []string{"volatile", "transient_local", "transient", "persistent"}

func (d Durability) String() string { return durabilityNames[d] }

// MarshalText returns ROS's name for the policy.
func (d Durability) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads ROS's name for the policy, in any letter case.
func (d *Durability) UnmarshalText(text []byte) error { return parsePolicy(d, durabilityNames, text) }

// Liveliness says who asserts that a writer is alive.
type Liveliness uint8

// The liveliness policies, weakest first. ROS has no ManualByParticipant.
const (
	Automatic Liveliness = iota
	ManualByParticipant
	ManualByTopic
)

var livelinessNames = []string{"automatic", "manual_by_participant", "manual_by_topic"}

func (l Liveliness) String() string { return livelinessNames[l] }

// MarshalText returns ROS's name for the policy.
func (l Liveliness) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads ROS's name for the policy, in any letter case.
func (l *Liveliness) UnmarshalText(text []byte) error { return parsePolicy(l, livelinessNames, text) }

// parsePolicy relies on names starting with the policy that rmw_cyclonedds takes for system_default.
func parsePolicy[P ~uint8](policy *P, names []string, text []byte) error {
	word := fold(string(text))
	index := slices.IndexFunc(names, func(name string) bool { return fold(name) == word })
	if index < 0 && word != "systemdefault" {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(names, ", "))
	}
	*policy = P(max(index, 0))
	return nil
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// fold makes KEEP_LAST, KeepLast and keep-last one word.
func fold(name string) string { return separators.Replace(strings.ToLower(name)) }
