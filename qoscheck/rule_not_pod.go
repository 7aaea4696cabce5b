package qoscheck

import (
	"fmt"
	"slices"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/internal/finding"
)

var notPOD = &Rule{
	Name:    "not-pod",
	Summary: "A type has a string or a sequence, so its messages cannot be borrowed.",
	Explanation: `Such a message still travels through shared memory, but is serialized into the chunk and out again. A
bound does not help: only fixed arrays do. borrow_loaned_message falls back to the heap.

It is information, once for each topic. It is an error on a topic with zero_copy = true, and where the
code borrows a message.`,
	apply: func(c *checker) {
		for _, topic := range c.listedTopics() {
			if len(topic.endpoints) == 0 {
				continue
			}
			e := topic.endpoints[max(slices.IndexFunc(topic.endpoints, func(e *Endpoint) bool { return e.Role == qos.Writer }), 0)]
			switch declared := topic.declared; {
			case declared != nil && declared.ZeroCopy:
				reportNotPOD(c, e, finding.Error, declared.At("zero_copy"), "cannot be zero copy")
			case declared != nil:
				reportNotPOD(c, e, finding.Info, declared.At("type"), "is serialized")
			case e.Site.Borrow == nil && e.Site.Via != "tf2":
				reportNotPOD(c, e, finding.Info, e.Position, "is serialized")
			}
		}
		for _, e := range c.endpoints {
			if e.Site != nil && e.Site.Borrow != nil {
				reportNotPOD(c, e, errorIf(!e.Site.Test), e.Position, "cannot be borrowed")
			}
		}
	},
}

func reportNotPOD(c *checker, e *Endpoint, severity finding.Severity, at finding.Position, outcome string) {
	message := c.message(e.Type)
	if message == nil || message.POD() || e.plain() {
		return
	}
	path, field := message.WhyNotPOD()
	f := finding.Finding{
		Severity: severity,
		Position: at,
		Message:  fmt.Sprintf("%s %s: %s is not POD, since %s is %s", e.topicName(), outcome, message.Name, path, field.Type),
		Fix:      "for zero copy, use a type with " + fixedForm(field, e.bound(path)),
	}
	if e.Site != nil && e.Site.Borrow != nil {
		f.Related = append(f.Related, finding.Note{Position: *e.Site.Borrow, Message: "the loan"})
	}
	if field.Position.File != "" {
		f.Related = append(f.Related, finding.Note{Position: finding.Position(field.Position), Message: "the field"})
	}
	c.report(scope{topic: e.declared}, f)
}

func (e *Endpoint) bound(path string) uint64 {
	if e.declared == nil {
		return 0
	}
	return e.declared.Bounds[path]
}

// fixedForm suggests what can stand for a field in a POD message.
func fixedForm(field *rosidl.Field, bound uint64) string {
	length := func(stated uint64) string {
		if n := max(stated, bound); n > 0 {
			return fmt.Sprint(n)
		}
		return "N"
	}
	element := field.Type
	element.Shape, element.Length = rosidl.Single, 0
	text := element.Kind == rosidl.String || element.Kind == rosidl.WString
	switch {
	case text && field.Type.Shape == rosidl.Single:
		unit := map[rosidl.Kind]string{rosidl.String: "char", rosidl.WString: "uint16"}[element.Kind]
		return fmt.Sprintf(`"%s[%s] %s" in its place`, unit, length(element.StringBound), field.Name)
	case text:
		return fmt.Sprintf(`a fixed array of messages that hold "char[N] text" in place of %s`, field.Name)
	}
	return fmt.Sprintf(`"%s[%s] %s" and "uint32 %[3]s_size" in its place`, element, length(field.Type.Length), field.Name)
}
