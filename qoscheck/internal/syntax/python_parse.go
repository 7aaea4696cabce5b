package syntax

import (
	"slices"
	"strings"
)

// A pythonLowering turns the tree of one statement into expressions.
type pythonLowering struct{ *File }

func (p *Parser) parsePython(s *Statement) ([]*Expr, error) {
	var g fragment
	start := s.Start
	switch word := FirstWord(s.Head()); {
	case s.Kind <= Exit && byteAt(s.Head(), 0) != '@':
		g.copy(s.Head(), start)
	case word == "elif":
		start += len("el")
		fallthrough
	case slices.Contains([]string{"if", "for", "while", "with", "def", "async"}, word):
		g.copy(s.File.Code[start:s.HeadEnd], start)
		g.glue(" pass", s.HeadEnd)
	default:
		return nil, nil
	}
	root, err := p.tree(s.File, &g)
	if err != nil {
		return nil, err
	}
	return pythonLowering{s.File}.statement(root.lastPart()), nil
}

func (l pythonLowering) statement(n *node) []*Expr {
	var exprs []*Expr
	switch {
	case n.is("function_definition"):
		signature := &Expr{Form: Signature, Text: l.textOf(n.child("name"))}
		for _, parameter := range n.child("parameters").parts() {
			if !parameter.is("keyword_separator") && !parameter.is("positional_separator") {
				signature.Args = append(signature.Args, l.parameter(parameter))
			}
		}
		return []*Expr{signature}
	case n.is("import_statement"), n.is("import_from_statement"):
		return l.imports(n)
	case n.is("for_statement"):
		return []*Expr{l.assign(n.child("left"), "=", &Expr{Args: []*Expr{l.expr(n.child("right"))}})}
	case n.is("return_statement"):
		return []*Expr{{Form: Return, Offset: n.Start, Args: lowerEach(l.expr, n.parts())}}
	}
	for _, part := range n.parts() {
		if !part.is("block") {
			exprs = append(exprs, l.expr(part))
		}
	}
	return exprs
}

func (l pythonLowering) parameter(n *node) *Expr {
	e := &Expr{Form: Declare, Offset: n.Start, Reference: true, Text: FirstWord([]byte(strings.TrimLeft(l.textOf(n), "* ")))}
	if value := n.child("value"); value != nil {
		e.Args = []*Expr{l.expr(value)}
	}
	if l.Code[n.Start] == '*' {
		e.Keyword = "*"
	}
	return e
}

// imports declares each imported name as the Symbol of its full name. A relative import starts with a
// part for each of its dots.
func (l pythonLowering) imports(n *node) []*Expr {
	full := func(dotted string) string {
		dotted = strings.Join(strings.Fields(dotted), "")
		rest := strings.TrimLeft(dotted, ".")
		return strings.TrimSuffix(strings.Repeat(".::", len(dotted)-len(rest))+strings.ReplaceAll(rest, ".", "::"), "::")
	}
	module := full(l.textOf(n.child("module_name")))
	var exprs []*Expr
	for _, part := range n.parts() {
		name, target := l.textOf(part), full(l.textOf(part))
		switch {
		case part.field == "module_name":
			continue
		case part.is("wildcard_import"):
			target = ""
		case part.is("aliased_import"):
			name, target = l.textOf(part.child("alias")), full(l.textOf(part.child("name")))
		case module == "":
			name = FirstWord([]byte(name))
			target = name
		}
		symbol := &Expr{Form: Symbol, Text: strings.Trim(module+"::"+target, ":")}
		exprs = append(exprs, &Expr{Form: Declare, Text: name, Offset: part.Start, Args: []*Expr{symbol}})
	}
	return exprs
}

// assign stores value in target, or its parts in those of a tuple.
func (l pythonLowering) assign(target *node, operator string, value *Expr) *Expr {
	if target.is("as_pattern_target") {
		target = target.lastPart()
	}
	if !target.is("pattern_list") && !target.is("tuple_pattern") && !target.is("list_pattern") {
		return &Expr{Form: Assign, Text: operator, Offset: value.Offset, Of: l.expr(target), Args: []*Expr{value}}
	}
	e := &Expr{Args: []*Expr{value}}
	for _, part := range target.parts() {
		e.Args = append(e.Args, l.assign(part, operator, &Expr{}))
	}
	return e
}

func (l pythonLowering) expr(n *node) *Expr {
	if n == nil {
		return &Expr{}
	}
	e := &Expr{Offset: n.Start}
	switch n.kind {
	case "identifier", "true", "false", "none":
		e.Form, e.Text = Name, l.textOf(n)
	case "integer", "float":
		e.Form, e.Text = Number, strings.ReplaceAll(l.textOf(n), "_", "")
	case "string":
		return l.literal(n)
	case "concatenated_string":
		return concatenation(lowerEach(l.expr, n.parts()))
	case "parenthesized_expression", "await":
		return l.expr(n.lastPart())
	case "attribute":
		e = l.expr(n.child("attribute"))
		e.Form, e.Of = Member, l.expr(n.child("object"))
	case "call":
		e.Form, e.Of, e.Args = Call, l.expr(n.child("function")), lowerEach(l.expr, n.child("arguments").parts())
	case "keyword_argument":
		e = l.expr(n.child("value"))
		e.Keyword = l.textOf(n.child("name"))
	case "list_splat", "dictionary_splat":
		e.Form, e.Of = Splat, l.expr(n.lastPart())
	case "list", "tuple", "set":
		e.Form, e.Args = List, lowerEach(l.expr, n.parts())
	case "conditional_expression":
		parts := lowerEach(l.expr, n.parts())
		e.Form, e.Args = Choice, []*Expr{parts[0], parts[2], parts[1]}
	case "boolean_operator":
		if e.Args = lowerEach(l.expr, n.parts()); l.textOf(n.child("operator")) == "or" {
			e.Form = Choice
		}
	case "binary_operator":
		e.Form, e.Text, e.Args = Binary, l.textOf(n.child("operator")), lowerEach(l.expr, []*node{n.child("left"), n.child("right")})
	case "assignment":
		if n.child("right") != nil {
			return l.assign(n.child("left"), "=", l.expr(n.child("right")))
		}
	case "augmented_assignment":
		return l.assign(n.child("left"), l.textOf(n.child("operator")), l.expr(n.child("right")))
	case "named_expression":
		return l.assign(n.child("name"), "=", l.expr(n.child("value")))
	case "as_pattern":
		return l.assign(n.child("alias"), "=", &Expr{Args: lowerEach(l.expr, n.parts()[:1])})
	case "lambda", "list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression":
		e.Args = lowerEach(l.expr, n.parts())
		l.forgetBound(e, n)
	default:
		e.Args = lowerEach(l.expr, n.parts())
	}
	return e
}

// forgetBound blanks the names that a lambda or a comprehension binds, so that they are not taken for
// the variables around it.
func (l pythonLowering) forgetBound(e *Expr, n *node) {
	binders := []*node{n.child("parameters")}
	for _, part := range n.parts() {
		if part.is("for_in_clause") {
			binders = append(binders, part.child("left"))
		}
	}
	bound := map[string]bool{}
	for _, binder := range binders {
		for name := range l.expr(binder).All() {
			bound[name.Text] = true
		}
	}
	for name := range e.All() {
		if name.Form == Name && bound[name.Text] {
			name.Form, name.Text = Other, ""
		}
	}
}

// literal lowers a string. The names between the braces of an f-string become a concatenation.
func (l pythonLowering) literal(n *node) *Expr {
	prefix, body := splitLiteral(l.Text[n.Start:n.End])
	var parts []*Expr
	for strings.ContainsAny(prefix, "fF") && strings.Contains(body, "{") {
		var text, field string
		text, body, _ = strings.Cut(body, "{")
		field, body, _ = strings.Cut(body, "}")
		if strings.Count(field, ".") > deepest {
			return &Expr{Offset: n.Start}
		}
		var value *Expr
		for name := range strings.SplitSeq(field, ".") {
			if name == "" || FirstWord([]byte(name)) != name {
				return &Expr{Offset: n.Start}
			}
			if value = (&Expr{Form: Member, Text: name, Offset: n.Start, Of: value}); value.Of == nil {
				value.Form = Name
			}
		}
		parts = append(parts, &Expr{Form: String, Text: text, Offset: n.Start}, value)
	}
	return concatenation(append(parts, &Expr{Form: String, Text: body, Offset: n.Start}))
}
