package cyclone

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	// maxExpansionDepth is Cyclone's limit on defaults within defaults.
	maxExpansionDepth = 20
	// maxExpansionBytes bounds all that variables add to one configuration.
	maxExpansionBytes = 10 << 20
	// somePID stands in for the id of the process that will read the configuration.
	somePID = "1"
)

// An expander replaces ${NAME}, ${NAME:-default}, ${NAME:+other} and ${NAME:?message}.
type expander struct {
	env    map[string]string
	domain uint32
	bytes  int
	// unset lists the variables that the last text needed and did not find.
	unset []string
}

func (x *expander) lookup(name string) (string, bool) {
	if value, ok := x.env[name]; ok {
		return value, true
	}
	switch name {
	case "$", "CYCLONEDDS_PID":
		return somePID, true
	case "CYCLONEDDS_DOMAIN_ID":
		return strconv.FormatUint(uint64(x.domain), 10), true
	}
	return "", false
}

func (x *expander) expand(text string) (string, error) {
	x.unset = nil
	if !strings.Contains(text, "${") {
		return text, nil
	}
	return x.expandAt(text, 0)
}

func (x *expander) expandAt(text string, depth int) (string, error) {
	if depth >= maxExpansionDepth {
		return "", errors.New("variables are nested too deeply")
	}
	var out strings.Builder
	for {
		plain, reference, found := strings.Cut(text, "${")
		if out.WriteString(plain); !found {
			return out.String(), nil
		}
		name, operator, operand, rest, err := splitReference(reference)
		if err != nil {
			return "", err
		}
		value, set := x.lookup(name)
		switch {
		case operator == '-' && value == "", operator == '+' && value != "":
			value, err = x.expandAt(operand, depth+1)
		case operator == '?' && value == "":
			err = fmt.Errorf("%.60s is not set: %.200s", name, operand)
		case operator == 0 && !set:
			x.unset = append(x.unset, name)
		}
		if x.bytes += len(value); x.bytes > maxExpansionBytes {
			err = fmt.Errorf("variables expand to more than %d MiB", maxExpansionBytes>>20)
		}
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = rest
	}
}

// splitReference takes apart the text after "${".
func splitReference(text string) (name string, operator byte, operand, rest string, err error) {
	end := strings.IndexAny(text, ":}")
	if end >= 0 && text[end] == '}' {
		return text[:end], 0, "", text[end+1:], nil
	}
	if end >= 0 && end+1 < len(text) && strings.IndexByte("-+?", text[end+1]) >= 0 {
		for i, open := end+2, 0; i < len(text); i++ {
			switch text[i] {
			case '\\':
				i++
			case '{':
				open++
			case '}':
				if open--; open < 0 {
					return text[:end], text[end+1], text[end+2 : i], text[i+1:], nil
				}
			}
		}
	}
	return "", 0, "", "", fmt.Errorf("${%.40s is not a complete reference to a variable", text)
}
