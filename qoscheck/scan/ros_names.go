package scan

import (
	"encoding"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosname"
	"github.com/shmctl/shmctl/qoscheck"
)

// libraries are the namespaces and modules whose names we know, and never look for in the workspace.
var libraries = []string{
	"std", "chrono", "rclcpp", "rclcpp_action", "rclcpp_lifecycle", "rclpy", "tf2_ros", "message_filters", "image_transport", "copy",
}

// split returns the first and the last part of a qualified name. The first is empty if there is only one.
func split(name string) (root, last string) {
	root, _, qualified := strings.Cut(name, "::")
	if !qualified {
		return "", name
	}
	return root, name[strings.LastIndex(name, "::")+2:]
}

// libraryName returns the last part of a name that is a library's. So is a name without a namespace
// that the workspace does not define: it came in through a using directive or an import of everything.
func libraryName(name string) string {
	if root, last := split(name); root == "" || slices.Contains(libraries, root) || strings.HasPrefix(root, "Qo") {
		return last
	}
	return ""
}

// wellKnown reports whether a name needs no lookup.
func wellKnown(name string) bool {
	root, _ := split(name)
	return slices.Contains(libraries, root) || interfaceName(name) != "" || strings.HasPrefix(name, "rmw_") || strings.HasPrefix(name, "RMW_")
}

// interfaceName returns the ROS name of a type such as std_msgs::msg::String, or "".
func interfaceName(name string) string {
	parts := strings.Split(name, "::")
	if len(parts) != 3 || parts[1] != "msg" && parts[1] != "srv" && parts[1] != "action" {
		return ""
	}
	// String_<Allocator> is the template behind String.
	full, _ := rosname.Type(strings.TrimSuffix(name, "_"), parts[1])
	return full
}

// named returns the value of a name that the workspace does not define.
func named(name string) value {
	last := libraryName(name)
	preset, isPreset := strings.CutPrefix(strings.TrimPrefix(strings.TrimPrefix(last, "rmw_"), "rcl_action_"), "qos_profile_")
	if _, member, inEnum := strings.Cut(name, "QoSPresetProfiles::"); inEnum {
		preset, isPreset = member, true
	}
	if preset == "status_default" || preset == "rosout_default" {
		preset = map[string]string{"status_default": "action_status_default", "rosout_default": "rosout"}[preset]
	}
	if q, known := qos.Preset(preset); isPreset && known {
		return profileOf(q)
	}
	switch last {
	case "true", "True":
		return value{kind: number, number: 1}
	case "false", "False", "RMW_QOS_POLICY_DEPTH_SYSTEM_DEFAULT":
		return value{kind: number}
	case "None", "nullptr", "nullopt":
		return value{kind: unset}
	case "Infinite", "RMW_DURATION_INFINITE", "RMW_DURATION_UNSPECIFIED", "RMW_QOS_DEADLINE_DEFAULT",
		"RMW_QOS_LIFESPAN_DEFAULT", "RMW_QOS_LIVELINESS_LEASE_DURATION_DEFAULT":
		return value{kind: duration}
	}
	return value{kind: symbol, text: name}
}

// policyFields holds the policies by the names of their fields, setters and keyword arguments.
var policyFields = map[string]qoscheck.Policies{
	"history": qoscheck.History, "depth": qoscheck.Depth, "reliability": qoscheck.Reliability, "durability": qoscheck.Durability,
	"liveliness": qoscheck.Liveliness, "deadline": qoscheck.Deadline, "lifespan": qoscheck.Lifespan, "liveliness_lease_duration": qoscheck.Lease,
}

// policyWords holds the values of the enumerations by their numbers in rmw/types.h.
var policyWords = map[qoscheck.Policies][]string{
	qoscheck.History:     {"system_default", "keep_last", "keep_all"},
	qoscheck.Reliability: {"system_default", "reliable", "best_effort"},
	qoscheck.Durability:  {"system_default", "transient_local", "volatile"},
	qoscheck.Liveliness:  {"system_default", "automatic", "", "manual_by_topic"},
}

// word returns the name of an enumeration's value, from any of the ways to write it.
func (v value) word(policy qoscheck.Policies) string {
	if n, isCount := v.count(); isCount && n < len(policyWords[policy]) {
		return policyWords[policy][n]
	}
	if v.kind == text {
		return v.text
	}
	_, last := split(v.text)
	if rest, isC := strings.CutPrefix(last, "RMW_QOS_POLICY_"); isC && v.kind == symbol {
		_, word, _ := strings.Cut(rest, "_")
		return word
	}
	if v.kind == symbol && strings.HasSuffix(v.text, "Policy::"+last) {
		return last
	}
	return ""
}

// setting returns the QoS in which only one policy is known, as v. It knows nothing if v is no value of it.
func setting(policy qoscheck.Policies, v value) qoscheck.QoS {
	q := qoscheck.QoS{Known: policy}
	var valid bool
	enumerations := map[qoscheck.Policies]encoding.TextUnmarshaler{
		qoscheck.History: &q.History, qoscheck.Reliability: &q.Reliability, qoscheck.Durability: &q.Durability, qoscheck.Liveliness: &q.Liveliness,
	}
	switch policy {
	case qoscheck.Depth:
		q.Depth, valid = v.count()
	case qoscheck.IgnoreLocal:
		q.IgnoreLocal, valid = v.number != 0, v.kind == number
	case qoscheck.Deadline, qoscheck.Lifespan, qoscheck.Lease:
		var d time.Duration
		if valid = v.kind == duration && v.number >= 0; valid && v.number < math.MaxInt64 {
			d = time.Duration(math.Round(v.number))
		}
		q = qoscheck.QoS{}.With(policy, qoscheck.Exactly(qos.Profile{Deadline: d, Lifespan: d, Lease: d}))
	default:
		valid = enumerations[policy].UnmarshalText([]byte(v.word(policy))) == nil
	}
	if !valid {
		return qoscheck.QoS{}
	}
	return q
}

// asProfile returns v where a QoS is expected: a number stands for a depth.
func (v value) asProfile() value {
	switch v.kind {
	case profile:
		return v
	case number:
		return profileOf(qos.Default()).set(qoscheck.Depth, v)
	}
	return value{kind: profile}
}

func (v value) set(policy qoscheck.Policies, to value) value {
	v.qos = v.qos.With(policy, setting(policy, to))
	return v
}

// field returns a policy of a profile.
func (v value) field(policy qoscheck.Policies) value {
	if v.kind != profile || !v.qos.Knows(policy) {
		return value{}
	}
	switch q := v.qos; policy {
	case qoscheck.Depth:
		return value{kind: number, number: float64(q.Depth)}
	case qoscheck.History:
		return value{kind: text, text: q.History.String()}
	case qoscheck.Reliability:
		return value{kind: text, text: q.Reliability.String()}
	case qoscheck.Durability:
		return value{kind: text, text: q.Durability.String()}
	case qoscheck.Liveliness:
		return value{kind: text, text: q.Liveliness.String()}
	}
	only := qoscheck.QoS{}.With(policy, v.qos)
	return value{kind: duration, number: float64(only.Deadline + only.Lifespan + only.Lease)}
}
