package syntax

import "bytes"

var wordBytes = func() (table [256]bool) {
	for c := range table {
		table[c] = c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
	}
	return table
}()

// FindWord returns the offsets at which word stands in text as a whole identifier.
func FindWord(text []byte, word string) []int {
	var offsets []int
	for from := 0; word != ""; {
		i := bytes.Index(text[from:], []byte(word))
		if i < 0 {
			break
		}
		start := from + i
		from = wordEnd(text, start+len(word))
		if from == start+len(word) && (start == 0 || !wordBytes[text[start-1]]) {
			offsets = append(offsets, start)
		}
	}
	return offsets
}

// WordAround returns the identifier that touches an offset.
func WordAround(text []byte, offset int) Span {
	return Span{wordStart(text, offset), wordEnd(text, offset)}
}

// Before returns text up to an offset, without the blanks at its end.
func Before(text []byte, offset int) []byte {
	for offset > 0 && text[offset-1] <= ' ' {
		offset--
	}
	return text[:offset]
}

// After returns text from an offset on, without the blanks at its start.
func After(text []byte, offset int) []byte { return text[skipBlanks(text, offset):] }

// LastWord returns the identifier that text ends with.
func LastWord(text []byte) string { return string(text[wordStart(text, len(text)):]) }

// FirstWord returns the identifier that text starts with.
func FirstWord(text []byte) string { return string(text[:wordEnd(text, 0)]) }

func wordStart(text []byte, at int) int {
	for at > 0 && wordBytes[text[at-1]] {
		at--
	}
	return at
}

func wordEnd(text []byte, at int) int {
	for at < len(text) && wordBytes[text[at]] {
		at++
	}
	return at
}

func skipBlanks(text []byte, at int) int {
	for at < len(text) && text[at] <= ' ' {
		at++
	}
	return at
}

func lineEnd(text []byte, at int) int {
	if i := bytes.IndexByte(text[at:], '\n'); i >= 0 {
		return at + i
	}
	return len(text)
}

func byteAt(text []byte, at int) byte {
	if at < 0 || at >= len(text) {
		return 0
	}
	return text[at]
}

func lastByte(text []byte) byte { return byteAt(text, len(text)-1) }

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}
