package scan

import (
	"slices"
	"strings"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// definitionsIn returns the functions with a simple name that a file defines.
func definitionsIn(file *syntax.File, name string) []*syntax.Statement {
	return slices.DeleteFunc(slices.Clone(file.Definitions(name)), func(s *syntax.Statement) bool { return s.Kind != syntax.Function })
}

// mentionsBy returns the offsets of a word in the code of one class.
func (e *evaluator) mentionsBy(owner string, file *syntax.File, word string) []int {
	key := wordKey{file, word}
	if e.owned[key] == nil {
		e.owned[key] = map[string][]int{}
		for _, offset := range file.Mentions(word) {
			class := ownerOf(file.At(offset))
			e.owned[key][class] = append(e.owned[key][class], offset)
		}
	}
	return e.owned[key][owner]
}

// methods returns the functions with a simple name that a file defines for one class.
func (e *evaluator) methods(owner string, file *syntax.File, name string) []*syntax.Statement {
	key := wordKey{file, name}
	if e.defined[key] == nil {
		e.defined[key] = map[string][]*syntax.Statement{}
		for _, s := range definitionsIn(file, name) {
			e.defined[key][ownerOf(s)] = append(e.defined[key][ownerOf(s)], s)
		}
	}
	return e.defined[key][owner]
}

// A parameterList is that of a function's definition or of its prototype.
type parameterList struct {
	statement  *syntax.Statement
	parameters []*syntax.Expr
}

func (e *evaluator) parameterList(s *syntax.Statement, name string) (parameterList, bool) {
	exprs, _ := e.parse(s)
	if len(exprs) == 0 || exprs[0].Form != syntax.Signature || !strings.HasSuffix(exprs[0].Text, name) {
		return parameterList{}, false
	}
	parameters := exprs[0].Args
	if s.File.Language == syntax.Python && len(parameters) > 0 && (parameters[0].Text == "self" || parameters[0].Text == "cls") {
		parameters = parameters[1:]
	}
	return parameterList{s, parameters}, true
}

// parametersOf returns the parameters of the functions with a simple name, from the first file that has any.
func (e *evaluator) parametersOf(name string, at *syntax.Statement) []parameterList {
	if at.File.Language == syntax.Python {
		return e.parameterListsIn(at.File, name)
	}
	for file := range e.unit.filesWith(name) {
		if lists := e.parameterListsIn(file, name); len(lists) > 0 {
			return lists
		}
	}
	return nil
}

func (e *evaluator) parameterListsIn(file *syntax.File, name string) []parameterList {
	key := wordKey{file, name}
	if lists, known := e.signatures[key]; known {
		return lists
	}
	var lists []parameterList
	for _, offset := range file.Mentions(name) {
		s := file.At(offset)
		if s.Kind == syntax.Function && simpleName(s) == name || s.Kind == syntax.Simple && s.Declarative() && file.Language == syntax.CPP {
			if list, isFunction := e.parameterList(s, name); isFunction {
				lists = append(lists, list)
			}
		}
	}
	e.signatures[key] = lists
	return lists
}

type wordKey struct {
	file *syntax.File
	name string
}

func (e *evaluator) writesParameter(list parameterList, position int, keyword string) bool {
	if keyword != "" {
		position = slices.IndexFunc(list.parameters, func(p *syntax.Expr) bool { return p.Text == keyword })
	}
	if position < 0 || position >= len(list.parameters) {
		return false
	}
	parameter := list.parameters[position]
	if list.statement.File.Language == syntax.CPP {
		return parameter.Reference
	}
	if e.depth >= deepestEvaluation {
		return true
	}
	e.depth += deepestEvaluation / 4
	defer func() { e.depth -= deepestEvaluation / 4 }()
	return e.writes(list.statement, variable{name: parameter.Text})
}

// defaultOf returns the default of a function's parameter, which in C++ may stand in its prototype.
func (f *frame) defaultOf(list parameterList, position int) (values, bool) {
	lists := []parameterList{list}
	if list.statement.File.Language == syntax.CPP {
		for file := range f.unit.filesWith(simpleName(list.statement)) {
			lists = append(lists, f.parameterListsIn(file, simpleName(list.statement))...)
		}
	}
	for _, other := range lists {
		if len(other.parameters) == len(list.parameters) && sameScope(other.statement, list.statement) && len(other.parameters[position].Args) > 0 {
			parameter, where := other.parameters[position], other.statement
			if where.File.Language == syntax.Python {
				where = &syntax.Statement{File: where.File, Parent: where.Parent, Span: where.Span}
			}
			return f.initial(parameter.Of, parameter.Args[0], where), true
		}
	}
	return nil, false
}

// sameScope reports whether two statements are in one class or namespace, going by its simple name.
func sameScope(a, b *syntax.Statement) bool {
	first, second := scopeOf(a), scopeOf(b)
	return len(first) == 0 && len(second) == 0 || len(first) > 0 && len(second) > 0 && first[len(first)-1] == second[len(second)-1]
}

// passed returns what a call with args, made at a statement, passes for a parameter.
func (f *frame) passed(list parameterList, position int, args []*syntax.Expr, at *syntax.Statement) values {
	parameter := list.parameters[position]
	if parameter.Keyword == "*" {
		return anything
	}
	if arg := argument(args, position, parameter.Text); arg != nil {
		return f.initial(parameter.Of, arg, at)
	}
	if vs, hasDefault := f.defaultOf(list, position); hasDefault {
		return vs
	}
	return anything
}

// parameter returns what a function's parameter can be: what its callers in the file pass, and its
// default if others can call it too.
func (f *frame) parameter(function *syntax.Statement, name string) (values, bool) {
	if function.Kind > syntax.Function || len(within(function.File.Mentions(name), function.Parameters)) == 0 {
		return nil, false
	}
	list, parsed := f.parameterList(function, simpleName(function))
	if !parsed {
		return anything, true
	}
	position := slices.IndexFunc(list.parameters, func(p *syntax.Expr) bool { return p.Text == name })
	switch {
	case position < 0:
		return anything, name == "self"
	case function == f.function:
		return f.arguments[name], true
	case function.Kind == syntax.Lambda:
		return anything, true
	}
	passed := f.fromCallers(list, position)
	python := function.File.Language == syntax.Python
	if len(passed) > 0 && !python && !f.unit.exports(function) {
		return passed, true
	}
	if len(passed) > 0 && python {
		return passed.asDefault(), true
	}
	if vs, hasDefault := f.defaultOf(list, position); hasDefault {
		return vs.union(passed).asDefault(), true
	}
	return anything, true
}

func (f *frame) fromCallers(list parameterList, position int) values {
	function, file := list.statement, list.statement.File
	name := simpleName(function)
	if isConstructor(function) {
		name = ownerOf(function)
	}
	overloaded := len(definitionsIn(file, simpleName(function))) > 1 && (file.Language == syntax.CPP || !isConstructor(function))
	var passed values
	var previous *syntax.Statement
	for _, offset := range file.Mentions(name) {
		s := file.At(offset)
		after := syntax.After(file.Code, offset+len(name))
		if s == previous || s == function || s.Kind == syntax.Class || strings.HasPrefix(string(after[:min(len(after), 2)]), "::") {
			continue
		}
		if f.steps--; f.steps < 0 || overloaded {
			return anything
		}
		previous = s
		exprs, parsed := f.parse(s)
		called := false
		for _, top := range exprs {
			for e := range top.All() {
				if args, calls := callOf(e, name); calls {
					called, passed = true, passed.union(f.passed(list, position, args, s))
				}
			}
		}
		// A function that is handed to something else is called with who knows what.
		if !parsed || !called && !isConstructor(function) && !s.Declarative() {
			return anything
		}
	}
	return passed
}

// callOf returns the arguments of e if it calls a function or constructs a class of that name.
func callOf(e *syntax.Expr, name string) ([]*syntax.Expr, bool) {
	switch e.Form {
	case syntax.Call:
		return e.Args, e.Of.LastName() == name || slices.Contains(holders, e.Of.LastName()) && argument(e.Of.Types, 0, "").LastName() == name
	case syntax.Initialize:
		return e.Args[0].Args, e.Text == name
	case syntax.Declare:
		if len(e.Args) > 0 && e.Args[0].Form == syntax.List {
			return e.Args[0].Args, e.Of.LastName() == name
		}
	}
	return nil, false
}

// templateParameter returns the value of a name if a template around a statement introduces it.
func (f *frame) templateParameter(name string, at *syntax.Statement) (values, bool) {
	for s := at; s != nil; s = s.Parent {
		if slices.Contains(s.TemplateParameters(), name) {
			if vs := f.arguments[name]; s == f.function && vs != nil {
				return vs, true
			}
			return anything, true
		}
	}
	return nil, false
}

// callDefinition runs a function or a constructor that the workspace defines, if name is one.
func (f *frame) callDefinition(name string, types, args []*syntax.Expr, at *syntax.Statement) (values, bool) {
	definitions, defined := f.definitions(name, at)
	var fitting []parameterList
	for _, definition := range definitions {
		if list, parsed := f.parameterList(definition, simpleName(definition)); parsed && len(list.parameters) >= len(args) {
			fitting = append(fitting, list)
		}
	}
	if exact := slices.DeleteFunc(slices.Clone(fitting), func(list parameterList) bool { return len(list.parameters) != len(args) }); len(exact) > 0 {
		fitting = exact
	}
	if len(fitting) != 1 || isConstructor(fitting[0].statement) && !f.derivesFromQoS(fitting[0].statement) {
		return anything, defined
	}
	list := fitting[0]
	arguments := map[string]values{}
	for position, parameter := range list.parameters {
		arguments[parameter.Text] = f.passed(list, position, args, at)
	}
	for position, parameter := range list.statement.TemplateParameters() {
		arguments[parameter] = f.eval(argument(types, position, ""), at)
	}
	callee := f.newFrame(list.statement, arguments)
	if isConstructor(list.statement) {
		return callee.derivedQoS(list.statement), true
	}
	return callee.returned(list.statement), true
}

// definitions returns the functions, or the constructors of the class, that a name means. It also
// reports whether the workspace has anything of that name.
func (f *frame) definitions(name string, at *syntax.Statement) ([]*syntax.Statement, bool) {
	if at.File.Language == syntax.Python {
		found := f.pythonDefinition(name, at)
		if found == nil || found.Kind != syntax.Function {
			return nil, found != nil
		}
		return []*syntax.Statement{found}, true
	}
	parts := strings.Split(name, "::")
	qualifier, last := parts[:len(parts)-1], parts[len(parts)-1]
	for header := range f.unit.filesWith(last) {
		files := []*syntax.File{header}
		if len(definitionsIn(header, last)) == 0 && len(f.parameterListsIn(header, last)) > 0 {
			files = f.unit.implementations(header)
		}
		var found []*syntax.Statement
		for _, file := range files {
			for _, definition := range definitionsIn(file, last) {
				scope := scopeOf(definition)
				if isConstructor(definition) {
					scope = scope[:len(scope)-1]
				} else if owner := ownerOf(definition); len(qualifier) == 0 && definition.Parent.Kind == syntax.Class && !slices.Contains(f.lineage(ownerOf(at)), owner) {
					continue
				}
				if len(scope) >= len(qualifier) && slices.Equal(scope[len(scope)-len(qualifier):], qualifier) {
					found = append(found, definition)
				}
			}
		}
		if found != nil {
			return found, true
		}
	}
	return nil, false
}

// returned is the union of what a function's return statements give.
func (f *frame) returned(function *syntax.Statement) values {
	var all values
	for _, offset := range within(function.File.Mentions("return"), function.Span) {
		s := function.File.At(offset)
		if s.Enclosing(syntax.Function) != function || s.Enclosing(syntax.Lambda) != nil {
			continue
		}
		exprs, parsed := f.parse(s)
		if !parsed || len(exprs) != 1 || exprs[0].Form != syntax.Return {
			return anything
		}
		all = all.union(f.eval(argument(exprs[0].Args, 0, ""), s))
	}
	return all
}

func (f *frame) derivesFromQoS(constructor *syntax.Statement) bool {
	return slices.ContainsFunc(f.classes(ownerOf(constructor)), func(class *syntax.Statement) bool {
		return len(class.Bases) == 1 && strings.HasSuffix(class.Bases[0], "QoS")
	})
}

// derivedQoS runs the constructor of a class that derives from a QoS, if its body only calls setters.
func (f *frame) derivedQoS(constructor *syntax.Statement) values {
	exprs, _ := f.parse(constructor)
	if len(exprs) != 2 {
		return anything
	}
	base := &syntax.Expr{Form: syntax.Name, Text: exprs[1].Text}
	self := f.instantiate(base, exprs[1].Args[0].Args, constructor)
	var apply func(e *syntax.Expr, s *syntax.Statement) bool
	apply = func(e *syntax.Expr, s *syntax.Statement) bool {
		if e.Form != syntax.Call || !isSetter(e.Of.LastName(), e.Args) || e.Of.Form == syntax.Member && !e.Of.Of.IsSelf() && !apply(e.Of.Of, s) {
			return false
		}
		self = f.callSetter(self, e.Of.LastName(), e.Args, s)
		return true
	}
	for _, s := range constructor.Body {
		if exprs, _ := f.parse(s); s.Kind != syntax.Simple || s.Guarded || len(exprs) != 1 || !apply(exprs[0], s) {
			return anything
		}
	}
	return self
}
