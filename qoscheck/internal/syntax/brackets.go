package syntax

import (
	"sort"
	"strings"
)

// A bracket is a pair of (), [] or {}.
type bracket struct {
	// close is 0 when nothing closes it.
	open, close int
	// statements says that a semicolon stands directly inside.
	statements bool
}

// A masker holds what the two languages' maskers share.
type masker struct {
	*File
	// open indexes the brackets that are not closed yet.
	open []int
}

func (m *masker) opening(at int) {
	m.open = append(m.open, len(m.brackets))
	m.brackets = append(m.brackets, bracket{open: at})
}

// closing pairs a bracket. Only a brace may give up on the brackets inside it, which keeps the damage
// of a missing one inside its block.
func (m *masker) closing(at int) {
	want := "([{"[strings.IndexByte(")]}", m.Code[at])]
	for len(m.open) > 0 {
		top := &m.brackets[m.open[len(m.open)-1]]
		if m.Code[top.open] != want && want != '{' {
			break
		}
		m.open = m.open[:len(m.open)-1]
		if m.Code[top.open] == want {
			top.close = at
			return
		}
		m.unclosed(top)
	}
	m.fault(at, "this "+string(m.Code[at])+" closes nothing")
	m.Code[at] = ' '
}

func (m *masker) semicolon() {
	if len(m.open) > 0 {
		m.brackets[m.open[len(m.open)-1]].statements = true
	}
}

func (m *masker) finish() {
	for _, index := range m.open {
		m.unclosed(&m.brackets[index])
	}
}

func (m *masker) unclosed(b *bracket) {
	m.fault(b.open, "this "+string(m.Code[b.open])+" is never closed")
}

func (m *masker) blank(start, end int) {
	for i := range m.Code[start:end] {
		m.Code[start+i] = ' '
	}
}

// literal masks a string literal, its prefix included.
func (m *masker) literal(start, end int) {
	m.blank(start, end)
	m.Code[start], m.Code[end-1] = '"', '"'
	m.literals = append(m.literals, Span{start, end})
}

// quoted masks the one-line literal whose quote is at open, and returns its end.
func (m *masker) quoted(start, open int) int {
	at := open + 1
	for ; at < len(m.Text) && m.Text[at] != '\n'; at++ {
		switch m.Text[at] {
		case '\\':
			if at++; byteAt(m.Text, at) == '\r' {
				at++
			}
		case m.Text[open]:
			m.literal(start, at+1)
			return at + 1
		}
	}
	at = min(at, len(m.Text))
	m.fault(open, "this quote is never closed")
	m.blank(start, at)
	return at
}

// bracketAt returns the bracket that opens at an offset.
func (f *File) bracketAt(offset int) bracket {
	i := sort.Search(len(f.brackets), func(i int) bool { return f.brackets[i].open >= offset })
	if i == len(f.brackets) || f.brackets[i].open != offset {
		return bracket{open: offset}
	}
	return f.brackets[i]
}

// past returns the offset after the bracket that opens at an offset, or after the opening itself when
// nothing closes it.
func (f *File) past(offset int) int { return max(f.bracketAt(offset).close, offset) + 1 }
