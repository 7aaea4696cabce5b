package ddsbridge

import (
	"fmt"
	"slices"
	"strings"
)

// An Option changes a new [Node] or [Graph].
type Option func(*settings)

type settings struct {
	namespace   string
	domain      *int
	networkOnly bool
	arguments   []string
	// observer wants shared memory whenever there is some, to see who else has it.
	observer bool
}

func collect(options []Option) (s settings) {
	for _, option := range options {
		option(&s)
	}
	return s
}

// Namespace puts a node in a namespace such as "/robot1". The default is the root.
func Namespace(name string) Option { return func(s *settings) { s.namespace = name } }

// Domain sets the DDS domain. The default is ROS_DOMAIN_ID, and without that 0.
func Domain(id int) Option { return func(s *settings) { s.domain = &id } }

// WithoutSharedMemory keeps everything on the network. All nodes of a process in one domain must agree.
func WithoutSharedMemory() Option { return func(s *settings) { s.networkOnly = true } }

// Arguments applies the remapping rules of a command line, usually os.Args, as "ros2 run" and
// "ros2 launch" pass them: --ros-args -r __node:=NAME -r __ns:=/NAMESPACE -r FROM:=TO. A rule can
// start with "NODE:" to apply to one node. All other arguments are ignored.
func Arguments(args []string) Option { return func(s *settings) { s.arguments = args } }

type remapping struct{ node, from, to string }

func (r remapping) appliesTo(node string) bool { return r.node == "" || r.node == node }

func parseRemappings(args []string) (rules []remapping, err error) {
	forROS := false
	for i, arg := range args {
		switch {
		case arg == "--ros-args" || arg == "--":
			forROS = arg != "--"
		case forROS && (arg == "-r" || arg == "--remap"):
			rule := strings.Join(args[i+1:min(i+2, len(args))], "")
			from, to, _ := strings.Cut(rule, ":=")
			node, rest, forOne := strings.Cut(from, ":")
			if !forOne {
				node, rest = "", from
			}
			if rest == "" || to == "" || strings.HasPrefix(rest, "//") {
				return nil, fmt.Errorf("%s needs a rule such as FROM:=TO, not %q", arg, rule)
			}
			rules = append(rules, remapping{node, rest, to})
		}
	}
	return rules, nil
}

// remapped returns the target of the first rule for one of the special names, or else value.
func remapped(rules []remapping, node, value string, names ...string) string {
	for _, rule := range rules {
		if rule.appliesTo(node) && slices.Contains(names, rule.from) {
			return rule.to
		}
	}
	return value
}
