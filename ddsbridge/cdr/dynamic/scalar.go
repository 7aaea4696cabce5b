package dynamic

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

func appendScalar(out []byte, kind rosidl.Kind, value rosidl.Value) []byte {
	switch {
	case kind.IsString():
		return appendString(out, value.Text)
	case isCharacter(kind):
		return appendString(out, string(rune(value.Bits)))
	case kind.IsFloat():
		return appendFloat(out, kind.Float(value))
	}
	return append(out, kind.Format(value)...)
}

// appendFloat writes Python's shortest form, with the point that YAML 1.1 needs.
func appendFloat(out []byte, number float64) []byte {
	switch {
	case math.IsNaN(number):
		return append(out, ".nan"...)
	case math.IsInf(number, 1):
		return append(out, ".inf"...)
	case math.IsInf(number, -1):
		return append(out, "-.inf"...)
	}
	notation, start := byte('f'), len(out)
	if size := math.Abs(number); size != 0 && (size < 1e-4 || size >= 1e16) {
		notation = 'e'
	}
	out = strconv.AppendFloat(out, number, notation, -1, 64)
	if bytes.IndexByte(out[start:], '.') >= 0 {
		return out
	}
	if exponent := bytes.IndexByte(out[start:], 'e'); exponent >= 0 {
		return slices.Insert(out, start+exponent, '.', '0')
	}
	return append(out, ".0"...)
}

var (
	// yamlKeywords, yamlNumber and yamlSyntax match text that YAML would not read back as a string.
	yamlKeywords = []string{"null", "true", "false", "yes", "no", "on", "off", "~", "=", "<<", ".inf", "-.inf", "+.inf", ".nan"}
	yamlNumber   = regexp.MustCompile(`^([-+]?(0x[\da-fA-F_]+|0b[01_]+|\d[\d_]*(:[0-5]?\d)*(\.[\d_]*([eE][-+]\d+)?)?)|\.\d[\d_]*([eE][-+]\d+)?|\d{4}-\d\d?-\d\d?([Tt ]+\d.*)?)$`)
	yamlSyntax   = regexp.MustCompile("^([ #,\\[\\]{}&*!|>'\"%@`]|[-?]( |$)|---|\\.\\.\\.)|:( |$)| #| $")
)

// appendString quotes text only where YAML needs it, as PyYAML does.
func appendString(out []byte, text string) []byte {
	switch {
	case !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return appendEscaped(out, text)
	case isPlain(text):
		return append(out, text...)
	}
	return fmt.Appendf(out, "'%s'", strings.ReplaceAll(text, "'", "''"))
}

func isPlain(text string) bool {
	if text == "" || len(text) <= len("false") && slices.Contains(yamlKeywords, strings.ToLower(text)) {
		return false
	}
	// Names are most of what is printed, and need no pattern.
	if first, _ := utf8.DecodeRuneInString(text); unicode.IsLetter(first) && !strings.ContainsAny(text, " :") {
		return true
	}
	return !yamlNumber.MatchString(text) && !yamlSyntax.MatchString(text)
}

var escapes = map[rune]string{
	0: `\0`, '\a': `\a`, '\b': `\b`, '\t': `\t`, '\n': `\n`, '\v': `\v`, '\f': `\f`, '\r': `\r`, 0x1b: `\e`, '"': `\"`, '\\': `\\`,
}

func appendEscaped(out []byte, text string) []byte {
	out = append(out, '"')
	for offset, r := range text {
		escape, ok := escapes[r]
		switch {
		case ok:
			out = append(out, escape...)
		case r == utf8.RuneError && !strings.HasPrefix(text[offset:], "\uFFFD"):
			out = fmt.Appendf(out, `\x%02X`, text[offset])
		case unicode.IsGraphic(r):
			out = utf8.AppendRune(out, r)
		case r <= math.MaxUint8:
			out = fmt.Appendf(out, `\x%02X`, r)
		case r <= math.MaxUint16:
			out = fmt.Appendf(out, `\u%04X`, r)
		default:
			out = fmt.Appendf(out, `\U%08X`, r)
		}
	}
	return append(out, '"')
}
