package scan

import (
	"slices"
	"strings"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// depthOrProfile evaluates an argument that may be either. An integer whose value is unknown still says
// all but the depth.
func (f *frame) depthOrProfile(e *syntax.Expr, at *syntax.Statement) values {
	vs := f.eval(e, at)
	if (vs.has(unknown) || vs.has(unset)) && f.isInteger(e, at, 0) {
		return vs.each(depthOnly)
	}
	return vs
}

func isIntegerType(e *syntax.Expr) bool {
	name := strings.TrimPrefix(e.LastName(), "u")
	return name == "size_t" || name == "int" || strings.HasPrefix(name, "nsigned") || strings.HasPrefix(name, "long") ||
		strings.HasPrefix(name, "int") && strings.HasSuffix(name, "_t")
}

// isInteger reports whether the way an expression is written, or declared, makes it an integer.
func (f *frame) isInteger(e *syntax.Expr, at *syntax.Statement, depth int) bool {
	const deepest = 4
	if e == nil || depth > deepest {
		return false
	}
	switch e.Form {
	case syntax.Number:
		return true
	case syntax.Binary:
		return slices.Contains([]string{"+", "-", "*", "/", "//"}, e.Text)
	case syntax.Choice:
		return f.isInteger(e.Args[0], at, depth+1) && f.isInteger(e.Args[1], at, depth+1)
	case syntax.Call:
		return slices.Contains([]string{"as_int", "size", "len", "stoi", "stoul"}, e.Of.LastName()) || isIntegerType(e.Of) ||
			len(e.Of.Types) == 1 && isIntegerType(e.Of.Types[0]) && (e.Of.LastName() == "static_cast" || strings.Contains(e.Of.LastName(), "arameter"))
	case syntax.Name, syntax.Member:
		if at.File.Language == syntax.Python || e.Form == syntax.Member && !e.Of.IsSelf() {
			return e.Text == "integer_value"
		}
		key := traceKey{bodyOf(at), variable{e.Text, e.Form == syntax.Member}}
		if _, known := f.integers[key]; !known {
			declarations := f.declarationsOf(e, at)
			f.integers[key] = len(declarations) > 0 && !slices.ContainsFunc(declarations, func(d declaration) bool {
				return d.expr == nil || !isIntegerType(d.expr.Of) && (d.expr.Of != nil || !f.isInteger(argument(d.expr.Args, 0, ""), d.statement, depth+1))
			})
		}
		return f.integers[key]
	}
	return false
}

// declarationsOf returns the declarations that a C++ name may refer to.
func (f *frame) declarationsOf(name *syntax.Expr, at *syntax.Statement) []declaration {
	if body := bodyOf(at); body != nil && name.Form == syntax.Name {
		if local := f.localDeclarations(body, name.Text); len(local) > 0 {
			return local
		}
	}
	return f.lookup(name.Text, at)
}
