// Package syntax reads C++ and Python on demand, in three stages:
//
//  1. Masking blanks comments, directives and the inside of literals, and pairs the brackets.
//  2. The outline cuts the masked text into nested statements, without looking inside them.
//  3. tree-sitter parses one statement when somebody asks for it, into an Expr that is the same for
//     both languages.
//
// A node of a thousand lines has a handful of statements that matter, so nearly all of it is spared
// the third stage, and a macro or a mistake spoils only the statement that it stands in.
package syntax

import (
	"bytes"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Language is one that ROS nodes are written in.
type Language uint8

// The languages.
const (
	CPP Language = iota
	Python
)

// A Span is the bytes of a file from Start up to End.
type Span struct{ Start, End int }

// A Fault is a syntax error.
type Fault struct {
	Offset  int
	Message string
}

// A File is the outline of one source file. It is safe for concurrent use.
type File struct {
	Language Language
	Text     []byte
	// Code is Text with comments and directives blanked, and each string literal reduced to a pair
	// of double quotes with blanks between them.
	Code []byte
	Root *Statement
	// Fault is the first error that shows without parsing statements, or nil.
	Fault *Fault
	// Macros holds the definitions of each object-like macro.
	Macros map[string][]*Statement

	defines  []*Statement
	brackets []bracket
	literals []Span
	guards   []guard

	catalogued  sync.Once
	definitions map[string][]*Statement

	linesFound sync.Once
	lineStarts []int

	mutex        sync.Mutex
	mentions     map[string][]int
	indexed      bool
	literalIndex map[string][]int
	lastPosition struct{ offset, column int }
}

// Outline reads the structure of text. It accepts any bytes.
func Outline(language Language, text []byte) *File {
	f := &File{Language: language, Text: text, Code: bytes.Clone(text), mentions: map[string][]int{}}
	f.Root = &Statement{Kind: Namespace, File: f, Span: Span{0, len(text)}}
	if language == CPP {
		maskCPP(f)
		outlineCPP(f)
	} else {
		maskPython(f)
		outlinePython(f)
	}
	return f
}

func (f *File) fault(offset int, message string) {
	if f.Fault == nil || offset < f.Fault.Offset {
		f.Fault = &Fault{offset, message}
	}
}

// searchesBeforeIndex is about where indexing every word becomes cheaper than searching again.
const searchesBeforeIndex = 48

// Mentions returns the offsets of an identifier, outside comments and literals.
func (f *File) Mentions(word string) []int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if offsets, known := f.mentions[word]; known || f.indexed {
		return offsets
	}
	if len(f.mentions) < searchesBeforeIndex {
		f.mentions[word] = FindWord(f.Code, word)
		return f.mentions[word]
	}
	f.mentions, f.indexed = map[string][]int{}, true
	for at := 0; at < len(f.Code); at++ {
		if end := wordEnd(f.Code, at); end > at {
			f.mentions[string(f.Code[at:end])] = append(f.mentions[string(f.Code[at:end])], at)
			at = end
		}
	}
	return f.mentions[word]
}

// Definitions returns the functions and the classes with a name, whatever qualifies it.
func (f *File) Definitions(name string) []*Statement {
	f.catalogued.Do(func() {
		f.definitions = map[string][]*Statement{}
		f.catalogue(f.Root)
	})
	return f.definitions[name]
}

func (f *File) catalogue(parent *Statement) {
	for _, s := range parent.Body {
		if s.Kind == Function || s.Kind == Class {
			name := s.Name[strings.LastIndexByte(s.Name, ':')+1:]
			f.definitions[name] = append(f.definitions[name], s)
		}
		f.catalogue(s)
	}
}

// Literals returns the offsets of the string literals whose value is text.
func (f *File) Literals(text string) []int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.literalIndex == nil {
		f.literalIndex = map[string][]int{}
		for _, literal := range f.literals {
			if _, body := splitLiteral(f.Text[literal.Start:literal.End]); body != "" {
				f.literalIndex[body] = append(f.literalIndex[body], literal.Start)
			}
		}
	}
	return f.literalIndex[text]
}

// Line returns the line of an offset, counting from 1.
func (f *File) Line(offset int) int {
	f.linesFound.Do(func() {
		f.lineStarts = []int{0}
		for end := lineEnd(f.Text, 0); end < len(f.Text); end = lineEnd(f.Text, end+1) {
			f.lineStarts = append(f.lineStarts, end+1)
		}
	})
	return sort.SearchInts(f.lineStarts, offset+1)
}

// Position returns the line and the column, in characters, of an offset. Both count from 1.
func (f *File) Position(offset int) (line, column int) {
	line = f.Line(offset)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	// Counting from the last answer keeps a file on one line from costing its length each time.
	last := &f.lastPosition
	switch start := f.lineStarts[line-1]; {
	case last.offset <= start || last.offset-offset >= offset-start || line < len(f.lineStarts) && last.offset >= f.lineStarts[line]:
		last.column = utf8.RuneCount(f.Text[start:offset])
	case last.offset <= offset:
		last.column += utf8.RuneCount(f.Text[last.offset:offset])
	default:
		last.column -= utf8.RuneCount(f.Text[offset:last.offset])
	}
	last.offset = offset
	return line, last.column + 1
}

// At returns the innermost statement around an offset.
func (f *File) At(offset int) *Statement {
	s := f.Root
	for {
		i := sort.Search(len(s.Body), func(i int) bool { return s.Body[i].End > offset })
		if i == len(s.Body) || s.Body[i].Start > offset {
			return s
		}
		s = s.Body[i]
	}
}
