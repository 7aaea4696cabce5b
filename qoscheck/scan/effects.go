package scan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/shmctl/shmctl/qoscheck/internal/syntax"
)

// findMentions decides which spellings mean the variable, and where something may happen to it.
func (w *walker) findMentions() {
	file := w.body.File
	for _, offset := range within(file.Mentions(w.name), w.body.Span) {
		if mayChange(file, offset, w.name) {
			w.mentions = append(w.mentions, offset)
		}
	}
	w.bare, w.own = !w.member, w.member
	if file.Language == syntax.CPP && !w.declaresLocally(w.body, w.name) {
		w.bare, w.own = true, true
	}
	if w.own {
		w.writers = w.sharedVariable(w.variable, w.body).writersByName(w.body)
		for name := range w.writers {
			w.mentions = append(w.mentions, within(file.Mentions(name), w.body.Span)...)
		}
		slices.Sort(w.mentions)
	}
	if len(w.mentions) == 0 {
		return
	}
	// A jump matters only where the state can still change.
	changing := syntax.Span{Start: w.mentions[0], End: w.mentions[len(w.mentions)-1]}
	if w.own {
		changing.Start = w.body.Start
	}
	w.stops = slices.Clone(w.mentions)
	for _, jump := range []string{"break", "continue", "return", "throw", "raise"} {
		w.stops = append(w.stops, within(file.Mentions(jump), changing)...)
	}
	slices.Sort(w.stops)
}

// mayChange tells from the text around a mention whether its statement is worth parsing.
func mayChange(file *syntax.File, offset int, name string) bool {
	before, after := syntax.Before(file.Code, offset), syntax.After(file.Code, offset+len(name))
	statement := file.At(offset)
	first := syntax.FirstWord(statement.Head())
	if slices.ContainsFunc([]string{"RCLCPP_", "RCUTILS_", "EXPECT_", "ASSERT_"}, func(prefix string) bool { return strings.HasPrefix(first, prefix) }) {
		return false
	}
	if file.Language == syntax.Python && (first == "import" || first == "from") || statement.Name == name {
		return true
	}
	if len(after) < 2 || len(before) == 0 {
		return true
	}
	last := before[len(before)-1]
	switch {
	case bytes.HasSuffix(before, []byte("::")):
		return first == "using"
	case bytes.HasPrefix(after, []byte("::")), bytes.HasPrefix(after, []byte("==")), after[0] == '<', after[0] == '>':
		return false
	case after[0] == '(' && file.Language == syntax.Python:
		return false
	case strings.IndexByte("+<!", last) >= 0:
		return bytes.HasSuffix(before, []byte("++"))
	}
	return true
}

// declaresLocally reports whether a C++ function has a parameter or a variable of that name.
func (e *evaluator) declaresLocally(function *syntax.Statement, name string) bool {
	return len(e.localDeclarations(function, name)) > 0 || len(within(function.File.Mentions(name), function.Parameters)) > 0
}

func (e *evaluator) localDeclarations(function *syntax.Statement, name string) []declaration {
	key := traceKey{function, variable{name: name}}
	found, known := e.locals[key]
	if known {
		return found
	}
	file := function.File
	for _, offset := range within(file.Mentions(name), function.Span) {
		before := syntax.Before(file.Code, offset)
		followsType := len(before) > 0 && !bytes.HasSuffix(before, []byte("->")) && (strings.IndexByte("&*>,[:", before[len(before)-1]) >= 0 || syntax.LastWord(before) != "")
		if !followsType || !mayChange(file, offset, name) {
			continue
		}
		s := file.At(offset)
		exprs, _ := e.parse(s)
		for _, top := range exprs {
			for expr := range top.All() {
				if expr.Form == syntax.Declare && expr.Text == name && expr.Offset == offset {
					found = append(found, declaration{s, expr})
				}
			}
		}
	}
	e.locals[key] = found
	return found
}

// head applies a simple statement, or the head of another, and reports whether it declares the variable.
func (w *walker) head(s *syntax.Statement, in state) (out state, declares bool) {
	if !w.mentionedOutsideLambdas(s) {
		return in, false
	}
	w.steps--
	w.note(s.Start, in)
	exprs, parsed := w.parse(s)
	if !parsed {
		return state{values: anything}, false
	}
	out = in
	for _, top := range exprs {
		w.effects(top, s, &out, &declares)
	}
	return out, declares
}

func (w *walker) mentionedOutsideLambdas(s *syntax.Statement) bool {
	if s.Kind == syntax.Lambda {
		return w.mentioned(s.Parameters)
	}
	return slices.ContainsFunc(within(w.mentions, syntax.Span{Start: s.Start, End: s.HeadEnd}), func(offset int) bool { return s.File.At(offset) == s })
}

func (w *walker) means(e *syntax.Expr) bool {
	if e == nil || e.Text != w.name {
		return false
	}
	if e.Form == syntax.Member {
		return e.Of.IsSelf() && w.own || !e.Of.IsSelf() && w.foreign
	}
	return e.Form == syntax.Name && w.bare
}

// effects applies what an expression does to the variable, its parts first.
func (w *walker) effects(e *syntax.Expr, s *syntax.Statement, now *state, declares *bool) {
	if e == nil {
		return
	}
	w.effects(e.Of, s, now, declares)
	for _, arg := range e.Args {
		w.effects(arg, s, now, declares)
	}
	set := func(vs values) { *now = state{values: vs} }
	switch e.Form {
	case syntax.Declare:
		if e.Text == w.name && w.bare {
			*declares = s.File.Language == syntax.CPP
			if s.Kind == syntax.Lambda {
				set(anything)
			} else {
				set(w.initial(e.Of, argument(e.Args, 0, ""), s))
			}
		} else if e.Reference && len(e.Args) > 0 && w.changedThrough(e.Text, e.Args[0], s) {
			set(anything)
		}
	case syntax.Assign:
		if vs, changes := w.assignment(e, s, *now); changes {
			set(vs)
		}
	case syntax.Call:
		if vs, changes := w.callEffect(e, s, *now); changes {
			set(vs)
		}
	case syntax.Binary:
		if e.Text == ">>" && w.means(e.Args[1]) {
			set(anything)
		}
	case syntax.List, syntax.Other, syntax.Choice, syntax.Address:
		if w.escapes(e, s) && w.resolve(*now).has(profile) && w.changesSomeProfile(s) {
			set(anything)
		}
	}
}

// path returns the fields that lead from the variable to e, through calls that return the object itself.
func (w *walker) path(e *syntax.Expr) (fields []string, rooted bool) {
	for e != nil && !w.means(e) {
		switch {
		case e.Form == syntax.Member:
			fields, e = append(fields, e.Text), e.Of
		case e.Form == syntax.Address:
			e = e.Of
		case e.Form == syntax.Call && e.Of.Form == syntax.Member && (e.Of.Text == "get_rmw_qos_profile" || isSetter(e.Of.Text, e.Args)):
			e = e.Of.Of
		default:
			return nil, false
		}
	}
	slices.Reverse(fields)
	return fields, e != nil
}

func (w *walker) assignment(e *syntax.Expr, s *syntax.Statement, now state) (values, bool) {
	fields, rooted := w.path(e.Of)
	switch {
	case !rooted:
		isAlias := s.File.Language == syntax.Python && w.changedThrough(e.Of.LastName(), e.Args[0], s)
		return anything, isAlias && !w.resolve(now).has(text) && !w.resolve(now).has(number)
	case len(fields) > 0 && e.Text == "=":
		return w.setField(w.resolve(now), fields, e.Args[0], s), true
	case len(fields) > 0:
		return w.setField(w.resolve(now), fields, nil, s), true
	case e.Text == "=":
		return w.eval(e.Args[0], s), true
	}
	return w.binary(strings.TrimSuffix(e.Text, "="), w.resolve(now), e.Args[0], s), true
}

// stringMutators are the methods that change a std::string.
var stringMutators = []string{"append", "assign", "clear", "erase", "insert", "pop_back", "push_back", "replace", "resize", "swap"}

func (w *walker) callEffect(e *syntax.Expr, s *syntax.Statement, now state) (values, bool) {
	callee, method := e.Of, e.Of.LastName()
	if writer := w.writers[method]; writer != nil && (callee.Form == syntax.Name || callee.Of.IsSelf()) {
		return w.after(writer, w.variable, w.resolve(now)), true
	}
	if fields, rooted := w.path(callee); rooted && len(fields) == 1 && s.File.Language == syntax.CPP {
		switch {
		case isSetter(method, e.Args):
			return w.callSetter(w.resolve(now), method, e.Args, s), true
		case (method == "reset" || method == "emplace") && len(e.Args) == 1:
			return w.eval(e.Args[0], s), true
		case slices.Contains(stringMutators, method):
			return anything, true
		}
	}
	for position, arg := range e.Args {
		if fields, rooted := w.path(arg); !rooted || len(fields) > 0 && policyFields[fields[0]] == 0 || !w.mayWriteArgument(e, position, s) {
			continue
		}
		if fields, _ := w.path(arg); len(fields) > 0 {
			return w.setField(w.resolve(now), fields, nil, s), s.File.Language == syntax.CPP
		}
		if method == "get_parameter" || method == "get_parameter_or" {
			return w.parameterInto(e, s), true
		}
		// An object stays what it is, and Python cannot change a number or a string.
		return w.resolve(now).each(func(v value) value {
			if v.kind == wrapper || v.kind == callback || v.kind == symbol || s.File.Language == syntax.Python && v.kind != profile {
				return v
			}
			return value{}
		}), true
	}
	return nil, false
}
