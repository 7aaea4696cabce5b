package rouditoml

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// iox-roudi reads TOML with cpptoml, which predates TOML 1.0: it refuses some of today's TOML and
// takes some text that is not TOML. This file follows its view of tables, keys and arrays, and
// records where each stands. Single values are decoded by the TOML library.

const maxNesting = 32

type nodeKind int

const (
	scalarNode nodeKind = iota
	arrayNode
	tableNode
	tablesNode // an array of tables
)

type node struct {
	kind nodeKind
	// keyAt is where the node is named; start and end enclose its value or, for a table with a
	// header, its lines and the comments directly above them.
	keyAt, start, end int
	inline, hasScalar bool
	value             any
	items             []*node
	keys              []string // in the order written
	fields            map[string]*node
}

func (n *node) set(key string, value *node) *node {
	if n.fields == nil {
		n.fields = map[string]*node{}
	}
	n.keys = append(n.keys, key)
	n.hasScalar = n.hasScalar || value.kind == scalarNode
	n.fields[key] = value
	return value
}

type syntaxError struct {
	offset       int
	message, fix string
}

type parser struct {
	text    string
	pos     int
	nesting int
	err     *syntaxError
}

func parse(text string) (*node, *syntaxError) {
	p := &parser{text: text}
	root := &node{kind: tableNode}
	current := root
	commentsAt := -1
	for p.pos < len(text) && p.err == nil {
		lineAt := p.pos
		p.skipBlanks()
		if p.peek() == '#' && commentsAt < 0 {
			commentsAt = lineAt
		}
		if p.atLineEnd() {
			if p.peek() != '#' {
				commentsAt = -1
			}
			p.nextLine()
			continue
		}
		if p.peek() == '[' {
			current = p.header(root)
			current.start = lineAt
			if commentsAt >= 0 {
				current.start = commentsAt
			}
		} else {
			p.assignment(current)
		}
		if p.skipBlanks(); !p.atLineEnd() {
			p.fail(p.pos, "unexpected text after the value or header", "write one plain number or quoted string; TOML has no units or arithmetic, and comments start with #")
		}
		p.nextLine()
		current.end, commentsAt = p.pos, -1
	}
	return root, p.err
}

// fail keeps the first error and moves to the end, which ends every loop.
func (p *parser) fail(offset int, message, fix string) {
	if p.err == nil {
		p.err = &syntaxError{offset, message, fix}
	}
	p.pos = len(p.text)
}

// peek returns a line feed at the end of a line and of the text.
func (p *parser) peek() byte {
	if p.pos >= len(p.text) || strings.HasPrefix(p.text[p.pos:], "\r\n") {
		return '\n'
	}
	return p.text[p.pos]
}

func (p *parser) take(prefix string) bool {
	found := strings.HasPrefix(p.text[p.pos:], prefix)
	if found {
		p.pos += len(prefix)
	}
	return found
}

func (p *parser) atLineEnd() bool { return p.peek() == '\n' || p.peek() == '#' }

func (p *parser) skipBlanks() {
	for p.peek() == ' ' || p.peek() == '\t' {
		p.pos++
	}
}

func (p *parser) nextLine() {
	_, rest, _ := strings.Cut(p.text[p.pos:], "\n")
	p.pos = len(p.text) - len(rest)
}

func (p *parser) skipBlankLines() {
	for p.skipBlanks(); p.atLineEnd() && p.pos < len(p.text); p.skipBlanks() {
		p.nextLine()
	}
}

// key reads a dotted key and the byte that ends it.
func (p *parser) key(end string) (parts []string) {
	at := p.pos
	for p.err == nil {
		p.skipBlanks()
		start := p.pos
		part, quoted := "", p.peek() == '"' || p.peek() == '\''
		if quoted {
			part, _ = p.scalar().value.(string)
		} else {
			for !strings.ContainsRune(".=[]# \t\n", rune(p.peek())) {
				p.pos++
			}
			part = p.text[start:p.pos]
		}
		parts = append(parts, part)
		p.skipBlanks()
		named := part != "" || quoted && end == "="
		if named && p.take(end) {
			return parts
		}
		if !named || !p.take(".") {
			p.fail(at, fmt.Sprintf("expected a name followed by %s", end), "write key = value, [table] or [[table]]; comments start with #")
		}
	}
	return []string{""}
}

func (p *parser) header(root *node) *node {
	at := p.pos
	p.pos++
	repeated := p.take("[")
	parts := p.key("]")
	if repeated && !p.take("]") {
		p.fail(at, "the header is not closed", "end it with ]]")
	}
	name := strings.Join(parts, ".")
	table := root
	for i, part := range parts {
		last := i == len(parts)-1
		next := table.fields[part]
		switch {
		case last && repeated:
			if next == nil {
				next = table.set(part, &node{kind: tablesNode, keyAt: at})
			} else if next.kind != tablesNode || next.inline {
				p.fail(at, fmt.Sprintf("%s is already defined in another form", name), "write every one of them with double brackets")
			}
			table = &node{kind: tableNode, keyAt: at}
			next.items = append(next.items, table)
			return table
		case next == nil:
			table = table.set(part, &node{kind: tableNode, keyAt: at})
			continue
		case next.kind == tablesNode:
			table = next.items[len(next.items)-1]
		case next.kind == tableNode:
			table = next
		default:
			p.fail(at, fmt.Sprintf("%s is already a value", part), "remove or rename one of the two")
		}
		// cpptoml takes a table that holds only tables for one that has not been defined itself.
		if last && (table.hasScalar || table.fields == nil) {
			p.fail(at, fmt.Sprintf("the table %s is defined twice", name), "merge the two, or use double brackets for each one of a list")
		}
	}
	return table
}

func (p *parser) assignment(table *node) {
	at := p.pos
	parts := p.key("=")
	key := parts[len(parts)-1]
	for _, part := range parts[:len(parts)-1] {
		next := table.fields[part]
		if next == nil {
			next = table.set(part, &node{kind: tableNode, keyAt: at})
		} else if next.kind != tableNode {
			p.fail(at, fmt.Sprintf("%s is already a value", part), "remove or rename one of the two")
		}
		table = next
	}
	if table.fields[key] != nil {
		p.fail(at, fmt.Sprintf("%s is set twice in one table", key), "remove one, or add the [[segment.mempool]] header that is missing between them")
	}
	p.skipBlanks()
	table.set(key, p.value()).keyAt = at
}

func (p *parser) value() *node {
	if p.nesting++; p.nesting > maxNesting {
		p.fail(p.pos, fmt.Sprintf("values are nested more than %d deep", maxNesting), "remove the nested value")
	}
	defer func() { p.nesting-- }()
	value := &node{keyAt: p.pos, start: p.pos, inline: true}
	switch {
	case p.take("["):
		p.array(value)
	case p.take("{"):
		p.inlineTable(value)
	default:
		return p.scalar()
	}
	value.end = p.pos
	return value
}

func (p *parser) array(array *node) {
	array.kind = arrayNode
	for p.skipBlankLines(); p.pos < len(p.text) && p.peek() != ']'; p.skipBlankLines() {
		item := p.value()
		if array.items = append(array.items, item); !sameType(array.items[0], item) {
			p.fail(item.start, "the array mixes types", "give all its items one type")
		}
		if p.skipBlankLines(); !p.take(",") {
			break
		}
	}
	if !p.take("]") {
		p.fail(array.start, "the array is not closed", "separate its items with commas and end it with ]")
	} else if len(array.items) > 0 && array.items[0].kind == tableNode {
		array.kind = tablesNode
	}
}

func sameType(first, item *node) bool {
	_, floats := first.value.(float64)
	_, integer := item.value.(int64)
	return floats && integer || first.kind == item.kind && reflect.TypeOf(first.value) == reflect.TypeOf(item.value)
}

func (p *parser) inlineTable(table *node) {
	table.kind = tableNode
	for more := true; more; more = p.take(",") {
		if p.skipBlanks(); p.peek() != '}' && !p.atLineEnd() {
			p.assignment(table)
			p.skipBlanks()
		}
	}
	if !p.take("}") {
		p.fail(table.start, "the inline table does not end on its line", "put all of it, up to }, on one line")
	}
}

var (
	scalarText = regexp.MustCompile(`^(?:"""(?s:\\.|[^\\])*?"""|'''(?s:.)*?'''|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|\d{4}-\d\d-\d\d \d[^\s,\]}#]*|[^\s,\]}#]*)`)
	// tooNew matches times without seconds, and \e and \x escapes.
	tooNew = regexp.MustCompile(`^(?:[\d-]{10}[T ])?\d\d:\d\d(?:[^:]|$)|^"(?s:\\[^ex]|[^\\])*\\[ex]`)
)

func (p *parser) scalar() *node {
	// Nearly every value is a plain number.
	rest := p.text[p.pos:]
	if end := strings.IndexAny(rest, " \t\r\n,]}#"); end > 0 && '1' <= rest[0] && rest[0] <= '9' {
		if number, err := strconv.ParseInt(rest[:end], 10, 64); err == nil {
			p.pos += end
			return &node{keyAt: p.pos - end, start: p.pos - end, end: p.pos, value: number}
		}
	}
	literal := scalarText.FindString(rest)
	scalar := &node{keyAt: p.pos, start: p.pos, end: p.pos + len(literal)}
	p.pos = scalar.end
	var decoded struct{ Value any }
	// cpptoml does not look at the encoding of a string.
	_, err := toml.Decode("Value = "+strings.ToValidUTF8(literal, "\ufffd"), &decoded)
	switch {
	case literal == "":
		p.fail(scalar.start, "the value is missing", "write a number or a quoted string after =")
	case err != nil:
		p.fail(scalar.start, fmt.Sprintf("%.40s is not a TOML value", literal), "write sizes as a plain number of bytes, without a unit or leading zeros, and put names in straight quotes")
	case tooNew.MatchString(literal):
		p.fail(scalar.start, fmt.Sprintf("RouDi's TOML reader does not know the form %.40s", literal), "give a time its seconds, and write \\u escapes in strings")
	}
	scalar.value = decoded.Value
	return scalar
}
