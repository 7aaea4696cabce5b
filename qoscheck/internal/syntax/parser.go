package syntax

/*
#include <stddef.h>
void ts_set_allocator(void *(*)(size_t), void *(*)(size_t, size_t), void *(*)(void *, size_t), void (*)(void *));
static void use_libc_allocator(void) { ts_set_allocator(NULL, NULL, NULL, NULL); }
*/
import "C"

import (
	"errors"
	"slices"
	"sync"

	sitter "github.com/tree-sitter/go-tree-sitter"
	cpp "github.com/tree-sitter/tree-sitter-cpp/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
)

// The reasons why a statement has no expressions.
var (
	ErrSyntax       = errors.New("this statement does not parse")
	ErrTooLong      = errors.New("this statement is too long to parse")
	ErrPreprocessor = errors.New("the preprocessor chooses between parts of this statement")
)

// longestStatement bounds what tree-sitter is given: its recovery from errors is worse than linear.
const longestStatement = 64 << 10

type grammar struct {
	language *sitter.Language
	// kinds and fields hold names by id, since asking for one allocates.
	kinds, fields []string
	named         []bool
}

var grammars = sync.OnceValue(func() [2]*grammar {
	// The binding sends every malloc of the C library through Go and back, which doubles a parse.
	C.use_libc_allocator()
	return [2]*grammar{CPP: newGrammar(sitter.NewLanguage(cpp.Language())), Python: newGrammar(sitter.NewLanguage(python.Language()))}
})

func newGrammar(language *sitter.Language) *grammar {
	g := &grammar{language: language}
	for id := range uint16(language.NodeKindCount()) {
		g.kinds, g.named = append(g.kinds, language.NodeKindForId(id)), append(g.named, language.NodeKindIsNamed(id))
	}
	for id := range uint16(language.FieldCount() + 1) {
		g.fields = append(g.fields, language.FieldNameForId(id))
	}
	return g
}

// A Parser parses statements. It belongs to one goroutine, and must be closed.
type Parser struct {
	parsers [2]*sitter.Parser
}

// Close frees the parser's memory.
func (p *Parser) Close() {
	for _, parser := range p.parsers {
		if parser != nil {
			parser.Close()
		}
	}
}

// Parse returns the expressions of a statement, or of the head of one with a body. The result is kept,
// and shared between parsers.
func (p *Parser) Parse(s *Statement) ([]*Expr, error) {
	s.once.Do(func() {
		if s.File.Language == CPP {
			s.exprs, s.failure = p.parseCPP(s)
		} else {
			s.exprs, s.failure = p.parsePython(s)
		}
	})
	return s.exprs, s.failure
}

// A node is a copy of tree-sitter's, with offsets in the file. Walking the original costs a call into
// C for each step.
type node struct {
	kind, field string
	named       bool
	Span
	children []*node
}

// child returns the first child in a field, or nil. Like the other methods it accepts a nil node.
func (n *node) child(field string) *node {
	if n != nil {
		for _, child := range n.children {
			if child.field == field {
				return child
			}
		}
	}
	return nil
}

func (n *node) parts() []*node {
	if n == nil {
		return nil
	}
	parts := make([]*node, 0, len(n.children))
	for _, child := range n.children {
		if child.named {
			parts = append(parts, child)
		}
	}
	return parts
}

func (n *node) lastPart() *node {
	if parts := n.parts(); len(parts) > 0 {
		return parts[len(parts)-1]
	}
	return nil
}

func (n *node) is(kind string) bool { return n != nil && n.kind == kind }

func (f *File) textOf(n *node) string {
	if n == nil {
		return ""
	}
	return string(f.Text[n.Start:n.End])
}

// A fragment is text for tree-sitter, made of pieces of a file and of glue.
type fragment struct {
	text []byte
	// offsets holds the place in the file of each byte of text.
	offsets []int32
}

func (g *fragment) copy(code []byte, start int) {
	for i, c := range code {
		// tree-sitter is slow to skip blanks, and masking leaves many. A literal keeps one.
		if c <= ' ' {
			if c = ' '; lastByte(g.text) == ' ' || len(g.text) == 0 {
				continue
			}
		}
		g.text, g.offsets = append(g.text, c), append(g.offsets, int32(start+i))
	}
}

// glue adds text that is not in the file, as if it stood at an offset.
func (g *fragment) glue(text string, offset int) {
	for i := range len(text) {
		g.text, g.offsets = append(g.text, text[i]), append(g.offsets, int32(offset))
	}
}

func (p *Parser) tree(f *File, g *fragment) (*node, error) {
	if len(g.text) > longestStatement {
		return nil, ErrTooLong
	}
	grammar := grammars()[f.Language]
	if p.parsers[f.Language] == nil {
		p.parsers[f.Language] = sitter.NewParser()
		if err := p.parsers[f.Language].SetLanguage(grammar.language); err != nil {
			return nil, err
		}
	}
	g.glue("\n", len(f.Text))
	tree := p.parsers[f.Language].Parse(g.text, nil)
	defer tree.Close()
	root := tree.RootNode()
	if root.HasError() {
		return nil, ErrSyntax
	}
	cursor := root.Walk()
	defer cursor.Close()
	return g.copyNode(grammar, cursor, len(f.Text), 0)
}

// Half of all nodes are of these kinds, and we need nothing of the first and nothing inside the second.
var (
	punctuation = []string{"(", ")", "{", "}", ",", ";", "::", "."}
	leaves      = []string{"identifier", "namespace_identifier", "type_identifier", "field_identifier", "string_literal", "string"}
)

// copyNode returns nil for punctuation.
func (g *fragment) copyNode(grammar *grammar, cursor *sitter.TreeCursor, size, depth int) (*node, error) {
	if depth > deepest {
		return nil, ErrTooLong
	}
	original := cursor.Node()
	id := original.KindId()
	if slices.Contains(punctuation, grammar.kinds[id]) {
		return nil, nil
	}
	start, end := original.ByteRange()
	n := &node{kind: grammar.kinds[id], field: grammar.fields[cursor.FieldId()], named: grammar.named[id]}
	n.Start = int(g.offsets[min(int(start), len(g.offsets)-1)])
	n.End = max(n.Start, min(int(g.offsets[max(end, 1)-1])+1, size))
	if !n.named || slices.Contains(leaves, n.kind) || !cursor.GotoFirstChild() {
		return n, nil
	}
	for more := true; more; more = cursor.GotoNextSibling() {
		child, err := g.copyNode(grammar, cursor, size, depth+1)
		if err != nil {
			return nil, err
		}
		if child != nil {
			n.children = append(n.children, child)
		}
	}
	cursor.GotoParent()
	return n, nil
}
