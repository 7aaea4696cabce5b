package scan

import (
	"slices"
	"strings"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// A sharedVariable is a member or a global: one that outlives the functions that use it.
type sharedVariable struct {
	variable
	// declarations is empty for a Python member, which needs none.
	declarations []declaration
	// class is the Python class through which it is used.
	class *syntax.Statement
	// constructors are those of its class, and writers the functions that change it or call one that does.
	constructors, writers []*syntax.Statement
	// settled is what it can be once its object is constructed.
	settled values
}

type sharedKey struct {
	variable
	scope string
}

// ownerOf returns the simple name of the class that a statement belongs to, or "".
func ownerOf(s *syntax.Statement) string {
	for ; s != nil; s = s.Parent {
		if s.Kind == syntax.Class {
			_, name := split(s.Name)
			return name
		}
		if parts := strings.Split(s.Name, "::"); s.Kind == syntax.Function && len(parts) > 1 {
			return parts[len(parts)-2]
		}
	}
	return ""
}

func simpleName(s *syntax.Statement) string {
	_, name := split(s.Name)
	return name
}

func isConstructor(s *syntax.Statement) bool {
	return s.Kind == syntax.Function && (s.Name == "__init__" || s.Name != "" && simpleName(s) == ownerOf(s))
}

// sharedVariable finds out who declares and who changes a variable that is used at a statement.
func (e *evaluator) sharedVariable(v variable, at *syntax.Statement) *sharedVariable {
	python := at.File.Language == syntax.Python
	v.member = v.member && python
	key := sharedKey{v, e.unit.pathOf(at.File) + "\x00" + strings.Join(scopeOf(at), "::")}
	if e.shared[key] != nil {
		return e.shared[key]
	}
	shared := &sharedVariable{variable: v}
	e.shared[key] = shared
	files, owners := []*syntax.File{at.File}, []string{}
	if python {
		shared.class = at.Enclosing(syntax.Class)
		for _, class := range e.pythonLineage(shared.class) {
			files, owners = append(files, class.File), append(owners, class.Name)
		}
	} else {
		shared.declarations = e.lookup(v.name, at)
		if len(shared.declarations) == 0 || shared.declarations[0].expr == nil || shared.declarations[0].expr.Form != syntax.Declare {
			return shared
		}
		home := shared.declarations[0].statement
		files = slices.Concat(files, []*syntax.File{home.File}, e.unit.implementations(home.File))
		if owner := ownerOf(home); owner != "" {
			owners = append(e.lineage(ownerOf(at)), owner)
		}
	}
	e.findWriters(shared, uniqueFiles(files), owners)
	return shared
}

func uniqueFiles(files []*syntax.File) []*syntax.File {
	var unique []*syntax.File
	for _, file := range files {
		if !slices.Contains(unique, file) {
			unique = append(unique, file)
		}
	}
	return unique
}

func (e *evaluator) findWriters(shared *sharedVariable, files []*syntax.File, owners []string) {
	seen := map[*syntax.Statement]bool{}
	// functions returns the functions of the owners that mention a word and have not been taken yet.
	functions := func(word string, wanted func(*syntax.Statement) bool) []*syntax.Statement {
		var found []*syntax.Statement
		tried := map[*syntax.Statement]bool{}
		for _, file := range files {
			var offsets []int
			if len(owners) == 0 {
				offsets = file.Mentions(word)
			}
			for _, owner := range owners {
				offsets = append(offsets, e.mentionsBy(owner, file, word)...)
			}
			for _, offset := range offsets {
				function := file.At(offset).Enclosing(syntax.Function)
				if function == nil || seen[function] || tried[function] {
					continue
				}
				if tried[function] = true; wanted(function) {
					seen[function], found = true, append(found, function)
				}
			}
		}
		return found
	}
	if len(shared.declarations) == 0 || !shared.declarations[0].expr.Constant {
		shared.writers = functions(shared.name, func(function *syntax.Statement) bool { return e.writes(function, shared.variable) })
		for i := 0; i < len(shared.writers) && e.steps > 0; i++ {
			if writer := shared.writers[i]; !isConstructor(writer) {
				e.steps--
				shared.writers = append(shared.writers, functions(simpleName(writer), func(*syntax.Statement) bool { return true })...)
			}
		}
	}
	// A C++ member is constructed by the class that declares it, and a Python one by each in turn.
	for i, owner := range owners {
		for _, file := range files {
			if file.Language == syntax.Python {
				shared.constructors = append(shared.constructors, e.methods(owner, file, "__init__")...)
			} else if i == len(owners)-1 {
				shared.constructors = append(shared.constructors, e.methods(owner, file, owner)...)
			}
		}
	}
}

// writersByName returns the writers that a function may call.
func (shared *sharedVariable) writersByName(caller *syntax.Statement) map[string]*syntax.Statement {
	writers := map[string]*syntax.Statement{}
	for _, writer := range shared.writers {
		if writer != caller && !isConstructor(writer) {
			writers[simpleName(writer)] = writer
		}
	}
	return writers
}

// after returns what a function leaves in a shared variable that it finds as before.
func (f *frame) after(function *syntax.Statement, v variable, before values) values {
	if f.steps--; f.steps < 0 || f.depth >= deepestEvaluation {
		return anything
	}
	// Each level is a whole pass, and two functions that call each other would run the budget down.
	const levelsPerPass = 8
	f.depth += levelsPerPass
	defer func() { f.depth -= levelsPerPass }()
	key := traceKey{function, variable{v.name, function.File.Language == syntax.CPP || v.member}}
	t := f.newFrame(nil, nil).follow(key, func() values { return before })
	return t.resolve(t.exit)
}

// onEntry returns what a variable can be when a body starts.
func (f *frame) onEntry(body *syntax.Statement, v variable) values {
	if !v.member {
		if vs, isParameter := f.parameter(body, v.name); isParameter {
			return vs
		}
	}
	if body.File.Language == syntax.Python && !v.member {
		return f.enclosingPython(body, v.name)
	}
	return f.outside(v, body)
}

// outside returns the value of a member or a global, as a function finds it.
func (f *frame) outside(v variable, at *syntax.Statement) values {
	if vs, isParameter := f.templateParameter(v.name, at); isParameter {
		return vs
	}
	shared := f.sharedVariable(v, at)
	python := at.File.Language == syntax.Python
	if !python && len(shared.declarations) == 0 {
		return values{named(v.name)}
	}
	if isConstructor(at) && slices.Contains(shared.constructors, at) {
		return f.beforeConstructor(shared, at)
	}
	if shared.settled == nil {
		shared.settled = anything
		shared.settled = f.settle(shared)
		if shared.settled.has(profile) && f.writtenFromOutside(at.File, v.name) {
			shared.settled = shared.settled.union(anything)
		}
	}
	return shared.settled
}

func (f *frame) settle(shared *sharedVariable) values {
	var constructed values
	for _, constructor := range shared.constructors {
		// A Python constructor stands for those of its bases too.
		if ownerOf(constructor) == ownerOf(shared.constructors[0]) {
			constructed = constructed.union(f.after(constructor, shared.variable, f.beforeConstructor(shared, constructor)))
		}
	}
	if len(constructed) == 0 {
		constructed = f.declaredValue(shared)
	}
	if shared.class != nil && len(shared.writers) == 0 && constructed.has(unset) {
		return anything // It is set by a class that we have not read.
	}
	all := constructed
	for _, writer := range shared.writers {
		if !slices.Contains(shared.constructors, writer) {
			all = all.union(f.after(writer, shared.variable, constructed))
		}
	}
	if len(shared.declarations) > 0 {
		// What a header declares, code that we have not read can change.
		if home := shared.declarations[0]; home.expr != nil && home.expr.Form == syntax.Declare && !home.expr.Constant && isHeader(f.unit.pathOf(home.statement.File)) {
			return all.asDefault()
		}
	}
	return all
}

func (f *frame) declaredValue(shared *sharedVariable) values {
	if shared.class != nil {
		return f.classAttribute(shared.class, shared.name)
	}
	return f.valueOfAll(shared.declarations)
}

// beforeConstructor returns what a member is when the body of a constructor starts.
func (f *frame) beforeConstructor(shared *sharedVariable, constructor *syntax.Statement) values {
	if constructor.File.Language == syntax.Python {
		if next := slices.Index(shared.constructors, constructor) + 1; next < len(shared.constructors) {
			base := shared.constructors[next]
			return f.after(base, shared.variable, f.beforeConstructor(shared, base))
		}
		return f.declaredValue(shared)
	}
	initializers := syntax.Span{Start: constructor.Parameters.End, End: constructor.HeadEnd}
	if len(within(constructor.File.Mentions(shared.name), initializers))+len(within(constructor.File.Mentions(ownerOf(constructor)), initializers)) == 0 {
		return f.valueOfAll(shared.declarations)
	}
	exprs, parsed := f.parse(constructor)
	if !parsed {
		return anything
	}
	for _, e := range exprs {
		switch {
		case e.Form != syntax.Initialize:
		case e.Text == shared.name:
			return f.initial(shared.declarations[0].expr.Of, e.Args[0], constructor)
		case e.Text == ownerOf(constructor):
			return values{{kind: unset}} // It delegates, and the other constructor tells.
		}
	}
	return f.valueOfAll(shared.declarations)
}
