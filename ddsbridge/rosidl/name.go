package rosidl

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	fullName   = regexp.MustCompile(`^[a-z][a-z0-9_]*/(msg|srv|action)/[A-Za-z][A-Za-z0-9_]*$`)
	separators = strings.NewReplacer("::dds_::", "/", "::", "/", ".", "/")
)

// CanonicalName turns the ways a type is written into "pkg/msg/Name". It takes that form, "pkg/Name",
// C++'s "pkg::msg::Name", Python's "pkg.msg.Name" and DDS's "pkg::msg::dds_::Name_".
func CanonicalName(name string) (string, error) {
	canonical := strings.TrimPrefix(strings.TrimSpace(name), "::")
	if strings.Contains(canonical, "::dds_::") {
		canonical = strings.TrimSuffix(canonical, "_")
	}
	canonical = separators.Replace(canonical)
	if strings.Count(canonical, "/") == 1 {
		canonical = strings.Replace(canonical, "/", "/msg/", 1)
	}
	if !fullName.MatchString(canonical) {
		return "", fmt.Errorf("%.100q is not a type name such as sensor_msgs/msg/Image", name)
	}
	return canonical, nil
}

// SplitName returns the package, the category ("msg", "srv" or "action") and the last part of a
// canonical name.
func SplitName(name string) (pkg, category, base string) {
	pkg, rest, _ := strings.Cut(name, "/")
	category, base, _ = strings.Cut(rest, "/")
	return pkg, category, base
}

// parts gives the suffix of each message that is written out in a definition.
var parts = map[string][]string{
	"msg":    {""},
	"srv":    {"_Request", "_Response"},
	"action": {"_Goal", "_Result", "_Feedback"},
}

// interfaceOf returns the name of the interface that declares a message.
func interfaceOf(message string) string {
	pkg, category, base := SplitName(message)
	if category != "msg" {
		base, _, _ = strings.Cut(base, "_")
	}
	return pkg + "/" + category + "/" + base
}
