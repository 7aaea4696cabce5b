package scan

import (
	"slices"
	"strings"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// An evaluator works out the values of expressions for the sites of one file. It keeps nothing that
// another file's evaluator sees, so no result depends on the order of the files.
type evaluator struct {
	parser *syntax.Parser
	unit   *unit
	// depth and steps cut off circles and searches without end, whose value is then unknown.
	depth, steps int
	// root is the frame of the file's own code.
	root *frame

	// What has been worked out once.
	declarations map[lookupKey][]declaration
	locals       map[traceKey][]declaration
	integers     map[traceKey]bool
	shared       map[sharedKey]*sharedVariable
	globals      map[wordKey]*global
	lineages     map[*syntax.Statement][]*syntax.Statement
	signatures   map[wordKey][]parameterList
	owned        map[wordKey]map[string][]int
	defined      map[wordKey]map[string][]*syntax.Statement
}

func newEvaluator(parser *syntax.Parser, u *unit) *evaluator {
	e := &evaluator{
		parser: parser, unit: u, steps: stepsPerByte * len(u.main.Text),
		declarations: map[lookupKey][]declaration{}, locals: map[traceKey][]declaration{}, integers: map[traceKey]bool{},
		shared: map[sharedKey]*sharedVariable{}, globals: map[wordKey]*global{}, lineages: map[*syntax.Statement][]*syntax.Statement{},
		signatures: map[wordKey][]parameterList{}, owned: map[wordKey]map[string][]int{}, defined: map[wordKey]map[string][]*syntax.Statement{},
	}
	e.root = e.newFrame(nil, nil)
	return e
}

const (
	deepestEvaluation = 96
	// stepsPerSite and stepsPerByte give a file a budget that grows with its size.
	stepsPerSite = 4000
	stepsPerByte = 4
)

// A frame is one run of the code: the file's own, or that of a function called with known arguments.
type frame struct {
	*evaluator
	// function is the one that was called, and arguments its parameters, those of its template included.
	function  *syntax.Statement
	arguments map[string]values
	traces    map[traceKey]*trace
}

func (e *evaluator) newFrame(function *syntax.Statement, arguments map[string]values) *frame {
	return &frame{evaluator: e, function: function, arguments: arguments, traces: map[traceKey]*trace{}}
}

// parse returns the expressions of a statement, and whether it has no error.
func (e *evaluator) parse(s *syntax.Statement) ([]*syntax.Expr, bool) {
	exprs, err := e.parser.Parse(s)
	return exprs, err == nil
}

// eval returns what an expression of the statement at can be.
func (f *frame) eval(e *syntax.Expr, at *syntax.Statement) values {
	if e == nil {
		return anything
	}
	switch e.Form {
	case syntax.Number:
		return values{numberValue(e.Text)}
	case syntax.String:
		if len(e.Text) > longestText {
			return anything
		}
		return values{{kind: text, text: e.Text}}
	}
	if f.steps--; f.steps < 0 || f.depth >= deepestEvaluation {
		return anything
	}
	f.depth++
	defer func() { f.depth-- }()
	if vs := f.evalForm(e, at); len(vs) > 0 {
		return vs
	}
	return anything
}

func (f *frame) evalForm(e *syntax.Expr, at *syntax.Statement) values {
	switch e.Form {
	case syntax.Name:
		return f.nameAt(e.Text, at)
	case syntax.Symbol:
		return f.imported(e.Text, at)
	case syntax.Member:
		return f.memberAt(e, at)
	case syntax.Call:
		return f.call(e, at)
	case syntax.Choice:
		return f.eval(e.Args[0], at).union(f.eval(e.Args[1], at))
	case syntax.Binary:
		return f.binary(e.Text, f.eval(e.Args[0], at), e.Args[1], at)
	case syntax.Assign:
		if e.Text == "=" {
			return f.eval(e.Args[0], at)
		}
	case syntax.List:
		if at.File.Language == syntax.CPP && len(e.Args) == 1 {
			return f.eval(e.Args[0], at)
		}
	case syntax.Closure:
		return values{callbackOf(e.Statement)}
	}
	return anything
}

func (f *frame) binary(operator string, left values, right *syntax.Expr, at *syntax.Statement) values {
	if !left.has(text) && !left.has(number) && !left.has(duration) {
		return anything
	}
	return left.combine(f.eval(right, at), func(a, b value) value { return operate(operator, a, b) })
}

func (f *frame) nameAt(name string, at *syntax.Statement) values {
	switch {
	case wellKnown(name):
		return values{named(name)}
	case strings.Contains(name, "::"):
		return f.qualified(name, at)
	}
	if constant := named(name); constant.kind == number || constant.kind == unset {
		return values{constant}
	}
	return f.variableAt(variable{name: name}, at)
}

// accessors are the methods and attributes that give a parameter's value, or else the object itself.
var accessors = []string{
	"value", "get_parameter_value", "get_value", "get", "as_int", "as_string", "as_double", "as_bool", "integer_value", "string_value",
	"double_value", "bool_value", "get_rmw_qos_profile", "to_rmw_time", "c_str", "data",
}

func (f *frame) memberAt(e *syntax.Expr, at *syntax.Statement) values {
	if e.Of.IsSelf() {
		return f.variableAt(variable{name: e.Text, member: true}, at)
	}
	var results values
	for _, object := range f.eval(e.Of, at) {
		switch {
		case object.kind == symbol && at.File.Language == syntax.Python:
			results = results.union(f.imported(object.text+"::"+e.Text, at))
		case object.kind != symbol && slices.Contains(accessors, e.Text):
			results = results.union(values{object})
		default:
			results = results.union(values{object}.each(func(v value) value { return v.field(policyFields[e.Text]) }))
		}
	}
	return results
}

func (f *frame) call(e *syntax.Expr, at *syntax.Statement) values {
	callee := e.Of
	method := callee.LastName()
	if vs, isParameter := f.rosParameter(method, e.Args, at); isParameter {
		return vs
	}
	if callee.Form == syntax.Member && !callee.Of.IsSelf() {
		switch {
		case isSetter(method, e.Args) && at.File.Language == syntax.CPP:
			return f.callSetter(f.eval(callee.Of, at), method, e.Args, at)
		case len(e.Args) == 0 && (slices.Contains(accessors, method) || policyFields[method] != 0):
			return f.memberAt(callee, at)
		case at.File.Language == syntax.CPP:
			return anything
		}
	}
	return f.instantiate(callee, e.Args, at)
}

// instantiate calls a function or a constructor by name.
func (f *frame) instantiate(callee *syntax.Expr, args []*syntax.Expr, at *syntax.Statement) values {
	name := f.calleeName(callee, at)
	if name == "" {
		return anything
	}
	if root, _ := split(name); !slices.Contains(libraries, root) && !wellKnown(name) && !slices.Contains(transparent, name) {
		if vs, found := f.callDefinition(name, callee.Types, args, at); found {
			return vs
		}
	}
	types := callee.Types
	if len(types) == 0 {
		types = f.aliasedTypes(callee, at)
	}
	if vs, known := f.construct(name, types, args, at); known {
		return vs
	}
	return anything
}

// calleeName returns the name of a function or a type with its aliases undone, or "".
func (f *frame) calleeName(callee *syntax.Expr, at *syntax.Statement) string {
	if callee.Form == syntax.Member && callee.Of.IsSelf() || callee.Form == syntax.Name && slices.Contains(transparent, callee.Text) {
		return callee.Text
	}
	name, _ := f.eval(callee, at).only(symbol)
	return name
}

// initial returns the value that a declaration of a type gives to its variable.
func (f *frame) initial(declared, init *syntax.Expr, at *syntax.Statement) values {
	if declared == nil {
		return f.eval(init, at)
	}
	if init != nil && init.Form != syntax.List {
		vs := f.eval(init, at)
		if declared.LastName() == "QoS" {
			return vs.each(value.asProfile)
		}
		return vs
	}
	holder := slices.Contains(holders, libraryName(declared.Text))
	if init != nil && holder && len(init.Args) == 1 {
		return f.eval(init.Args[0], at)
	}
	var args []*syntax.Expr
	if init != nil {
		args = init.Args
	}
	if len(args) > 0 {
		return f.instantiate(declared, args, at)
	}
	if slices.Contains(transparent, libraryName(declared.Text)) || declared.Text == "rmw_qos_profile_t" && init == nil {
		return values{{kind: unset}}
	}
	vs := f.instantiate(declared, nil, at)
	if holder && !vs.has(wrapper) {
		return values{{kind: unset}}
	}
	return vs
}

// typeName returns the ROS name of a message, service or action type, or "".
func (f *frame) typeName(e *syntax.Expr, at *syntax.Statement) string {
	name, _ := f.eval(e, at).only(symbol)
	if full := interfaceName(name); full != "" || name == "" {
		return full
	}
	return f.throughUsingDirective(name, at)
}

func callbackOf(function *syntax.Statement) value {
	return value{kind: callback, text: string(function.File.Code[function.Parameters.Start:function.Parameters.End])}
}

// callback evaluates something that is called, which may be the address of a function.
func (f *frame) callback(e *syntax.Expr, at *syntax.Statement) values {
	if e != nil && e.Form == syntax.Address {
		e = e.Of
	}
	if name := e.LastName(); name != "" {
		_, class := split(strings.TrimSuffix(strings.TrimSuffix(e.Text, name), "::"))
		for _, owner := range []string{class, ownerOf(at), ""} {
			if functions := f.methods(owner, at.File, name); len(functions) == 1 {
				return values{callbackOf(functions[0])}
			}
		}
	}
	return f.eval(e, at)
}
