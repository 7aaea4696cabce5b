package syntax

import (
	"slices"
	"strings"
)

// A cppLowering turns the tree of one statement into expressions.
type cppLowering struct {
	*File
	parser    *Parser
	statement *Statement
}

func (p *Parser) parseCPP(s *Statement) ([]*Expr, error) {
	l := cppLowering{s.File, p, s}
	var g fragment
	start := s.Start
	switch {
	case s.macro != nil:
		g.glue("return ", start)
		g.copy(s.macro, start)
		g.glue(";", s.End)
	case s.Kind == Lambda:
		g.glue("void f(", start)
		l.copy(&g, s.Parameters)
		g.glue("){}", s.HeadEnd)
	case s.Kind == Simple, s.Kind == Exit:
		if s.Declarative() {
			start = min(pastTemplate(l.Code, start), s.End)
		}
		if word := FirstWord(l.Code[start:]); word == "explicit" || word == "virtual" {
			start = skipBlanks(l.Code[:s.End], start+len(word))
		}
		// A constructor's prototype is one only inside its class, which tree-sitter does not get to see.
		if word := FirstWord(l.Code[start:]); s.Parent.Kind == Class && word == s.Parent.Name && byteAt(After(l.Code, start+len(word)), 0) == '(' {
			g.glue("void ", start)
		}
		l.copy(&g, Span{start, s.End})
	case s.Kind == Function:
		// What stands before the name is where macros gather, and says nothing that we need.
		g.glue("f(", start)
		l.copy(&g, Span{s.Parameters.Start, s.Parameters.End + 1})
		l.copy(&g, Span{l.initializersStart(), s.HeadEnd})
		g.glue("{}", s.HeadEnd)
	case s.Kind == ElseIf:
		start += len("else")
		fallthrough
	case s.Kind == If, s.Kind == Switch, s.Kind == Loop && slices.Contains([]string{"for", "while"}, FirstWord(s.Head())):
		l.copy(&g, Span{start, s.HeadEnd})
		g.glue("{}", s.HeadEnd)
	default:
		return nil, nil
	}
	if l.split() {
		return nil, ErrPreprocessor
	}
	root, err := p.tree(s.File, &g)
	if err != nil {
		return nil, err
	}
	return l.statements(root), nil
}

func (l cppLowering) initializersStart() int {
	s := l.statement
	for at := s.Parameters.End; at < s.HeadEnd; at++ {
		if l.Code[at] == ':' && l.Code[at-1] != ':' && l.Code[at+1] != ':' {
			return at
		}
	}
	return s.HeadEnd
}

// lambdas returns those in the statement's own text.
func (l cppLowering) lambdas() []*Statement {
	body := l.statement.Body
	if end := slices.IndexFunc(body, func(s *Statement) bool { return s.Start >= l.statement.HeadEnd }); end >= 0 {
		return body[:end]
	}
	return body
}

// copy adds a part of the statement to g, with one letter in place of each lambda.
func (l cppLowering) copy(g *fragment, part Span) {
	for _, lambda := range l.lambdas() {
		if part.Start <= lambda.Start && lambda.End <= part.End {
			g.copy(l.Code[part.Start:lambda.Start], part.Start)
			g.glue("_", lambda.Start)
			part.Start = lambda.End
		}
	}
	g.copy(l.Code[part.Start:part.End], part.Start)
}

// split reports whether a conditional directive stands in the statement's own text.
func (l cppLowering) split() bool {
	s := l.statement
	directives := l.guardsBefore(len(Before(l.Code, s.HeadEnd))) - l.guardsBefore(s.Start)
	for _, lambda := range l.lambdas() {
		directives -= l.guardsBefore(lambda.End) - l.guardsBefore(lambda.Start)
	}
	return s.macro == nil && directives > 0
}

func (l cppLowering) statements(parent *node) []*Expr {
	var exprs []*Expr
	for _, n := range parent.parts() {
		switch n.kind {
		case "expression_statement", "if_statement", "while_statement", "switch_statement", "for_statement",
			"condition_clause", "init_statement", "compound_statement", "field_initializer_list":
			exprs = append(exprs, l.statements(n)...)
		case "function_definition":
			signature := l.declaration(nil, n.child("declarator"), true)
			if l.statement.Kind != Simple {
				signature.Text = l.statement.Name
			}
			exprs = append(exprs, signature)
			for _, part := range n.parts() {
				if part.is("field_initializer_list") {
					exprs = append(exprs, l.statements(part)...)
				}
			}
		case "field_initializer":
			name := l.expr(n.parts()[0])
			exprs = append(exprs, &Expr{Form: Initialize, Text: name.Text, Offset: name.Offset, Args: []*Expr{l.list(n.lastPart())}})
		case "for_range_loop":
			variable := l.declaration(n, n.child("declarator"), false)
			variable.Args, variable.Reference = []*Expr{{Args: []*Expr{l.expr(n.child("right"))}}}, false
			exprs = append(exprs, variable)
		case "return_statement":
			exprs = append(exprs, &Expr{Form: Return, Offset: n.Start, Args: lowerEach(l.expr, n.parts())})
		default:
			exprs = append(exprs, l.declarations(n)...)
		}
	}
	return exprs
}

func (l cppLowering) list(n *node) *Expr {
	return &Expr{Form: List, Offset: n.Start, Args: lowerEach(l.expr, n.parts())}
}

func (l cppLowering) expr(n *node) *Expr {
	if n == nil {
		return &Expr{}
	}
	e := &Expr{Offset: n.Start}
	switch n.kind {
	case "identifier", "field_identifier", "type_identifier", "namespace_identifier", "primitive_type", "sized_type_specifier", "this", "true", "false", "null":
		if at := l.At(n.Start); at.Kind == Lambda && at.Start == n.Start && at != l.statement {
			e.Form, e.Statement = Closure, at
		} else {
			e.Form, e.Text = Name, l.textOf(n)
		}
	case "qualified_identifier", "nested_namespace_specifier":
		e = l.expr(n.lastPart())
		if parts := n.parts(); len(parts) > 1 && e.Form == Name {
			e.Text = l.expr(parts[0]).Text + "::" + e.Text
		}
	case "template_function", "template_method", "template_type":
		e = l.expr(n.child("name"))
		e.Types = lowerEach(l.expr, n.child("arguments").parts())
	case "type_descriptor":
		return l.expr(n.child("type"))
	case "dependent_name", "dependent_type", "parenthesized_expression", "cast_expression":
		return l.expr(n.lastPart())
	case "number_literal", "user_defined_literal":
		e.Form, e.Text = Number, strings.ReplaceAll(l.textOf(n), "'", "")
		if n.is("user_defined_literal") && n.parts()[0].is("string_literal") {
			return l.expr(n.parts()[0])
		}
	case "string_literal":
		prefix, body := splitLiteral(l.Text[n.Start:n.End])
		if open := strings.IndexByte(body, '('); strings.HasSuffix(prefix, "R") && open >= 0 && len(body) >= 2*open+2 {
			body = body[open+1 : len(body)-open-1]
		}
		e.Form, e.Text = String, body
	case "concatenated_string":
		return concatenation(lowerEach(l.expr, n.parts()))
	case "field_expression":
		e = l.expr(n.child("field"))
		e.Form, e.Of = Member, l.expr(n.child("argument"))
	case "call_expression":
		e.Form, e.Of, e.Args = Call, l.expr(n.child("function")), lowerEach(l.expr, n.child("arguments").parts())
	case "new_expression":
		e.Form, e.Of, e.Args = Call, l.expr(n.child("type")), lowerEach(l.expr, n.child("arguments").parts())
	case "compound_literal_expression":
		e.Form, e.Of, e.Args = Call, l.expr(n.child("type")), lowerEach(l.expr, n.child("value").parts())
	case "initializer_list", "argument_list":
		return l.list(n)
	case "initializer_pair":
		e = l.expr(n.child("value"))
		e.Keyword = strings.TrimPrefix(l.textOf(n.child("designator")), ".")
	case "conditional_expression":
		e.Form, e.Args = Choice, lowerEach(l.expr, []*node{n.child("consequence"), n.child("alternative"), n.child("condition")})
	case "binary_expression":
		e.Form, e.Text, e.Args = Binary, l.textOf(n.child("operator")), lowerEach(l.expr, []*node{n.child("left"), n.child("right")})
	case "assignment_expression":
		e.Form, e.Text, e.Of, e.Args = Assign, l.textOf(n.child("operator")), l.expr(n.child("left")), []*Expr{l.expr(n.child("right"))}
	case "update_expression":
		e.Form, e.Text, e.Of, e.Args = Assign, l.textOf(n.child("operator"))[:1]+"=", l.expr(n.child("argument")), []*Expr{{Form: Number, Text: "1"}}
	case "pointer_expression":
		if l.Code[n.Start] == '*' {
			return l.expr(n.child("argument"))
		}
		e.Form, e.Of = Address, l.expr(n.child("argument"))
	default:
		e.Args = lowerEach(l.expr, n.parts())
	}
	return e
}

func concatenation(parts []*Expr) *Expr {
	if len(parts) == 1 {
		return parts[0]
	}
	half := len(parts) / 2
	return &Expr{Form: Binary, Text: "+", Offset: parts[0].Offset, Args: []*Expr{concatenation(parts[:half]), concatenation(parts[half:])}}
}
