package scan

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// readers are the starts of the names of functions that never change an argument.
var readers = []string{
	"create_", "make_shared", "make_unique", "declare_parameter", "has_parameter", "from_rmw", "resolve_topic", "count_", "push_back", "emplace",
	"insert", "print", "info", "debug", "warn", "error", "format", "isinstance", "append", "__init__", "compare",
}

// mayWriteArgument reports whether a call may change what is passed at a position.
func (e *evaluator) mayWriteArgument(call *syntax.Expr, position int, at *syntax.Statement) bool {
	arg, method := call.Args[position], call.Of.LastName()
	if method == "get_parameter" || method == "get_parameter_or" {
		return position == 1 && at.File.Language == syntax.CPP
	}
	if arg.Form == syntax.Address || method == "" {
		return true
	}
	if root, _ := split(call.Of.Text); slices.Contains(libraries, root) {
		return slices.Contains([]string{"swap", "getline", "ref", "tie"}, method)
	}
	if isSetter(method, call.Args) || slices.Contains(transparent, method) || isClassName(method) || triggers[method] {
		return false
	}
	if parameters := e.parametersOf(method, at); len(parameters) > 0 {
		return slices.ContainsFunc(parameters, func(list parameterList) bool { return e.writesParameter(list, position, arg.Keyword) })
	}
	isConstructor := unicode.IsUpper(rune(method[0])) && at.File.Language == syntax.Python
	return !isConstructor && !slices.ContainsFunc(readers, func(prefix string) bool { return strings.HasPrefix(method, prefix) })
}

func isClassName(name string) bool {
	_, isPreset := presetClasses[name]
	return isPreset || name == "QoS" || name == "KeepLast" || name == "Duration"
}

// writes reports whether a function has a statement that may change a variable that it shares.
func (e *evaluator) writes(function *syntax.Statement, v variable) bool {
	file := function.File
	w := walker{variable: v, own: true}
	w.bare = file.Language == syntax.CPP && !e.declaresLocally(function, v.name) || file.Language == syntax.Python && !v.member
	return e.changesAt(&w, file, within(file.Mentions(v.name), syntax.Span{Start: function.HeadEnd, End: function.End}))
}

// writtenFromOutside reports whether a file changes a member through some object other than this or self.
func (e *evaluator) writtenFromOutside(file *syntax.File, member string) bool {
	offsets := slices.DeleteFunc(slices.Clone(file.Mentions(member)), func(offset int) bool {
		before := syntax.Before(file.Code, offset)
		return !bytes.HasSuffix(before, []byte(".")) && !bytes.HasSuffix(before, []byte("->"))
	})
	return e.changesAt(&walker{variable: variable{name: member}, foreign: true}, file, offsets)
}

func (e *evaluator) changesAt(w *walker, file *syntax.File, offsets []int) bool {
	for _, offset := range offsets {
		if !mayChange(file, offset, w.name) {
			continue
		}
		s := file.At(offset)
		exprs, parsed := e.parse(s)
		if !parsed {
			return true
		}
		for _, top := range exprs {
			for expr := range top.All() {
				if e.changes(w, expr, s) {
					return true
				}
			}
		}
	}
	return false
}

func (e *evaluator) changes(w *walker, expr *syntax.Expr, s *syntax.Statement) bool {
	_, rooted := w.path(expr.Of)
	switch expr.Form {
	case syntax.Assign:
		return rooted
	case syntax.Declare:
		_, rooted = w.path(argument(expr.Args, 0, ""))
		return rooted && expr.Reference
	case syntax.Call:
		method := expr.Of.LastName()
		if rooted && (isSetter(method, expr.Args) || method == "reset" || method == "emplace" || slices.Contains(stringMutators, method)) {
			return true
		}
		for position, arg := range expr.Args {
			if _, passed := w.path(arg); passed && e.mayWriteArgument(expr, position, s) {
				return true
			}
		}
	}
	return false
}
