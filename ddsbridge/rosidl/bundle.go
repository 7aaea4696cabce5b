package rosidl

import "regexp"

var bundleSeparator = regexp.MustCompile(`(?m)^={10,}\s+MSG: (\S+)\s*?\n`)

// ParseBundle reads a message from the form in which rosbag2 stores it: its .msg text, followed by
// those of the types it uses, each under a line of equals signs and "MSG: name".
func ParseBundle(name, text string) (*Message, error) {
	r, err := OpenPrefixes(nil)
	if err != nil {
		return nil, err
	}
	names := []string{name}
	for _, separator := range bundleSeparator.FindAllStringSubmatch(text, -1) {
		names = append(names, separator[1])
	}
	for i, definition := range bundleSeparator.Split(text, -1) {
		canonical, err := CanonicalName(names[i])
		if err != nil {
			return nil, err
		}
		declared, err := parse(canonical, canonical+".msg", definition)
		r.parsed[canonical] = parseResult{declared, err}
	}
	return r.Message(name)
}
