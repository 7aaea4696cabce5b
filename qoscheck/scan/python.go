package scan

import (
	"bytes"
	"slices"
	"sort"
	"strings"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// definitionSymbol returns the name of a Python function or class within its module.
func definitionSymbol(s *syntax.Statement) string {
	return strings.Join(append(scopeOf(s.Parent), s.Name), "::")
}

// finalValue returns what a module, a class body or a function leaves in a name.
func (f *frame) finalValue(body *syntax.Statement, name string) values {
	t := f.traceOf(body, variable{name: name})
	if vs := t.resolve(t.exit); len(vs) > 0 {
		return vs
	}
	return t.at(body.End) // The trace is still being made.
}

// enclosingPython returns the value of a name that a body has not set itself.
func (f *frame) enclosingPython(body *syntax.Statement, name string) values {
	if body.Parent == nil {
		return values{named(name)}
	}
	outer := bodyOf(body.Parent)
	for outer.Kind == syntax.Class {
		outer = bodyOf(outer.Parent)
	}
	if body.Kind == syntax.Class {
		return f.traceOf(outer, variable{name: name}).at(body.Start)
	}
	vs := f.finalValue(outer, name)
	if outer.Parent != nil || vs.has(symbol) {
		return vs
	}
	g := f.global(body.File, name, vs)
	if g.writers[body] && len(g.writers) == 1 {
		return vs // Its own changes are followed in order.
	}
	return g.values
}

// A global is a module's variable, which any function can change: an object in place, and anything else
// after a global statement.
type global struct {
	values
	writers map[*syntax.Statement]bool
}

func (f *frame) global(file *syntax.File, name string, initial values) *global {
	key := wordKey{file, name}
	if f.globals[key] != nil {
		return f.globals[key]
	}
	g := &global{initial, map[*syntax.Statement]bool{}}
	f.globals[key] = g
	var previous *syntax.Statement
	for _, offset := range file.Mentions(name) {
		s := file.At(offset)
		if bytes.HasPrefix(s.Head(), []byte("global ")) {
			g.values, g.writers[file.Root] = g.union(anything), true
		}
		function := s.Enclosing(syntax.Function)
		if function != nil && function != previous && initial.has(profile) && f.writes(function, variable{name: name}) {
			g.values, g.writers[function] = g.union(f.after(function, variable{name: name}, initial)), true
		}
		previous = function
	}
	return g
}

// pythonLineage returns a class and the bases of it that the workspace defines, nearest first.
func (e *evaluator) pythonLineage(class *syntax.Statement) []*syntax.Statement {
	if class == nil || e.lineages[class] != nil {
		return e.lineages[class]
	}
	f, lineage := e.root, []*syntax.Statement{class}
	e.lineages[class] = lineage
	for i := 0; i < len(lineage); i++ {
		for _, base := range lineage[i].Bases {
			first, rest, _ := strings.Cut(strings.ReplaceAll(base, ".", "::"), "::")
			name, _ := f.finalValue(lineage[i].File.Root, first).only(symbol)
			if found := f.pythonDefinition(strings.Trim(name+"::"+rest, ":"), lineage[i]); found != nil && found.Kind == syntax.Class && !slices.Contains(lineage, found) {
				lineage = append(lineage, found)
			}
		}
	}
	e.lineages[class] = lineage
	return lineage
}

// classAttribute returns what the body of a class, or of one of its bases, sets a name to.
func (f *frame) classAttribute(class *syntax.Statement, name string) values {
	for _, owner := range f.pythonLineage(class) {
		if t := f.traceOf(owner, variable{name: name}); !t.exit.untouched {
			return t.exit.values
		}
	}
	return values{{kind: unset}}
}

// locate finds the module in which a full name starts, and returns the parts of the name within it.
func (f *frame) locate(name string, at *syntax.Statement) (*syntax.File, []string) {
	parts := strings.Split(name, "::")
	for length := len(parts) - 1; length > 0; length-- {
		if module := f.unit.module(parts[:length], at.File); module != nil {
			return module, parts[length:]
		}
	}
	return at.File, parts
}

// pythonDefinition returns the function or class with a full name, or a method of at's own class, or nil.
func (f *frame) pythonDefinition(name string, at *syntax.Statement) *syntax.Statement {
	if name == "" || wellKnown(name) {
		return nil
	}
	module, parts := f.locate(name, at)
	find := func(s *syntax.Statement) *syntax.Statement {
		for _, part := range parts {
			definitions := s.File.Definitions(part)
			first := sort.Search(len(definitions), func(i int) bool { return definitions[i].Start >= s.Start })
			i := slices.IndexFunc(definitions[first:], func(child *syntax.Statement) bool { return child.Parent == s || child.Start >= s.End })
			if i < 0 || definitions[first+i].Parent != s {
				return nil
			}
			s = definitions[first+i]
		}
		return s
	}
	if class := at.Parent.Enclosing(syntax.Class); class != nil && find(class) != nil {
		return find(class)
	}
	return find(module.Root)
}

// imported returns the value of a full Python name: a constant of a module or a class of the workspace,
// or else a library's.
func (f *frame) imported(name string, at *syntax.Statement) values {
	if wellKnown(name) {
		return values{named(name)}
	}
	module, parts := f.locate(name, at)
	owner, last := module.Root, parts[len(parts)-1]
	if len(parts) > 1 {
		owner = f.pythonDefinition(strings.TrimSuffix(name, "::"+last), at)
	}
	var vs values
	switch {
	case owner == nil, owner == at.File.Root, owner.Kind == syntax.Function:
		return values{named(name)}
	case owner.Kind == syntax.Class:
		vs = f.classAttribute(owner, last)
	default:
		vs = f.finalValue(owner, last)
	}
	// What the module defines itself keeps its full name, by which it can be found again.
	if local, isName := vs.only(symbol); vs.has(unset) || isName && local == strings.Join(parts, "::") {
		return values{named(name)}
	}
	return vs
}
