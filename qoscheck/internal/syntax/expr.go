package syntax

import (
	"iter"
	"strings"
)

// A Form is what kind of expression an Expr is. It says which fields are set.
type Form uint8

// The forms.
const (
	// Other is anything else. Args holds its parts.
	Other Form = iota
	// Name has Text, qualified with :: if written so, and the Types of its last part.
	Name
	// Number and String have their value in Text.
	Number
	String
	// Member is Of.Text, perhaps with Types.
	Member
	// Call is Of(Args). It is also new, and a type followed by braces.
	Call
	// List is Args between braces or brackets, or those of a constructor.
	List
	// Choice is one of Args[0] and Args[1]. Its condition follows them.
	Choice
	// Binary is Args[0] Text Args[1].
	Binary
	// Address is &Of.
	Address
	// Splat is *Of or **Of among Python's arguments.
	Splat
	// Assign stores Args[0] in Of with the operator Text.
	Assign
	// Declare introduces Text, of type Of if written, with the initial value Args[0] if any. Type
	// aliases, imports and parameters are declarations too.
	Declare
	// Initialize gives the member or base Text the List Args[0], in front of a constructor's body.
	Initialize
	// Signature is a function's name in Text, and its parameters in Args.
	Signature
	// Closure is the lambda in Statement.
	Closure
	// Return has the value in Args[0], if any.
	Return
	// Symbol is the full name Text, which an import brings in.
	Symbol
)

// An Expr is an expression or a declaration of either language.
type Expr struct {
	Form Form
	Text string
	// Offset is where the last part of a name starts, and otherwise where the expression does.
	Offset int
	Of     *Expr
	Args   []*Expr
	Types  []*Expr
	// Keyword names a keyword argument or a designated initializer.
	Keyword string
	// Constant marks a declaration that cannot change, and Reference one that can change another.
	Constant, Reference bool
	Statement           *Statement
}

// All yields e and every expression in it, parents first.
func (e *Expr) All() iter.Seq[*Expr] {
	return func(yield func(*Expr) bool) { e.walk(yield) }
}

func (e *Expr) walk(yield func(*Expr) bool) bool {
	if e == nil {
		return true
	}
	if !yield(e) || !e.Of.walk(yield) {
		return false
	}
	for _, arg := range e.Args {
		if !arg.walk(yield) {
			return false
		}
	}
	return true
}

// LastName returns the last part of a name, a member access or a declaration, and "" for anything else.
func (e *Expr) LastName() string {
	if e == nil || e.Form != Name && e.Form != Member && e.Form != Declare {
		return ""
	}
	return e.Text[strings.LastIndexByte(e.Text, ':')+1:]
}

// IsSelf reports whether e is this or self.
func (e *Expr) IsSelf() bool {
	return e != nil && e.Form == Name && (e.Text == "this" || e.Text == "self" || e.Text == "cls")
}

// splitLiteral returns the prefix and the undecoded inside of a string literal.
func splitLiteral(literal []byte) (prefix, body string) {
	text := string(literal)
	open := strings.IndexAny(text, `"'`)
	if open < 0 || len(text)-open < 2 {
		return "", ""
	}
	prefix, body = text[:open], text[open+1:len(text)-1]
	if pair := strings.Repeat(text[open:open+1], 2); len(body) >= 4 && strings.HasPrefix(body, pair) {
		body = body[2 : len(body)-2]
	}
	return prefix, body
}

func lowerEach(lower func(*node) *Expr, nodes []*node) []*Expr {
	exprs := make([]*Expr, len(nodes))
	for i, n := range nodes {
		exprs[i] = lower(n)
	}
	return exprs
}
