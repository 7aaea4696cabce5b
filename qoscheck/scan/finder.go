package scan

import (
	"bytes"
	"errors"
	"slices"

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
			} else if f.file.Language == syntax.Python && handedOn(f.file.Code, syntax.Span{Start: offset, End: offset + len(word)}) {
				f.addUnknown(f.file.At(offset), offset)
			}
		}
		for macro, offset := range f.file.MacroCalls(word) {
			f.addUnknown(macro, offset)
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
			f.addUnknown(s, offset)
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

var creators = map[string]qos.Role{"create_publisher": qos.Writer, "create_subscription": qos.Reader}

// addUnknown counts a call that we cannot read, as a site of which nothing is known: it is in a macro or
// in a statement that does not parse, or it is made later under another name.
func (f *finder) addUnknown(s *syntax.Statement, offset int) {
	if role, creates := creators[syntax.FirstWord(f.file.Text[offset:])]; creates {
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
