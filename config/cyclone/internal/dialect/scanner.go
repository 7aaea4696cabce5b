package dialect

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

type tokenKind int

const (
	endToken tokenKind = iota
	badToken
	openToken      // <Name
	closeToken     // </Name
	selfCloseToken // /> and, inline, the </ of </>
	nameToken
	quotedToken
	otherToken // one byte, or the start of a CDATA section
)

type token struct {
	kind tokenKind
	at   int
	text string
}

func (t token) is(text string) bool { return t.kind == otherToken && t.text == text }

const (
	blanks     = " \t\v\r\n"
	cdataStart = "<![CDATA["
	maxRescans = 16
)

// quotes pairs what may open an attribute's value with what closes it.
var quotes = [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}, {"‘", "’"}}

type scanner struct {
	text     string
	pos      int
	inline   bool
	comments []Comment
	err      *Error
	// quotedBytes counts the bytes scanned between quotes, to keep the time linear.
	quotedBytes int
}

func (s *scanner) fail(at int, message, fix string) token {
	if s.err == nil {
		s.err = &Error{Offset: at, Message: message, Fix: fix}
	}
	return token{kind: badToken, at: at}
}

func (s *scanner) rest() string { return s.text[s.pos:] }

func (s *scanner) take(prefix string) bool {
	found := strings.HasPrefix(s.rest(), prefix)
	if found {
		s.pos += len(prefix)
	}
	return found
}

// through moves past the next end, or to the end of the text, and returns what lay before it.
func (s *scanner) through(end string) (before string, found bool) {
	before, after, found := strings.Cut(s.rest(), end)
	s.pos = len(s.text) - len(after)
	return before, found
}

func (s *scanner) comment() bool {
	at := s.pos
	if !s.take("<!--") {
		return false
	}
	text, closed := s.through("-->")
	if !closed {
		s.fail(at, "the comment is not closed", "end it with -->")
	} else if n := len(s.comments); n == 0 || s.comments[n-1].Offset < at { // text is scanned twice
		s.comments = append(s.comments, Comment{at, text})
	}
	return closed
}

func (s *scanner) skipTrivia() {
	for {
		s.pos = len(s.text) - len(strings.TrimLeft(s.rest(), blanks))
		switch {
		case s.comment():
		case s.take("<?"):
			s.through("?>")
		case !strings.HasPrefix(s.rest(), cdataStart) && s.take("<!"):
			s.through(">")
		default:
			return
		}
	}
}

func (s *scanner) next() token {
	s.skipTrivia()
	at := s.pos
	switch {
	case s.err != nil:
		return token{kind: badToken, at: at}
	case s.rest() == "":
		return token{kind: endToken, at: at}
	case strings.HasPrefix(s.rest(), cdataStart):
		return token{otherToken, at, cdataStart}
	case s.take("</"):
		return s.tag(closeToken, at)
	case s.take("<"):
		return s.tag(openToken, at)
	case s.take("/>"):
		return token{kind: selfCloseToken, at: at}
	case isLetter(s.text[at]):
		return token{nameToken, at, s.name()}
	}
	for _, pair := range quotes {
		if s.take(pair[0]) {
			raw, closed := s.through(pair[1])
			// Text that starts with a quote is scanned as far as the quote's end, however far that is.
			if s.quotedBytes += len(raw); !closed || s.quotedBytes > maxRescans*len(s.text) {
				return s.fail(at, "the quote is not closed", "end the value with "+pair[1])
			}
			return token{quotedToken, at, s.unescape(raw, at+len(pair[0]))}
		}
	}
	s.pos++
	return token{otherToken, at, s.text[at:s.pos]}
}

func (s *scanner) tag(kind tokenKind, at int) token {
	switch {
	case s.inline && strings.HasPrefix(s.rest(), ">"):
		return token{kind: selfCloseToken, at: at}
	case s.rest() == "" || !isLetter(s.text[s.pos]):
		return s.fail(at, "a name must follow directly after <", "remove the space, spell out the closing tag, or write &lt; for a < in text")
	}
	return token{kind, at, s.name()}
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func (s *scanner) name() string {
	start := s.pos
	for ; s.pos < len(s.text); s.pos++ {
		if c := s.text[s.pos]; !isLetter(c) && strings.IndexByte("0123456789_-:", c) < 0 {
			break
		}
	}
	return s.text[start:s.pos]
}

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "apos": '\'', "quot": '"'}

// unescape resolves the references in raw, which stands at offset.
func (s *scanner) unescape(raw string, offset int) string {
	const longestReference = 15
	if !strings.Contains(raw, "&") {
		return raw
	}
	var out strings.Builder
	for rest := raw; ; {
		plain, reference, found := strings.Cut(rest, "&")
		if out.WriteString(plain); !found {
			return out.String()
		}
		name, after, closed := strings.Cut(reference, ";")
		char, known := character(name)
		if !closed || !known || len(name) > longestReference {
			s.fail(offset+len(raw)-len(reference)-1, "& does not start a reference that Cyclone knows", "write &amp; for an ampersand")
			return ""
		}
		out.WriteRune(char)
		rest = after
	}
}

func character(reference string) (rune, bool) {
	digits, numeric := strings.CutPrefix(reference, "#")
	if !numeric {
		char, known := entities[reference]
		return char, known
	}
	base := 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(strings.TrimLeft(digits, blanks+"+"), base, 32)
	return rune(code), err == nil && code <= utf8.MaxRune
}
