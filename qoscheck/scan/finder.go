package scan

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/ddsbridge/qos"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// A finder collects the sites of one file.
type finder struct {
	*frame
	source *source
	file   *syntax.File
	nodes  map[any]*qoscheck.Node
	// borrows holds the calls of borrow_loaned_message by class and publisher.
	borrows map[[2]string]*finding.Position
	Result
}

func newFinder(parser *syntax.Parser, index *index, s *source) *finder {
	e := newEvaluator(parser, newUnit(index, s))
	return &finder{frame: e.root, source: s, file: e.unit.main, nodes: map[any]*qoscheck.Node{}}
}

func (f *finder) run(words []string) Result {
	var offsets []int
	for _, word := range words {
		for _, offset := range f.file.Mentions(word) {
			if f.mayCreate(word, offset) {
				offsets = append(offsets, offset)
			}
		}
	}
	slices.Sort(offsets)
	fault := f.file.Fault
	visited := map[*syntax.Statement]bool{}
	for _, offset := range offsets {
		s := f.file.At(offset)
		exprs, err := f.parser.Parse(s)
		// What stands in a C++ class or namespace is a prototype, which macros often keep from parsing.
		if err != nil && (s.Kind != syntax.Simple || !s.Declarative() || f.file.Language == syntax.Python) {
			f.addUnparsed(s, offset)
			if fault == nil && !errors.Is(err, syntax.ErrPreprocessor) {
				fault = &syntax.Fault{Offset: offset, Message: err.Error()}
			}
		}
		if !visited[s] {
			visited[s], f.steps = true, max(f.steps, stepsPerSite)
			for _, top := range exprs {
				f.visit(top, "", s)
			}
		}
	}
	if fault != nil {
		f.Findings = append(f.Findings, finding.Finding{
			Rule: qoscheck.RuleSyntax, Severity: finding.Warning, Position: f.position(f.file, fault.Offset), Message: fault.Message,
			Fix: "endpoints near it may be missed or unknown; the rest of the file is checked",
		})
	}
	return f.Result
}

// mayCreate tells from the text around a trigger whether its statement is worth parsing.
func (f *finder) mayCreate(word string, offset int) bool {
	s, after := f.file.At(offset), syntax.After(f.file.Code, offset+len(word))
	switch first := syntax.FirstWord(s.Head()); {
	case s.Kind >= syntax.Function && (s.Kind != syntax.Function || offset < s.Parameters.End), first == "import", first == "from", first == "using", first == "typedef":
		return false
	case word[0] > 'Z' || f.file.Language == syntax.Python:
		return bytes.HasPrefix(after, []byte("(")) || bytes.HasPrefix(after, []byte("<"))
	}
	// A pointer to a wrapper creates nothing by being declared.
	return bytes.ContainsAny(s.Head(), "({") || !bytes.Contains(s.Head(), []byte("_ptr")) && !bytes.Contains(s.Head(), []byte("*"))
}

// addUnparsed counts a call in a statement that does not parse, as a site of which nothing is known.
func (f *finder) addUnparsed(s *syntax.Statement, offset int) {
	role, creates := map[string]qos.Role{"create_publisher": qos.Writer, "create_subscription": qos.Reader}[syntax.FirstWord(f.file.Code[offset:])]
	if creates {
		f.Sites = append(f.Sites, &qoscheck.Site{Place: f.place(s, offset), Role: role, Topics: []string{""}, QoS: []qoscheck.QoS{{}}})
	}
}

// visit looks for sites in an expression whose value is stored under the name holder, if any.
func (f *finder) visit(e *syntax.Expr, holder string, s *syntax.Statement) {
	if e == nil || e.Form == syntax.Signature {
		return
	}
	switch e.Form {
	case syntax.Assign:
		holder = e.Of.LastName()
	case syntax.Initialize:
		holder = e.Text
	case syntax.Declare:
		holder = e.Text
		f.declared(e, s)
	case syntax.Call:
		f.called(call{Expr: e, at: s, holder: holder})
		holder = ""
	}
	f.visit(e.Of, holder, s)
	for _, arg := range e.Args {
		f.visit(arg, holder, s)
	}
}

func (f *finder) position(file *syntax.File, offset int) finding.Position {
	line, column := file.Position(offset)
	return finding.Position{File: f.unit.pathOf(file), Line: line, Column: column}
}

func (f *finder) place(s *syntax.Statement, offset int) qoscheck.Place {
	place := qoscheck.Place{Position: f.position(s.File, offset), Test: f.source.Test, Node: f.nodeOf(s), Times: f.times(s)}
	place.Lines = qoscheck.Lines{First: place.Line, Last: place.Line}
	if s.Kind < syntax.If {
		// The statement ends, for this purpose, where its callback's body starts.
		end := s.End - 1
		if i := slices.IndexFunc(s.Body, func(lambda *syntax.Statement) bool { return lambda.Start > offset }); i >= 0 {
			end = s.Body[i].HeadEnd
		}
		place.Lines = qoscheck.Lines{First: s.File.Line(s.Start), Last: s.File.Line(end)}
	}
	if f.source.Package != nil {
		place.Package = f.source.Package.Name
	}
	return place
}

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
			f.describeNode(node, s.File, class)
		}
		f.nodes[key] = node
	}
	return f.nodes[key]
}

// describeNode reads what a class's constructor passes to Node, LifecycleNode or super().__init__.
func (f *finder) describeNode(node *qoscheck.Node, file *syntax.File, class string) {
	for _, word := range []string{"Node", "LifecycleNode", "__init__"} {
		for _, offset := range f.mentionsBy(class, file, word) {
			s := file.At(offset)
			function := s.Enclosing(syntax.Function)
			if function == nil || !isConstructor(function) || (s == function) != (file.Language == syntax.CPP) {
				continue
			}
			after := syntax.After(file.Code, offset+len(word))
			if len(after) < 2 || after[0] != '(' && after[0] != '{' {
				continue
			}
			node.Lifecycle = node.Lifecycle || word == "LifecycleNode"
			start := len(file.Code) - len(syntax.After(after, 1))
			name := syntax.FirstWord(file.Text[min(start+1, len(file.Text)):])
			end := start + len(name) + 2
			if end < len(file.Code) && file.Code[start] == '"' && file.Code[end-1] == '"' && !bytes.HasPrefix(syntax.After(file.Code, end), []byte("+")) {
				node.Name = name
			}
		}
	}
}

// mostTimes keeps the product of nested loops within an int.
const mostTimes = 1 << 20

// times returns how often a statement is sure to run when its function does.
func (f *finder) times(s *syntax.Statement) int {
	times := 1
	for ; s != nil && s.Kind < syntax.Function; s = s.Parent {
		switch {
		case s.Guarded:
			return 0
		case s.Kind == syntax.Loop:
			times = min(times*f.rounds(s), mostTimes)
		case s.Kind >= syntax.If && s.Kind != syntax.Block:
			return 0
		}
	}
	return times
}

// rounds returns the length of for (T i = A; i < B; ++i) or for i in range(A, B), or else 0.
func (f *finder) rounds(loop *syntax.Statement) int {
	exprs, _ := f.parse(loop)
	var from, to *syntax.Expr
	inclusive := 0
	switch {
	case len(exprs) == 3 && exprs[0].Form == syntax.Declare && exprs[1].Form == syntax.Binary && exprs[2].Form == syntax.Assign:
		counter, test, step := exprs[0], exprs[1], exprs[2]
		if test.Args[0].LastName() != counter.Text || step.Of.LastName() != counter.Text || step.Text != "+=" || step.Args[0].Text != "1" || !slices.Contains([]string{"<", "<=", "!="}, test.Text) {
			return 0
		}
		from, to, inclusive = argument(counter.Args, 0, ""), test.Args[1], strings.Count(test.Text, "<=")
	case len(exprs) == 1 && exprs[0].Form == syntax.Assign && len(exprs[0].Args[0].Args) == 1:
		over := exprs[0].Args[0].Args[0]
		if over.Form != syntax.Call || over.Of.LastName() != "range" || len(over.Args) == 0 || len(over.Args) > 2 {
			return 0
		}
		bounds := append([]*syntax.Expr{{Form: syntax.Number, Text: "0"}}, over.Args...)
		from, to = bounds[len(bounds)-2], bounds[len(bounds)-1]
	default:
		return 0
	}
	for _, jump := range []string{"break", "continue"} {
		if len(within(loop.File.Mentions(jump), loop.Span)) > 0 {
			return 0
		}
	}
	length := f.binary("-", f.eval(to, loop), from, loop)
	if n, isCount := length[0].count(); isCount && len(length) == 1 && !length[0].byDefault {
		return min(n+inclusive, mostTimes)
	}
	return 0
}

// borrowOf returns where a publisher that is stored under a name is asked for a loan, or nil.
func (f *finder) borrowOf(holder string, s *syntax.Statement) *finding.Position {
	if holder == "" || s.File.Language != syntax.CPP {
		return nil
	}
	if f.borrows == nil {
		f.borrows = map[[2]string]*finding.Position{}
		for _, file := range f.unit.companionsWith("borrow_loaned_message") {
			for _, offset := range file.Mentions("borrow_loaned_message") {
				publisher := syntax.LastWord(bytes.TrimRight(syntax.Before(file.Code, offset), "->. \t\r\n"))
				at := f.position(file, offset)
				f.borrows[[2]string{ownerOf(file.At(offset)), publisher}] = &at
			}
		}
	}
	return f.borrows[[2]string{ownerOf(s), holder}]
}
