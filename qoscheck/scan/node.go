package scan

import (
	"regexp"
	"strings"

	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// nodeOf returns the node that a statement belongs to: its class, or else its function.
func (f *finder) nodeOf(s *syntax.Statement) *qoscheck.Node {
	var key any = bodyOf(s)
	class := ownerOf(s)
	if class != "" {
		key = class
	}
	if f.nodes[key] == nil {
		node := &qoscheck.Node{Python: s.File.Language == syntax.Python}
		if class != "" {
			f.describeClass(node, s.File, class)
		} else if body := bodyOf(s); body != nil {
			describeFunction(node, body)
		}
		f.nodes[key] = node
	}
	return f.nodes[key]
}

// describeClass reads what a class's constructor passes to Node, LifecycleNode or super().__init__.
func (f *finder) describeClass(node *qoscheck.Node, file *syntax.File, class string) {
	for _, word := range []string{"Node", "LifecycleNode", "__init__"} {
		for _, offset := range f.mentionsBy(class, file, word) {
			s := file.At(offset)
			function := s.Enclosing(syntax.Function)
			if function == nil || !isConstructor(function) || (s == function) != (file.Language == syntax.CPP) {
				continue
			}
			if name, namespace, constructs := nodeArguments(s, offset+len(word)); constructs {
				node.Name, node.Namespace, node.Lifecycle = name, namespace, node.Lifecycle || word == "LifecycleNode"
			}
		}
	}
}

// describeFunction reads the namespace of the nodes that a function makes for itself.
func describeFunction(node *qoscheck.Node, body *syntax.Statement) {
	first := true
	for _, word := range []string{"Node", "LifecycleNode", "create_node"} {
		for _, offset := range within(body.File.Mentions(word), body.Span) {
			s := body.File.At(offset)
			if _, namespace, constructs := nodeArguments(s, offset+len(word)); constructs && bodyOf(s) == body {
				if !first && namespace != node.Namespace {
					namespace = qoscheck.UnknownNamespace
				}
				node.Namespace, first = namespace, false
			}
		}
	}
}

// These read masked code, in which a literal is blanks between double quotes. A constructor's head is
// costly to parse, and nearly every file with a site has one.
var (
	nodeCall        = regexp.MustCompile(`^\s*(?:>|::make_\w+|\w+)?\s*[({]\s*(?:("\s*")\s*[,)}]|[^\s)}])`)
	cppNamespace    = regexp.MustCompile(`^[^({]*[({][^,(){}]*,\s*("\s*")\s*([,)}])?`)
	pythonNamespace = regexp.MustCompile(`\bnamespace\s*=\s*(?:("\s*")\s*([,)])?)?`)
)

// nodeArguments reads the name and the namespace from the construction of a node, whose class or function
// is named just before offset.
func nodeArguments(s *syntax.Statement, offset int) (name, namespace string, constructs bool) {
	code := s.File.Code[offset:max(offset, s.HeadEnd)]
	literal := func(match []int) string {
		if match[2] < 0 {
			return ""
		}
		return string(s.File.Text[offset+match[2]+1 : offset+match[3]-1])
	}
	call := nodeCall.FindSubmatchIndex(code)
	if call == nil {
		return "", "", false
	}
	if name = literal(call); name != syntax.FirstWord([]byte(name)) {
		name = ""
	}
	pattern := cppNamespace
	if s.File.Language == syntax.Python {
		pattern = pythonNamespace
	}
	// A variable is as a rule what the launch file passes, of which we know nothing in any node.
	if match := pattern.FindSubmatchIndex(code); match != nil && match[2] >= 0 {
		if namespace = literal(match); match[4] < 0 || strings.ContainsAny(namespace, `"'{`) {
			namespace = qoscheck.UnknownNamespace
		}
	}
	return name, namespace, true
}
