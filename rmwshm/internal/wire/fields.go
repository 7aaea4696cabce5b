// Package wire is the datagram protocol between a runtime and RouDi.
//
// A message is text and a NUL. Every field ends in a comma and nothing is escaped. A compound field is a
// run of LENGTH:TEXT items.
package wire

import (
	"errors"
	"strconv"
	"strings"
)

// MaxMessage is the most bytes in a message, without its NUL.
const MaxMessage = 512

// ErrMalformed is the error for a message that breaks the protocol.
var ErrMalformed = errors.New("malformed message")

// A codec walks the fields of a message or the items of a compound, in either direction, so that each
// message is described once.
type codec struct {
	compound, writing bool
	out               []byte
	in                string
	failed            bool
}

func (c *codec) text(s *string, limit int) {
	switch {
	case c.writing && c.compound:
		c.out = append(append(strconv.AppendInt(c.out, int64(len(*s)), 10), ':'), *s...)
	case c.writing:
		c.out = append(append(c.out, *s...), ',')
	case c.compound:
		prefix, rest, found := strings.Cut(c.in, ":")
		length, err := strconv.ParseUint(prefix, 10, 16)
		if !found || err != nil || int(length) > len(rest) {
			c.failed = true
			return
		}
		*s, c.in = rest[:length], rest[length:]
	default:
		var found bool
		*s, c.in, found = strings.Cut(c.in, ",")
		c.failed = c.failed || !found
	}
	c.failed = c.failed || len(*s) > limit
}

type unsigned interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64
}

func number[N unsigned](c *codec, n *N) {
	var text string
	if c.writing {
		text = strconv.FormatUint(uint64(*n), 10)
	}
	c.text(&text, MaxMessage)
	value, err := strconv.ParseUint(text, 10, 64)
	*n = N(value)
	c.failed = c.failed || err != nil || uint64(*n) != value
}

// choice is a 0 or 1, of which yes means true.
func (c *codec) choice(b *bool, yes uint8) {
	n := 1 - yes
	if *b {
		n = yes
	}
	number(c, &n)
	*b, c.failed = n == yes, c.failed || n > 1
}

func (c *codec) flag(b *bool)     { c.choice(b, 1) }
func (c *codec) blocking(b *bool) { c.choice(b, 0) }

func (c *codec) nested(walk func(*codec)) {
	inner := codec{compound: true, writing: c.writing}
	if c.writing {
		walk(&inner)
		inner.in = string(inner.out)
	}
	c.text(&inner.in, MaxMessage)
	if !c.writing {
		walk(&inner)
		inner.failed = inner.failed || inner.in != ""
	}
	c.failed = c.failed || inner.failed
}

func encode(walk func(*codec)) []byte {
	c := codec{writing: true}
	walk(&c)
	return append(c.out, 0)
}

func decode(message []byte, walk func(*codec)) error {
	text, _, _ := strings.Cut(string(message), "\x00")
	c := codec{in: text}
	walk(&c)
	if c.failed || c.in != "" {
		return ErrMalformed
	}
	return nil
}
