// Package rosname checks and resolves ROS 2 names, and translates them to and from the names that DDS
// and iceoryx see.
package rosname

import (
	"errors"
	"fmt"
	"strings"
)

// MaxLength is the longest full name that ROS accepts for a topic or a service.
const MaxLength = 247

// Resolve returns the full form of a topic, service or action name as a node would expand it: "scan"
// is relative to the namespace and "~/scan" to the node. An empty namespace is the root.
func Resolve(name, namespace, node string) (string, error) {
	namespace = strings.Trim(namespace, "/")
	if namespace != "" {
		namespace = "/" + namespace
	}
	full := name
	if full == "~" || strings.HasPrefix(full, "~/") {
		full = "{ns}/{node}" + full[1:]
	}
	if strings.Contains(full, "{") {
		if node == "" && strings.Contains(full, "{node}") {
			return "", fmt.Errorf("%q depends on its node's name: write it in full", name)
		}
		full = strings.NewReplacer("{node}", node, "{ns}", namespace, "{namespace}", namespace).Replace(full)
	}
	if !strings.HasPrefix(full, "/") {
		full = namespace + "/" + full
	}
	if err := checkFull(full); err != nil {
		return "", fmt.Errorf("%q is not a ROS name: %w", name, err)
	}
	return full, nil
}

// CheckNode returns an error unless name can be a node's name, without its namespace.
func CheckNode(name string) error {
	if err := checkToken(name); err != nil {
		return fmt.Errorf("%q is not a node name: %w", name, err)
	}
	return nil
}

func checkFull(name string) error {
	if len(name) > MaxLength {
		return fmt.Errorf("it has %d characters and the limit is %d", len(name), MaxLength)
	}
	for token := range strings.SplitSeq(name[1:], "/") {
		if err := checkToken(token); err != nil {
			return err
		}
	}
	return nil
}

func checkToken(token string) error {
	if token == "" {
		return errors.New("a part of it is empty")
	}
	for i, r := range token {
		switch {
		case r == '_', 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z':
		case r < '0' || r > '9':
			return fmt.Errorf("%q is not a letter, a digit or an underscore", r)
		case i == 0:
			return fmt.Errorf("%q starts with a digit", token)
		}
	}
	return nil
}

// Type returns the full form PKG/KIND/NAME of an interface's name. It also reads C++'s PKG::KIND::NAME,
// Python's PKG.KIND.NAME, and PKG/NAME, which it takes to be of kind: "msg", "srv" or "action".
func Type(name, kind string) (string, error) {
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == ':' || r == '.' })
	if len(parts) == 2 {
		parts = []string{parts[0], kind, parts[1]}
	}
	if len(parts) != 3 {
		return "", fmt.Errorf("%q is not a type's name: write PACKAGE/%s/NAME", name, kind)
	}
	for _, part := range parts {
		if err := checkToken(part); err != nil {
			return "", fmt.Errorf("%q is not a type's name: %w", name, err)
		}
	}
	return strings.Join(parts, "/"), nil
}
