package syntax

import "slices"

// declarations lowers a node that may declare names, or else is an expression.
func (l cppLowering) declarations(n *node) []*Expr {
	alias := func(name, target *node) []*Expr {
		last := l.expr(name)
		return []*Expr{{Form: Declare, Text: last.LastName(), Offset: last.Offset, Constant: true, Args: []*Expr{l.expr(target)}}}
	}
	var exprs []*Expr
	switch n.kind {
	case "alias_declaration":
		return alias(n.child("name"), n.child("type"))
	case "type_definition":
		return alias(n.child("declarator"), n.child("type"))
	case "namespace_alias_definition":
		return alias(n.child("name"), n.lastPart())
	case "using_declaration":
		if slices.ContainsFunc(n.children, func(child *node) bool { return child.is("namespace") }) {
			return []*Expr{{Form: Declare, Text: "*", Constant: true, Args: []*Expr{{Form: Symbol, Text: l.expr(n.lastPart()).Text}}}}
		}
		return alias(n.lastPart(), n.lastPart())
	case "enum_specifier":
		for _, enumerator := range n.child("body").parts() {
			exprs = append(exprs, alias(enumerator.child("name"), enumerator.child("value"))...)
		}
	case "declaration":
		for _, child := range n.children {
			if child.field == "declarator" {
				exprs = append(exprs, l.declaration(n, child, l.statement.Parent.Kind == Class))
			}
		}
		if value := n.child("value"); value != nil && len(exprs) == 1 { // In a condition.
			exprs[0].Args = []*Expr{l.expr(value)}
		}
	default:
		return []*Expr{l.expr(n)}
	}
	return exprs
}

// declaration lowers one declarator of owner, which holds the type and its qualifiers. With prototype,
// parentheses after the name can only be parameters.
func (l cppLowering) declaration(owner, declarator *node, prototype bool) *Expr {
	e := &Expr{Form: Declare}
	if owner != nil {
		if written := owner.child("type"); written != nil && !written.is("placeholder_type_specifier") {
			e.Of = l.expr(written)
		}
		e.Constant = slices.ContainsFunc(owner.children, func(n *node) bool {
			return n.is("type_qualifier") && (l.textOf(n) == "const" || l.textOf(n) == "constexpr")
		})
		if value := owner.child("default_value"); value != nil {
			e.Args = []*Expr{l.expr(value)}
		}
	}
	for n := declarator; n != nil; n = n.child("declarator") {
		switch n.kind {
		case "init_declarator":
			e.Args = []*Expr{l.expr(n.child("value"))}
		case "pointer_declarator", "abstract_pointer_declarator":
			// In const char * name it is the characters that are constant.
			e.Reference, e.Constant = !e.Constant, false
		case "reference_declarator", "abstract_reference_declarator":
			e.Reference = !e.Constant
			n = &node{children: []*node{n.lastPart()}}
			if n.children[0] == nil {
				return e
			}
			n.children[0].field = "declarator"
		case "function_declarator":
			l.parentheses(e, n.child("parameters"), prototype)
		case "array_declarator":
		default:
			name := l.expr(n)
			e.Text, e.Offset = name.Text, name.Offset
			if n.is("structured_binding_declarator") {
				return bindings(name.Args, e.Args)
			}
			return e
		}
	}
	return e
}

// bindings declares each of names, with a value that cannot be followed.
func bindings(names, value []*Expr) *Expr {
	e := &Expr{Args: value}
	for _, name := range names {
		e.Args = append(e.Args, &Expr{Form: Declare, Text: name.Text, Offset: name.Offset, Args: []*Expr{{}}})
	}
	return e
}

// parentheses reads what follows the name in T name(a, b). Not knowing which names are types,
// tree-sitter takes that for a function whenever it can. It is a variable if they parse as arguments.
func (l cppLowering) parentheses(e *Expr, list *node, prototype bool) {
	named := slices.ContainsFunc(list.parts(), func(n *node) bool {
		return n.child("declarator").is("identifier") || n.child("declarator").is("reference_declarator") && l.statement.Declarative()
	})
	if !prototype && !named && len(list.parts()) > 0 {
		var g fragment
		g.glue("return f", list.Start)
		l.copy(&g, list.Span)
		g.glue(";", list.End)
		if root, err := l.parser.tree(l.File, &g); err == nil && root.lastPart().lastPart().is("call_expression") {
			e.Args = []*Expr{l.list(root.lastPart().lastPart().child("arguments"))}
			return
		}
	}
	e.Form, e.Args = Signature, nil
	for _, parameter := range list.parts() {
		e.Args = append(e.Args, l.declaration(parameter, parameter.child("declarator"), true))
	}
}
