package plan

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/internal/finding"
)

// The rules of the planner's findings.
const (
	RuleUnbounded   = "unbounded-size"
	RuleUnknownType = "unknown-type"
	RuleBadBound    = "bad-bound"
	RuleTooLarge    = "too-large"
)

// A Size is the range of the payloads of a topic, in bytes.
type Size struct {
	// Known is false when Min and Max could not be worked out.
	Known    bool
	Min, Max uint64
	// Message is the topic's type, if there is a definition of it.
	Message *rosidl.Message
	// Assumed lists the default bounds that Max rests on.
	Assumed []rosidl.Bound
}

// Sizes has an entry for every topic of a system.
type Sizes map[*config.Topic]Size

// Measure works out the size of every topic. A topic that takes no chunks may stay without one.
func Measure(system *config.System) (Sizes, []finding.Finding) {
	sizes := make(Sizes, len(system.Topics))
	registry, err := rosidl.Open(system.Interfaces...)
	if err != nil {
		return sizes, quoted(system, *problem(RuleUnknownType, system.At("interfaces"), "paths start from the manifest's folder; the standard types need no interfaces", "%v", err))
	}
	types := catalogue{registry: registry, found: map[string]lookup{}}
	var findings []finding.Finding
	for _, topic := range system.Topics {
		size, fault := measure(topic, &types)
		sizes[topic] = size
		if fault != nil && (fault.Rule != RuleUnbounded || len(writersBySegment(topic)) > 0) {
			findings = append(findings, *fault)
		}
	}
	return sizes, quoted(system, findings...)
}

// A catalogue remembers failures too, since looking for a near name is slow.
type catalogue struct {
	registry *rosidl.Registry
	found    map[string]lookup
}

type lookup struct {
	message *rosidl.Message
	err     error
}

func (c *catalogue) message(name string) (*rosidl.Message, error) {
	result, seen := c.found[name]
	if !seen {
		result.message, result.err = c.registry.Message(name)
		c.found[name] = result
	}
	return result.message, result.err
}

func measure(topic *config.Topic, types *catalogue) (Size, *finding.Finding) {
	stated := Size{Known: topic.MaxSize > 0, Min: topic.MinSize, Max: topic.MaxSize}
	if topic.Type == "" {
		if !stated.Known {
			return stated, problem(RuleUnbounded, topic.Position, "add one of these lines to the topic:\ntype = \"PACKAGE/msg/NAME\"\nmax_size = \"1 MiB\"", "%s has neither a type nor a max_size", topic.Name)
		}
		return stated, nil
	}
	message, err := types.message(topic.Type)
	if _, broken := errors.AsType[*rosidl.Error](err); err != nil && !broken && stated.Known {
		return stated, nil
	}
	if err != nil {
		return stated, typeProblem(topic, err)
	}
	stated.Message = message
	size, err := typeSize(topic, message)
	unbounded, isUnbounded := errors.AsType[*rosidl.UnboundedError](err)
	switch {
	case isUnbounded && !stated.Known:
		return stated, unboundedProblem(topic, unbounded)
	case err != nil && !isUnbounded:
		return stated, boundProblem(topic, message, err)
	case message.POD():
		size.Max = max(size.Max, stated.Max)
		return size, nil
	case stated.Known && (isUnbounded || len(topic.Bounds) == 0 || stated.Max > size.Max):
		size.Max, size.Assumed = stated.Max, nil
	}
	if topic.MinSize > size.Max {
		return stated, problem(RuleBadBound, topic.At("min_size"), "", "min_size of %s is %d bytes, but its messages have at most %d", topic.Name, topic.MinSize, size.Max)
	}
	size.Min = max(min(size.Min, size.Max), topic.MinSize)
	return size, nil
}

// descriptionBound is the length assumed for a URDF or SRDF, which is no short string.
const descriptionBound = 1 << 20

// typeSize covers both forms of a POD message, since a bag that is played publishes it serialized.
func typeSize(topic *config.Topic, message *rosidl.Message) (Size, error) {
	bounds, assumed := topic.Bounds, []rosidl.Bound(nil)
	if len(bounds) == 0 && message.Name == "std_msgs/msg/String" && strings.Contains(path.Base(topic.Name), "robot_description") {
		bounds, assumed = rosidl.Bounds{"data": descriptionBound}, []rosidl.Bound{{Path: "data", Elements: descriptionBound}}
	}
	cdr, err := message.Size(bounds)
	size := Size{Known: true, Min: cdr.Min, Max: cdr.Max, Message: message, Assumed: append(assumed, cdr.Assumed...)}
	switch {
	case topic.Plain && message.POD():
		size.Min, size.Max = message.CSize(), message.CSize()
	case isCall(topic):
		size.Min, size.Max = size.Min+rosidl.ServiceHeaderSize, size.Max+rosidl.ServiceHeaderSize
	}
	if message.POD() {
		size.Min, size.Max = min(size.Min, message.CSize()), max(size.Max, message.CSize())
	}
	return size, err
}

func typeProblem(topic *config.Topic, err error) *finding.Finding {
	if _, broken := errors.AsType[*rosidl.Error](err); broken {
		return problem(RuleUnknownType, topic.At("type"), "", "the type of %s cannot be read: %v", topic.Name, err)
	}
	return problem(RuleUnknownType, topic.At("type"), "add the folder with its definition to interfaces, source its workspace, or give the topic a max_size", "%s: %v", topic.Name, err)
}

func unboundedProblem(topic *config.Topic, err *rosidl.UnboundedError) *finding.Finding {
	if topic.File == "" {
		return problem(RuleUnbounded, topic.Position, "add "+err.Flags()+", where N is the most elements", "%v", err)
	}
	fix := "add this line to the topic, where N is the most elements:\n" + err.Line()
	if len(topic.Bounds) > 0 {
		fix = "add to the topic's bounds, where N is the most elements:\n" + err.Line()
	}
	if shorthand, ok := shorthands[err.Type]; ok {
		fix += "\nor a line like:\n" + shorthand
	}
	return problem(RuleUnbounded, topic.At("type"), fix, "%s: %v", topic.Name, err)
}

var shorthands = map[string]string{
	"sensor_msgs/msg/Image":       `image = "1920x1080 rgb8"`,
	"sensor_msgs/msg/PointCloud2": `cloud = { points = 131072, point_step = 32 }`,
}

func boundProblem(topic *config.Topic, message *rosidl.Message, err error) *finding.Finding {
	rule := RuleTooLarge
	if slices.ContainsFunc(slices.Collect(maps.Keys(topic.Bounds)), func(field string) bool { return message.CheckBound(field) != nil }) {
		rule = RuleBadBound
	}
	return problem(rule, topic.At("bounds"), "", "%s: %v", topic.Name, err)
}

func problem(rule string, at finding.Position, fix, format string, args ...any) *finding.Finding {
	return &finding.Finding{Rule: rule, Severity: finding.Error, Position: at, Message: fmt.Sprintf(format, args...), Fix: fix}
}

func quoted(system *config.System, findings ...finding.Finding) []finding.Finding {
	system.Quote(findings)
	return findings
}

// PoolSize returns the least size of a pool that takes the topic's largest message.
func (s Sizes) PoolSize(topic *config.Topic) uint64 { return poolSize(topic, s[topic].Max) }
