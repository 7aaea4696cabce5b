// Package dialect reads the XML-like text of Cyclone DDS's configuration. It takes text that XML
// forbids and refuses text that XML allows, exactly where Cyclone does, and it keeps every offset.
package dialect

import (
	"fmt"
	"strings"
)

// maxNesting only protects the stack. Cyclone's own, lower limit depends on the meaning of the text.
const maxNesting = 64

// An Element holds either text or children.
type Element struct {
	Name       string
	Attributes []Attribute
	Children   []*Element
	// Text is trimmed, with its references resolved.
	Text Value
	// Start and End enclose the element with its tags. End is 0 if an error came first.
	Start, End int
	// Unclosed says that the element of an inline fragment has no closing tag.
	Unclosed bool
}

// An Attribute is a name with a value.
type Attribute struct {
	Name   string
	Offset int
	Value  Value
}

// A Value is a text and the bytes that it was read from.
type Value struct {
	Text       string
	Start, End int
}

// A Comment is the text between <!-- and -->.
type Comment struct {
	Offset int
	Text   string
}

// An Error is the place at which Cyclone gives up.
type Error struct {
	Offset       int
	Message, Fix string
}

// A Document is a file or one inline fragment.
type Document struct {
	// Root is nil if there is no element. After an error it holds what came before.
	Root     *Element
	Comments []Comment
	// End is where the next item of the list starts.
	End int
	// Dropped is text that ended an inline fragment early and that Cyclone never looks at.
	Dropped Value
	Err     *Error
}

// ParseFile reads the whole of a file.
func ParseFile(text string) Document {
	p := &parser{scanner: scanner{text: text}}
	root := p.root()
	if after := p.next(); after.kind != endToken {
		p.fail(after.at, "there is more after the root element, which Cyclone refuses without any message", "move it inside <CycloneDDS>, or remove it")
	}
	return Document{Root: root, Comments: p.comments, End: len(text), Err: p.err}
}

// ParseInline reads the fragment that starts at offset in the value of CYCLONEDDS_URI.
func ParseInline(text string, offset int) Document {
	p := &parser{scanner: scanner{text: text, pos: offset, inline: true}}
	root := p.root()
	return Document{Root: root, Comments: p.comments, End: p.pos, Dropped: p.dropped, Err: p.err}
}

type parser struct {
	scanner
	dropped Value
}

func (p *parser) root() *Element {
	switch first := p.next(); first.kind {
	case openToken:
		return p.element(first, 1)
	case endToken:
	default:
		p.fail(first.at, "expected an element", "start with <CycloneDDS>; a comment is written <!-- like this -->")
	}
	return nil
}

func (p *parser) element(open token, depth int) *Element {
	e := &Element{Name: open.text, Start: open.at}
	if depth > maxNesting {
		p.fail(open.at, "elements are nested too deeply", "close the elements that should have ended")
		return e
	}
	next := p.next()
	for ; next.kind == nameToken; next = p.next() {
		equals, value := p.next(), p.next()
		if !equals.is("=") || value.kind != quotedToken {
			p.fail(next.at, fmt.Sprintf("the attribute %.40s has no quoted value", next.text), fmt.Sprintf(`write %.40s="…"`, next.text))
			return e
		}
		e.Attributes = append(e.Attributes, Attribute{next.text, next.at, Value{cString(value.text), value.at, p.pos}})
	}
	switch {
	case next.is(">"):
		p.content(e, depth)
	case next.kind != selfCloseToken:
		p.fail(next.at, fmt.Sprintf("the tag <%.40s does not end with > or />", e.Name), "end the tag, and quote each attribute's value")
	}
	if p.err == nil {
		e.End = p.pos
	}
	return e
}

func (p *parser) content(e *Element, depth int) {
	start := p.pos
	next := p.next()
	for ; next.kind == openToken; next = p.next() {
		e.Children = append(e.Children, p.element(next, depth+1))
	}
	// After children, the token that is not a closing tag stays consumed. After text it does not.
	resume := p.pos
	if e.Children == nil && p.err == nil {
		p.pos = start
		e.Text = p.characters()
		resume = p.pos
		next = p.next()
	}
	switch closes := (next.kind == closeToken || next.kind == selfCloseToken) && p.take(">"); {
	case closes && next.kind == closeToken && next.text != e.Name:
		p.fail(next.at, fmt.Sprintf("</%.40s> does not close <%.40s>", next.text, e.Name), fmt.Sprintf("close it with </%.40s>, in the same letter case", e.Name))
	case closes:
	case p.inline:
		if e.Children != nil && next.kind != endToken && !next.is(",") {
			p.dropped = Value{p.text[next.at:resume], next.at, resume}
		}
		// The fragment ends here, for every element that is open.
		e.Unclosed, p.pos, p.text = true, resume, p.text[:resume]
	case next.kind == endToken:
		p.fail(e.Start, fmt.Sprintf("<%.40s> is never closed", e.Name), fmt.Sprintf("add </%.40s>", e.Name))
	case next.kind == closeToken:
		p.fail(p.pos, "> must follow the name in a closing tag directly", fmt.Sprintf("write </%.40s>", e.Name))
	default:
		if e.Text.Text != "" {
			next.at = e.Text.Start
		}
		p.fail(next.at, fmt.Sprintf("<%.40s> holds both text and elements, or is not closed", e.Name), "remove the text or add the closing tag; a comment is written <!-- like this -->, not with #")
	}
}

// characters reads text up to the next tag, across comments and CDATA sections.
func (p *parser) characters() Value {
	start := p.pos
	var text strings.Builder
	for more := true; more && p.err == nil; {
		raw, _, _ := strings.Cut(p.rest(), "<")
		text.WriteString(p.unescape(raw, p.pos))
		p.pos += len(raw)
		if p.take(cdataStart) {
			literal, _ := p.through("]]>")
			text.WriteString(literal)
		}
		// Cyclone stops short of the last seven bytes of its input.
		more = (!strings.HasPrefix(p.rest(), "<") || p.comment()) && len(p.rest()) >= 7
	}
	raw := p.text[start:p.pos]
	start += len(raw) - len(strings.TrimLeft(raw, blanks))
	return Value{cString(strings.Trim(text.String(), blanks)), start, start + len(strings.Trim(raw, blanks))}
}

func cString(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}
