package syntax

import "sync"

// A Kind is what a statement does to scope and to the flow of control.
type Kind uint8

// The kinds of statement.
const (
	// Simple is a declaration or an expression. Its Body holds the lambdas in it.
	Simple Kind = iota
	// Exit is return, throw or raise.
	Exit
	// Break is break or continue.
	Break
	// Case and Default are the labels in a Switch.
	Case
	Default
	If
	ElseIf
	Else
	Loop
	Switch
	Catch
	// Block always runs: braces alone, try, with or finally.
	Block
	Lambda
	Function
	Class
	// Namespace is also the file itself.
	Namespace
)

// deepest bounds the nesting of statements and of expressions, and so the stack of their readers.
const deepest = 200

// A Statement is one node of an outline.
type Statement struct {
	Kind Kind
	Span
	// HeadEnd is where the body starts, or End.
	HeadEnd int
	// Name is that of a Function, Class or Namespace, qualified as written.
	Name string
	// Bases are the classes that a Class derives from, without their template arguments.
	Bases []string
	// Parameters is the inside of the parentheses of a Function or Lambda.
	Parameters Span
	// Guarded marks a statement that the preprocessor may leave out of its parent.
	Guarded bool

	File   *File
	Parent *Statement
	Body   []*Statement

	// macro holds the replacement text of a #define, which Code lacks.
	macro   []byte
	once    sync.Once
	exprs   []*Expr
	failure error
}

func (s *Statement) add(kind Kind, start int) *Statement {
	child := &Statement{Kind: kind, Span: Span{start, start}, HeadEnd: start, File: s.File, Parent: s}
	s.Body = append(s.Body, child)
	return child
}

// Head returns the masked text of the statement without its body.
func (s *Statement) Head() []byte { return s.File.Code[s.Start:s.HeadEnd] }

// Enclosing returns s or its nearest ancestor of the given kind, or nil.
func (s *Statement) Enclosing(kind Kind) *Statement {
	for s != nil && s.Kind != kind {
		s = s.Parent
	}
	return s
}

// Contains reports whether other is s or lies inside it.
func (s *Statement) Contains(other *Statement) bool {
	return s.File == other.File && s.Start <= other.Start && other.End <= s.End
}

// Declarative reports whether s stands directly in a class or a namespace.
func (s *Statement) Declarative() bool {
	return s.Parent != nil && (s.Parent.Kind == Class || s.Parent.Kind == Namespace)
}
