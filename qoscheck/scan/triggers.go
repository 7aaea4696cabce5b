package scan

import (
	"bytes"
	"slices"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// triggers holds the words without which no statement creates an endpoint.
var triggers = map[string]bool{
	"create_publisher": true, "create_subscription": true, "create_lifecycle_publisher": true,
	"create_generic_publisher": true, "create_generic_subscription": true,
	"create_camera_publisher": true, "create_camera_subscription": true,
	"create_service": true, "create_client": true, "create_server": true, "ActionServer": true, "ActionClient": true,
	"TransformListener": true, "TransformBroadcaster": true, "StaticTransformBroadcaster": true,
	"Subscriber": true, "SubscriberFilter": true, "subscribe": true, "subscribeCamera": true, "advertise": true, "advertiseCamera": true,
}

// anchors holds a part of every trigger. Each starts with a rare letter, at which a search is fastest.
var anchors = map[syntax.Language][]string{
	syntax.CPP:    {"create_", "bscribe", "vertise", "Listener", "Broadcaster"},
	syntax.Python: {"create_", "bscribe", "Action", "Listener", "Broadcaster"},
}

// onlyNamed reports whether a trigger is plainly neither called nor the type of an object: it is in
// prose, in an include, or in the type of a pointer.
func onlyNamed(text []byte, word syntax.Span) bool {
	after := syntax.After(text, word.End)
	switch {
	case len(after) == 0:
		return true
	case after[0] == '>':
		return syntax.FirstWord(syntax.After(after, 1)) != ""
	case text[word.Start] > 'Z', string(text[word.Start:word.End]) == filterSubscriber:
		return after[0] != '(' && after[0] != '<' && after[0] != '/'
	}
	return false
}

// handedOn reports whether a Python method is taken as a value, as for functools.partial.
func handedOn(text []byte, word syntax.Span) bool {
	after := bytes.TrimLeft(text[word.End:], " \t")
	return word.Start > 0 && text[word.Start-1] == '.' && len(after) > 0 && bytes.ContainsAny(after[:1], ",)\r\n#")
}

// triggersIn returns the triggers that stand in a text, be it in a comment.
func triggersIn(text []byte, language syntax.Language) []string {
	var words []string
	for _, anchor := range anchors[language] {
		for from := 0; ; {
			i := bytes.Index(text[from:], []byte(anchor))
			if i < 0 {
				break
			}
			word := syntax.WordAround(text, from+i)
			if name := text[word.Start:word.End]; triggers[string(name)] && !slices.Contains(words, string(name)) && (!onlyNamed(text, word) || language == syntax.Python && handedOn(text, word)) {
				words = append(words, string(name))
			}
			from = word.End
		}
	}
	return words
}
