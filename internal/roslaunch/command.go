// Package roslaunch gives the processes of a launch file settings of their own, without reading the
// file: "ros2 launch" starts each through a prefix command, which recognises it by its arguments.
package roslaunch

import (
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Is reports whether args run "ros2 launch".
func Is(args []string) bool {
	return len(args) > 1 && filepath.Base(args[0]) == "ros2" && args[1] == "launch"
}

// WithPrefix returns the "ros2 launch" command args, changed to start each process through prefix.
func WithPrefix(args, prefix []string) ([]string, error) {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(strings.TrimPrefix(arg, "--"), "launch-prefix") }) {
		return nil, errors.New("its processes are configured through --launch-prefix, so it cannot have one of its own; set prefix on the node in the launch file")
	}
	// Python's shlex splits this again, and knows only the plainest of a shell's quotes.
	words := slices.Clone(prefix)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\r\n'\"\\") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
		}
	}
	return slices.Concat(args[:2], []string{"--launch-prefix", strings.Join(words, " ")}, args[2:]), nil
}

// An Identity is what a command line says about a process.
type Identity struct {
	Executable string
	// Node has its namespace. It is empty when the launch file leaves the name to the program.
	Node string
}

// Identify reads the command line of a launched process.
func Identify(args []string) Identity {
	remaps := map[string]string{}
	inROSArgs := false
	for i, arg := range args {
		switch {
		case arg == "--ros-args" || arg == "--":
			inROSArgs = arg != "--"
		case inROSArgs && (arg == "-r" || arg == "--remap") && i+1 < len(args):
			from, to, _ := strings.Cut(args[i+1], ":=")
			if from == "__name" {
				from = "__node"
			}
			if _, taken := remaps[from]; !taken { // rcl applies the first rule that matches
				remaps[from] = to
			}
		}
	}
	identity := Identity{Executable: filepath.Base(args[0])}
	if name := remaps["__node"]; name != "" {
		identity.Node = path.Join("/", remaps["__ns"], name)
	}
	return identity
}

// A Pattern picks processes out of a launch file. Name counts only when the others are empty, and
// then stands for either.
type Pattern struct {
	Name, Node, Executable string
}

// Fit says how closely the pattern describes a process. Zero is no match.
func (p Pattern) Fit(process Identity) int {
	const byExecutable, byNode, byFullNode = 1, 2, 4
	if p.Node == "" && p.Executable == "" && p.Name != "" {
		return max(Pattern{Node: p.Name}.Fit(process), Pattern{Executable: p.Name}.Fit(process))
	}
	fit := 0
	if p.Executable != "" {
		if p.Executable != process.Executable {
			return 0
		}
		fit += byExecutable
	}
	switch {
	case p.Node == "":
	case path.IsAbs(p.Node) && p.Node == process.Node:
		fit += byFullNode
	case !path.IsAbs(p.Node) && strings.HasSuffix(process.Node, path.Join("/", p.Node)):
		fit += byNode
	default:
		return 0
	}
	return fit
}
