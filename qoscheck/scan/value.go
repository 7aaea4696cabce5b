package scan

import (
	"slices"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/qoscheck"
)

// A kind is what sort of thing a value is.
type kind uint8

const (
	unknown kind = iota
	// unset is a variable that has not been given a value yet, or None.
	unset
	number
	text
	// duration has its nanoseconds in number.
	duration
	// symbol is a name that the workspace does not define, or that of a type or a module, in text.
	symbol
	// profile is an rclcpp::QoS, an rmw_qos_profile_t or a QoSProfile. KeepLast(n) is one as well.
	profile
	// options is those of a publisher or a subscription, with IgnoreLocal in qos.
	options
	// overriding is a QosOverridingOptions.
	overriding
	// wrapper is an object of the library class in text, for the type in message.
	wrapper
	// callback has its parameter list in text.
	callback
)

// A value is one thing that an expression can be.
type value struct {
	kind kind
	// byDefault marks what rests on a default that can be changed out of our sight.
	byDefault     bool
	number        float64
	text, message string
	qos           qoscheck.QoS
	overridable   qoscheck.Policies
}

// values holds the alternatives of an expression. It is empty only for code that is not reached.
type values []value

// mostAlternatives bounds the alternatives of an expression. Past it, only what they agree on is kept.
const mostAlternatives = 16

var anything = values{{}}

func profileOf(q qos.Profile) value { return value{kind: profile, qos: qoscheck.Exactly(q)} }

func (vs values) has(k kind) bool {
	return slices.ContainsFunc(vs, func(v value) bool { return v.kind == k })
}

// union returns the alternatives of both. A variable is taken to be set before it is used.
func (vs values) union(others values) values {
	all := slices.Clone(vs)
	for _, v := range others {
		same := slices.IndexFunc(all, func(w value) bool { w.byDefault = v.byDefault; return w == v })
		if same < 0 {
			all = append(all, v)
		} else if v.byDefault {
			all[same] = v
		}
	}
	if len(all) > 1 {
		all = slices.DeleteFunc(all, func(v value) bool { return v.kind == unset })
	}
	if len(all) > mostAlternatives {
		return values{all.agreement()}
	}
	return all
}

// agreement returns what all the alternatives have in common.
func (vs values) agreement() value {
	common := vs[0]
	for _, v := range vs[1:] {
		if v.kind != profile || common.kind != profile {
			return value{}
		}
		common.qos = common.qos.With(common.qos.Differences(v.qos)|qoscheck.AllPolicies&^v.qos.Known, qoscheck.QoS{})
		common.byDefault = common.byDefault || v.byDefault
	}
	return common
}

// each applies f to every alternative.
func (vs values) each(f func(value) value) values {
	var results values
	for _, v := range vs {
		result := f(v)
		result.byDefault = result.byDefault || v.byDefault
		results = results.union(values{result})
	}
	return results
}

// combine applies f to every pair of alternatives.
func (vs values) combine(others values, f func(a, b value) value) values {
	var results values
	for _, a := range vs {
		results = results.union(others.each(func(b value) value {
			result := f(a, b)
			result.byDefault = result.byDefault || a.byDefault
			return result
		}))
	}
	return results
}

func (vs values) asDefault() values {
	return vs.each(func(v value) value { v.byDefault = true; return v })
}

// only returns the text of the one alternative, if there is one and it is of kind k.
func (vs values) only(k kind) (string, bool) {
	if len(vs) != 1 || vs[0].kind != k {
		return "", false
	}
	return vs[0].text, true
}
