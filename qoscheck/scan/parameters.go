package scan

import (
	"strings"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// rosParameter evaluates a call that declares or reads a ROS parameter, to the parameter's default.
func (f *frame) rosParameter(method string, args []*syntax.Expr, at *syntax.Statement) (values, bool) {
	switch method {
	case "declare_parameter", "declare_or_get_parameter":
		return f.parameterDefault(argument(args, 1, "value"), at), true
	case "get_parameter":
		return f.declaredDefault(argument(args, 0, "name"), at), true
	case "get_parameter_or":
		if vs := f.declaredDefault(argument(args, 0, "name"), at); !vs.has(unknown) || at.File.Language == syntax.Python {
			return vs, true
		}
		return f.parameterDefault(argument(args, max(len(args)-1, 1), ""), at), true
	}
	return nil, false
}

// parameterInto returns what get_parameter(name, variable) stores.
func (f *frame) parameterInto(call *syntax.Expr, at *syntax.Statement) values {
	vs, _ := f.rosParameter(call.Of.LastName(), call.Args, at)
	return vs
}

func (f *frame) parameterDefault(e *syntax.Expr, at *syntax.Statement) values {
	return f.eval(e, at).each(func(v value) value {
		if v.kind != number && (v.kind != text || v.text == "") {
			return value{} // A type in place of a default, or an empty name that must be replaced.
		}
		v.byDefault = true
		return v
	})
}

// declaredDefault finds the declaration of a parameter in the file that reads it.
func (f *frame) declaredDefault(name *syntax.Expr, at *syntax.Statement) values {
	var offsets []int
	for part := range name.All() {
		if part.Form == syntax.String {
			offsets = at.File.Literals(part.Text)
		}
	}
	if offsets == nil && name.LastName() != "" {
		offsets = at.File.Mentions(name.LastName())
	}
	var defaults values
	for _, offset := range offsets {
		s := at.File.At(offset)
		if f.steps--; f.steps < 0 {
			return anything
		}
		if !strings.Contains(string(s.Head()), "declare") || ownerOf(s) != ownerOf(at) {
			continue
		}
		exprs, _ := f.parse(s)
		for _, top := range exprs {
			for e := range top.All() {
				if initial, declares := declarationOf(e, name); declares {
					defaults = defaults.union(f.parameterDefault(initial, s))
				}
			}
		}
	}
	if len(defaults) == 0 {
		return anything
	}
	return defaults
}

// declarationOf returns the default that a call gives the parameter name: it follows the name, both in
// declare_parameter and in the helpers that projects wrap around it.
func declarationOf(call, name *syntax.Expr) (*syntax.Expr, bool) {
	if call.Form != syntax.Call || !strings.HasPrefix(call.Of.LastName(), "declare") {
		return nil, false
	}
	lists := [][]*syntax.Expr{call.Args}
	if many, prefix := argument(call.Args, 1, "parameters"), argument(call.Args, 0, "namespace"); call.Of.LastName() == "declare_parameters" {
		if lists = nil; many != nil && prefix != nil && prefix.Form == syntax.String && prefix.Text == "" {
			for _, each := range many.Args {
				lists = append(lists, each.Args)
			}
		}
	}
	for _, args := range lists {
		for position, arg := range args[:min(len(args), 2)] {
			if sameExpr(arg, name) {
				return argument(args, position+1, "value"), true
			}
		}
	}
	return nil, false
}

func sameExpr(a, b *syntax.Expr) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.Form != b.Form || a.Text != b.Text || len(a.Args) != len(b.Args) || !sameExpr(a.Of, b.Of) {
		return false
	}
	for i := range a.Args {
		if !sameExpr(a.Args[i], b.Args[i]) {
			return false
		}
	}
	return true
}
