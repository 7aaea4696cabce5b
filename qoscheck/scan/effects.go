package scan

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode"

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

// escapes reports whether e holds the variable in a way that we do not follow: by its address, as one side
// of a choice, or in a Python container.
func (w *walker) escapes(e *syntax.Expr, s *syntax.Statement) bool {
	if e.Form == syntax.Address {
		return w.means(e.Of)
	}
	if e.Form == syntax.Choice {
		return slices.ContainsFunc(e.Args[:2], w.means)
	}
	return s.File.Language == syntax.Python && slices.ContainsFunc(e.Args, w.means)
}

// changingWords are the fields and the methods through which a profile is changed.
var changingWords = slices.Concat(slices.Sorted(maps.Keys(policyFields)), slices.Sorted(maps.Keys(fixedSetters)), []string{"keep_last"})

// changesSomeProfile reports whether a policy is set, from s on, on an object that may be the variable.
func (w *walker) changesSomeProfile(s *syntax.Statement) bool {
	rest := syntax.Span{Start: s.Start, End: w.body.End}
	for _, word := range changingWords {
		for _, offset := range within(s.File.Mentions(word), rest) {
			if w.steps--; w.steps < 0 {
				return true
			}
			exprs, _ := w.parse(s.File.At(offset))
			for _, top := range exprs {
				for e := range top.All() {
					sets := e.Form == syntax.Assign || e.Form == syntax.Call && isSetter(e.Of.Text, e.Args)
					if sets && e.Of.Form == syntax.Member && e.Of.Text == word && e.Of.Of.Form != syntax.Call && !e.Of.Of.IsSelf() && !w.means(e.Of.Of) {
						return true
					}
				}
			}
		}
	}
	return false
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

// changedThrough reports whether target is the variable, and alias, which refers to it from s on, is changed.
func (w *walker) changedThrough(alias string, target *syntax.Expr, s *syntax.Statement) bool {
	if fields, rooted := w.path(target); !rooted || len(fields) > 0 || alias == "" {
		return false
	}
	through := walker{frame: w.frame, variable: variable{name: alias}, bare: true, own: true}
	for _, offset := range within(s.File.Mentions(alias), syntax.Span{Start: s.End, End: w.body.End}) {
		exprs, _ := w.parse(s.File.At(offset))
		for _, top := range exprs {
			for e := range top.All() {
				fields, rooted := through.path(e.Of)
				if rooted && (e.Form == syntax.Assign && (len(fields) > 0 || s.File.Language == syntax.CPP) || e.Form == syntax.Call && isSetter(e.Of.Text, e.Args)) {
					return true
				}
			}
		}
	}
	return false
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
