package scan

import (
	"slices"
	"strings"
	"time"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

const historyAndDepth = qoscheck.History | qoscheck.Depth

// presetClasses holds the classes that derive from rclcpp::QoS and take its history as an argument.
var presetClasses = map[string]qos.Profile{
	"SensorDataQoS": qos.SensorData(), "ServicesQoS": qos.Services(), "ParametersQoS": qos.Parameters(),
	"ParameterEventsQoS": qos.Parameters(), "ClockQoS": qos.Clock(), "RosoutQoS": qos.Rosout(), "SystemDefaultsQoS": {Depth: 1},
	"DynamicListenerQoS": {Depth: 100}, "DynamicBroadcasterQoS": {Depth: 100},
	"StaticListenerQoS": qos.Latching(100), "StaticBroadcasterQoS": qos.Latching(1),
}

var chronoClasses = map[string]time.Duration{
	"nanoseconds": time.Nanosecond, "microseconds": time.Microsecond, "milliseconds": time.Millisecond, "seconds": time.Second,
	"minutes": time.Minute, "hours": time.Hour, "from_seconds": time.Second, "from_nanoseconds": time.Nanosecond,
}

// transparent holds the types and functions whose result is their argument, as far as we care.
var transparent = []string{
	"string", "string_view", "str", "int", "float", "double", "bool", "size_t", "int32_t", "int64_t", "uint32_t", "uint64_t",
	"uint16_t", "uint8_t", "unsigned", "unsigned int", "long", "char", "static_cast", "move", "forward", "copy", "deepcopy",
	"ParameterValue", "rmw_qos_reliability_policy_t", "rmw_qos_durability_policy_t", "rmw_qos_history_policy_t",
	"ReliabilityPolicy", "DurabilityPolicy", "HistoryPolicy", "QoSReliabilityPolicy", "QoSDurabilityPolicy", "QoSHistoryPolicy",
}

// holders are the types and functions that hold an object of their template argument.
var holders = []string{"shared_ptr", "unique_ptr", "optional", "make_shared", "make_unique", "make_optional"}

// construct evaluates a library's constructor or function, and reports whether name is one that we know.
func (f *frame) construct(name string, types, args []*syntax.Expr, at *syntax.Statement) (values, bool) {
	last := libraryName(name)
	if preset, isPreset := presetClasses[last]; isPreset {
		if len(args) == 0 {
			return values{profileOf(preset)}, true
		}
		return withHistory(values{profileOf(preset)}, f.depthOrProfile(args[0], at)), true
	}
	if unit, isUnit := chronoClasses[last]; isUnit {
		return f.sum(at, term{argument(args, 0, ""), unit}), true
	}
	if class := wrapperClass(name); class != "" {
		return values{{kind: wrapper, text: class, message: f.typeName(argument(types, 0, ""), at)}}, true
	}
	switch last {
	case "QoS":
		return f.rclcppQoS(args, at), true
	case "KeepLast":
		return withHistory(values{profileOf(qos.Default())}, f.eval(argument(args, 0, ""), at).each(depthOnly)), true
	case "KeepAll":
		return values{profileOf(qos.Profile{History: qos.KeepAll})}, true
	case "QoSInitialization":
		return f.setAll(values{profileOf(qos.Default())}, at, argument(args, 0, ""), argument(args, 1, "")), true
	case "from_rmw":
		// It takes the history alone: the other policies of its argument are lost.
		return withHistory(values{profileOf(qos.Default())}, f.eval(argument(args, 0, ""), at)), true
	case "QoSProfile":
		return f.keywordProfile(values{profileOf(qos.Default())}, args, at), true
	case "rmw_qos_profile_t":
		return f.rmwProfile(args, at), true
	case "Duration", "rmw_time_t":
		return f.duration(args, at), true
	case "SubscriptionOptions", "PublisherOptions", "SubscriptionOptionsWithAllocator", "PublisherOptionsWithAllocator":
		if len(args) > 0 {
			return f.eval(args[0], at), true
		}
		return values{defaultOptions}, true
	case "QosOverridingOptions", "QoSOverridingOptions":
		return values{f.overriding(args, at)}, true
	case "with_default_policies":
		return values{{kind: overriding, overridable: historyAndDepth | qoscheck.Reliability}}, true
	case "bind":
		return f.callback(argument(args, 0, ""), at), true
	}
	if slices.Contains(holders, last) && len(types) > 0 {
		return f.instantiate(types[0], args, at), true
	}
	if slices.Contains(transparent, last) && len(args) == 1 {
		return f.eval(args[0], at), true
	}
	return nil, false
}

var defaultOptions = value{kind: options, qos: qoscheck.QoS{Known: qoscheck.IgnoreLocal}}

// depthOnly keeps v from being taken for anything but a depth.
func depthOnly(v value) value { return profileOf(qos.Default()).set(qoscheck.Depth, v) }

func withHistory(profiles, histories values) values {
	return profiles.combine(histories, func(q, history value) value {
		q = q.asProfile()
		q.qos = q.qos.With(historyAndDepth, history.asProfile().qos)
		return q
	})
}

// rclcppQoS evaluates QoS(depth), QoS(history), QoS(history, profile) and the copy constructor.
func (f *frame) rclcppQoS(args []*syntax.Expr, at *syntax.Statement) values {
	first := f.depthOrProfile(argument(args, 0, ""), at)
	if len(args) > 1 {
		return withHistory(f.eval(args[1], at), first)
	}
	return first.each(value.asProfile)
}

// rmwFields holds the fields of rmw_qos_profile_t in order.
var rmwFields = []qoscheck.Policies{
	qoscheck.History, qoscheck.Depth, qoscheck.Reliability, qoscheck.Durability, qoscheck.Deadline, qoscheck.Lifespan, qoscheck.Liveliness, qoscheck.Lease,
}

func (f *frame) rmwProfile(args []*syntax.Expr, at *syntax.Statement) values {
	zero := values{profileOf(qos.Profile{})}
	switch {
	case len(args) > 0 && args[0].Keyword != "":
		return f.keywordProfile(zero, args, at)
	case len(args) == 1:
		return f.eval(args[0], at)
	}
	return f.setAll(zero, at, args[:min(len(args), len(rmwFields))]...)
}

// setAll sets the policies in the order of rmw_qos_profile_t.
func (f *frame) setAll(profiles values, at *syntax.Statement, args ...*syntax.Expr) values {
	for i, arg := range args {
		profiles = f.setPolicy(profiles, rmwFields[i], arg, at)
	}
	return profiles
}

func (f *frame) keywordProfile(profiles values, args []*syntax.Expr, at *syntax.Statement) values {
	for _, arg := range args {
		if arg.Keyword == "" {
			profiles = values{{kind: profile}} // **settings may hold anything that is not named after it.
		}
	}
	for _, arg := range args {
		if policy := policyFields[arg.Keyword]; policy != 0 {
			profiles = f.setPolicy(profiles, policy, arg, at)
		}
	}
	return profiles
}

func (f *frame) setPolicy(profiles values, policy qoscheck.Policies, to *syntax.Expr, at *syntax.Statement) values {
	var settings values
	if to != nil && to.Form == syntax.List && policy&(qoscheck.Deadline|qoscheck.Lifespan|qoscheck.Lease) != 0 {
		settings = f.duration(to.Args, at)
	} else {
		settings = f.eval(to, at)
	}
	return profiles.combine(settings, func(q, setting value) value { return q.asProfile().set(policy, setting) })
}

// fixedSetters holds the methods of rclcpp::QoS that take no argument.
var fixedSetters = map[string]qoscheck.QoS{
	"keep_all":            {Profile: qos.Profile{History: qos.KeepAll}, Known: historyAndDepth},
	"reliable":            {Known: qoscheck.Reliability},
	"best_effort":         {Profile: qos.SensorData(), Known: qoscheck.Reliability},
	"durability_volatile": {Known: qoscheck.Durability},
	"transient_local":     {Profile: qos.Latching(1), Known: qoscheck.Durability},
}

// isSetter reports whether a call of a method changes an rclcpp::QoS.
func isSetter(method string, args []*syntax.Expr) bool {
	_, fixed := fixedSetters[method]
	return fixed || strings.HasSuffix(method, "_best_available") ||
		len(args) == 1 && (method == "keep_last" || method == "avoid_ros_namespace_conventions" || policyFields[method] != 0)
}

func (f *frame) callSetter(profiles values, method string, args []*syntax.Expr, at *syntax.Statement) values {
	change, fixed := fixedSetters[method]
	changed := change.Known
	switch policy, isChosenLater := strings.CutSuffix(method, "_best_available"); {
	case isChosenLater:
		changed = policyFields[policy]
	case method == "keep_last":
		return withHistory(profiles, f.eval(args[0], at).each(depthOnly))
	case !fixed && policyFields[method] != 0:
		return f.setPolicy(profiles, policyFields[method], args[0], at)
	}
	return profiles.each(func(q value) value {
		q = q.asProfile()
		q.qos = q.qos.With(changed, change)
		return q
	})
}

// A term is an argument that counts a unit of time.
type term struct {
	amount *syntax.Expr
	unit   time.Duration
}

// duration evaluates Duration(seconds, nanoseconds) in either language, or a conversion.
func (f *frame) duration(args []*syntax.Expr, at *syntax.Statement) values {
	if len(args) == 1 && args[0].Keyword == "" && at.File.Language == syntax.CPP {
		return f.eval(args[0], at)
	}
	return f.sum(at, term{argument(args, 0, "seconds"), time.Second}, term{argument(args, 1, "nanoseconds"), time.Nanosecond})
}

func (f *frame) sum(at *syntax.Statement, terms ...term) values {
	total := values{{kind: duration}}
	for _, t := range terms {
		if t.amount == nil {
			continue
		}
		total = total.combine(f.eval(t.amount, at), func(sum, amount value) value {
			if sum.kind != duration || amount.kind != number {
				return value{}
			}
			return value{kind: duration, number: sum.number + amount.number*float64(t.unit)}
		})
	}
	return total
}

var policyKinds = strings.NewReplacer("livelinessleaseduration", "liveliness_lease_duration")

// overriding evaluates a list of QosPolicyKind.
func (f *frame) overriding(args []*syntax.Expr, at *syntax.Statement) value {
	if len(args) > 0 && args[0].Form == syntax.List {
		args = args[0].Args
	}
	v := value{kind: overriding}
	for _, arg := range args {
		name, _ := f.eval(arg, at).only(symbol)
		_, policy, isKind := strings.Cut(strings.ToLower(name), "policykind::")
		if !isKind {
			return value{}
		}
		v.overridable |= policyFields[policyKinds.Replace(policy)]
	}
	return v
}

// setField returns what storing in a field makes of a profile or of options.
func (f *frame) setField(objects values, path []string, to *syntax.Expr, at *syntax.Statement) values {
	switch policy := policyFields[path[0]]; {
	case policy != 0 && len(path) == 1:
		return f.setPolicy(objects, policy, to, at)
	case policy != 0: // deadline.sec or deadline.nsec
		unit := map[string]time.Duration{"sec": time.Second, "nsec": time.Nanosecond}[path[1]]
		return objects.combine(f.sum(at, term{to, unit}), func(q, part value) value {
			old := q.field(policy)
			if old.kind != duration || unit == 0 {
				return q.asProfile().set(policy, value{})
			}
			if fraction := float64(time.Duration(old.number) % time.Second); unit == time.Second {
				part.number += fraction
			} else {
				part.number += old.number - fraction
			}
			return q.set(policy, part)
		})
	case path[0] == "ignore_local_publications":
		return objects.combine(f.eval(to, at), func(o, flag value) value {
			o.kind = options
			return o.set(qoscheck.IgnoreLocal, flag)
		})
	case path[0] == "qos_overriding_options":
		var lists values
		if to != nil && to.Form == syntax.List {
			lists = values{f.overriding(to.Args, at)}
		} else {
			lists = f.eval(to, at)
		}
		return objects.combine(lists, func(o, list value) value {
			o.kind, o.overridable = options, list.policies()
			return o
		})
	}
	return objects
}

// policies returns what a QosOverridingOptions lets change. If it is unknown, that can be anything.
func (v value) policies() qoscheck.Policies {
	switch v.kind {
	case overriding, options, unset:
		return v.overridable
	}
	return qoscheck.AllPolicies
}

// argument returns the argument with a keyword, or else the one at a position, or nil.
func argument(args []*syntax.Expr, position int, keyword string) *syntax.Expr {
	if i := slices.IndexFunc(args, func(arg *syntax.Expr) bool { return keyword != "" && arg.Keyword == keyword }); i >= 0 {
		return args[i]
	}
	// Past *args or with **settings, it is unknown what is given.
	if i := slices.IndexFunc(args, func(arg *syntax.Expr) bool { return arg.Form == syntax.Splat }); i >= 0 && (i <= position || position < 0) {
		return args[i]
	}
	if position < 0 || position >= len(args) || args[position].Keyword != "" {
		return nil
	}
	return args[position]
}
