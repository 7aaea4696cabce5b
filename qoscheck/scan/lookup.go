package scan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// A declaration is a place in C++, outside any function, that gives a name its meaning.
type declaration struct {
	statement *syntax.Statement
	// expr is a Declare, a Return for a macro, or nil for a class.
	expr *syntax.Expr
}

type lookupKey struct{ name, scope string }

// scopeOf returns the namespaces and classes around a statement, outermost first.
func scopeOf(s *syntax.Statement) []string {
	var scope []string
	for ; s != nil; s = s.Parent {
		if s.Kind < syntax.Function || s.Name == "" {
			continue
		}
		parts := strings.Split(s.Name, "::")
		if s.Kind == syntax.Function {
			parts = parts[:len(parts)-1]
		}
		scope = append(parts, scope...)
	}
	return scope
}

// lookup finds the nearest declarations of a name, which may be qualified. There are several when the
// preprocessor chooses between them.
func (e *evaluator) lookup(name string, at *syntax.Statement) []declaration {
	scope := scopeOf(at)
	key := lookupKey{name, strings.Join(scope, "::")}
	if found, known := e.declarations[key]; known {
		return found
	}
	parts := strings.Split(name, "::")
	qualifier, last := parts[:len(parts)-1], parts[len(parts)-1]
	var found []declaration
	best := 0
	// consider reports whether nothing can be nearer than what has been found.
	consider := func(file *syntax.File, offsets []int) bool {
		for _, candidate := range e.declaredIn(file, last, offsets) {
			switch nearness := e.nearness(candidate, qualifier, scope); {
			case nearness > best:
				found, best = []declaration{candidate}, nearness
			case nearness == best && best > 0:
				found = append(found, candidate)
			}
		}
		return best > 2*len(scope)+1
	}
	// Most names are members of the class that uses them.
	if !consider(at.File, e.mentionsBy(ownerOf(at), at.File, last)) {
		found, best = nil, 0
		for file := range e.unit.filesWith(last) {
			if consider(file, file.Mentions(last)) {
				break
			}
		}
	}
	e.declarations[key] = found
	return found
}

// declaredIn returns the declarations of a name at some of its mentions, and its macros.
func (e *evaluator) declaredIn(file *syntax.File, name string, offsets []int) []declaration {
	var found []declaration
	for _, macro := range file.Macros[name] {
		if exprs, parsed := e.parse(macro); parsed && len(exprs) == 1 {
			found = append(found, declaration{macro, exprs[0]})
		}
	}
	var previous *syntax.Statement
	for _, offset := range offsets {
		s := file.At(offset)
		if s == previous || !s.Declarative() {
			continue
		}
		if s.Kind == syntax.Class && simpleName(s) == name {
			previous, found = s, append(found, declaration{statement: s})
		}
		after := syntax.After(file.Code, offset+len(name))
		if s.Kind != syntax.Simple || len(after) == 0 || strings.IndexByte("=;({[,", after[0]) < 0 || after[0] == '(' && s.Parent.Kind == syntax.Class {
			continue
		}
		previous = s
		exprs, _ := e.parse(s)
		for _, expr := range exprs {
			if expr.Form == syntax.Declare && expr.LastName() == name {
				found = append(found, declaration{s, expr})
			}
		}
	}
	return found
}

// nearness ranks a declaration for a name that is used in a scope. It is 0 if the name cannot mean it.
func (e *evaluator) nearness(d declaration, qualifier, scope []string) int {
	if d.expr != nil && d.expr.Form == syntax.Return {
		if len(qualifier) > 0 {
			return 0
		}
		return 2*len(scope) + 2 // A macro comes before everything.
	}
	home := scopeOf(d.statement.Parent)
	inClass := d.statement.Parent.Kind == syntax.Class
	if d.expr != nil {
		written := strings.Split(d.expr.Text, "::")
		home, inClass = append(home, written[:len(written)-1]...), inClass || len(written) > 1
	}
	if bytes.HasPrefix(d.statement.Head(), []byte("enum")) && len(qualifier) > 0 && len(syntax.FindWord(d.statement.Head(), qualifier[len(qualifier)-1])) > 0 {
		qualifier = qualifier[:len(qualifier)-1]
	}
	if outer := len(home) - len(qualifier); outer >= 0 && slices.Equal(home[outer:], qualifier) {
		if outer <= len(scope) && slices.Equal(home[:outer], scope[:outer]) {
			return 2*outer + 2
		}
		if !inClass || len(qualifier) > 0 {
			return 1 // A using directive can bring it in.
		}
	}
	// A member of a base, or of a class whose methods are defined under a using directive.
	if len(qualifier) > 0 {
		scope = qualifier
	}
	if inClass && len(scope) > 0 && len(home) > 0 && slices.Contains(e.lineage(scope[len(scope)-1]), home[len(home)-1]) {
		return 2*len(scope) + 1
	}
	return 0
}

// classes returns the definitions of the classes with a simple name.
func (e *evaluator) classes(name string) []*syntax.Statement {
	for file := range e.unit.filesWith(name) {
		if found := slices.DeleteFunc(slices.Clone(file.Definitions(name)), func(s *syntax.Statement) bool { return s.Kind != syntax.Class }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// lineage returns the simple names of a class and of all its bases.
func (e *evaluator) lineage(class string) []string {
	if known, seen := e.unit.lineages[class]; seen || class == "" {
		return slices.Clone(known)
	}
	names := []string{class}
	for i := 0; i < len(names); i++ {
		for _, definition := range e.classes(names[i]) {
			for _, base := range definition.Bases {
				root, name := split(base)
				if !slices.Contains(names, name) && !slices.Contains(libraries, root) {
					names = append(names, name)
				}
			}
		}
	}
	e.unit.lineages[class] = names
	return slices.Clone(names)
}

// valueOfAll returns the initial value that declarations give. Unless the preprocessor chooses between
// them, several mean that we cannot tell which is meant.
func (f *frame) valueOfAll(declarations []declaration) values {
	var all values
	guarded := true
	for _, d := range declarations {
		all = all.union(f.valueOf(d))
		guarded = guarded && (d.statement.Guarded || d.expr == nil || d.expr.Form == syntax.Return)
	}
	if len(all) == 0 || len(all) > 1 && len(declarations) > 1 && !guarded {
		return anything
	}
	return all
}

func (f *frame) valueOf(d declaration) values {
	switch {
	case d.expr == nil:
		return values{{kind: symbol, text: strings.Join(scopeOf(d.statement), "::")}}
	case d.expr.Form == syntax.Return:
		return f.eval(argument(d.expr.Args, 0, ""), d.statement)
	case len(d.expr.Args) == 0 && (d.expr.Constant || bytes.HasPrefix(d.statement.Head(), []byte("static")) && d.statement.Parent.Kind == syntax.Class):
		return f.definedElsewhere(d)
	}
	return f.initial(d.expr.Of, argument(d.expr.Args, 0, ""), d.statement)
}

// definedElsewhere returns the value of a static member or an extern constant that has its definition
// in the header's own source file.
func (f *frame) definedElsewhere(d declaration) values {
	for _, file := range append(f.unit.implementations(d.statement.File), f.unit.main) {
		for _, other := range f.declaredIn(file, d.expr.Text, file.Mentions(d.expr.Text)) {
			if other.expr != nil && len(other.expr.Args) > 0 && f.nearness(other, scopeOf(d.statement), scopeOf(d.statement)) > 0 {
				return f.valueOf(other)
			}
		}
	}
	return values{{kind: unset}}
}

// qualified returns the value of a C++ name with a namespace or a class in front.
func (f *frame) qualified(name string, at *syntax.Statement) values {
	first, rest, _ := strings.Cut(name, "::")
	scope, isName := f.nameAt(first, at).only(symbol)
	if !isName {
		return anything // A template's parameter.
	}
	if name = scope + "::" + rest; wellKnown(name) {
		return values{named(name)}
	}
	if found := f.lookup(name, at); len(found) > 0 {
		return f.valueOfAll(found)
	}
	return values{named(name)}
}

// aliasedTypes returns the template arguments of the type that an alias stands for.
func (f *frame) aliasedTypes(alias *syntax.Expr, at *syntax.Statement) []*syntax.Expr {
	if alias.Form != syntax.Name || wellKnown(alias.Text) || at.File.Language != syntax.CPP {
		return nil
	}
	if found := f.lookup(alias.Text, at); len(found) == 1 && found[0].expr != nil && len(found[0].expr.Args) == 1 {
		return found[0].expr.Args[0].Types
	}
	return nil
}

// throughUsingDirective returns the ROS type that a name is under one of the file's using directives,
// or its imports of everything. Among several, a C++ file's includes decide.
func (f *frame) throughUsingDirective(name string, at *syntax.Statement) string {
	keyword := map[syntax.Language]string{syntax.CPP: "using", syntax.Python: "import"}[at.File.Language]
	var candidates []string
	for _, offset := range at.File.Mentions(keyword) {
		after := syntax.After(at.File.Code, offset+len(keyword))
		if syntax.FirstWord(after) != "namespace" && !bytes.HasPrefix(after, []byte("*")) {
			continue
		}
		exprs, _ := f.parse(at.File.At(offset))
		for _, e := range exprs {
			if e.Form != syntax.Declare || e.Text != "*" {
				continue
			}
			if full := interfaceName(e.Args[0].Text + "::" + name); full != "" && !slices.Contains(candidates, full) {
				candidates = append(candidates, full)
			}
		}
	}
	if at.File.Language == syntax.CPP {
		candidates = slices.DeleteFunc(candidates, func(full string) bool { return !f.unit.includesHeaderOf(full) })
	}
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}
