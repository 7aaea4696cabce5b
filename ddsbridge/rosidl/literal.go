package rosidl

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// parseLength reads an array's length or a bound.
func parseLength(text string) (uint64, error) {
	length, err := strconv.ParseUint(text, 10, 32)
	if err != nil || length == 0 {
		return 0, fmt.Errorf("%.40q is not a length: write an integer from 1 to %d", text, uint64(MaxSize))
	}
	return length, nil
}

// CheckCount returns an error unless a field of type t can hold count elements.
func (t Type) CheckCount(count uint64) error {
	switch {
	case t.Shape == Array && count != t.Length:
		return fmt.Errorf("%s takes exactly %d elements, not %d", t, t.Length, count)
	case t.Shape == Sequence && t.Length > 0 && count > t.Length:
		return fmt.Errorf("%s takes at most %d elements, not %d", t, t.Length, count)
	}
	return nil
}

// parseElements reads the comma-separated elements of an array's default.
func (t Type) parseElements(list string) ([]Value, error) {
	var values []Value
	for list = strings.TrimSpace(list); list != ""; {
		end := max(closingQuote(list), 0)
		if comma := strings.IndexByte(list[end:], ','); comma >= 0 {
			end += comma
		} else {
			end = len(list)
		}
		value, err := t.parseLiteral(strings.TrimSpace(list[:end]))
		if err != nil {
			return nil, fmt.Errorf("element %d: %w", len(values), err)
		}
		values = append(values, value)
		list = strings.TrimSpace(strings.TrimPrefix(list[end:], ","))
	}
	return values, t.CheckCount(uint64(len(values)))
}

// parseLiteral reads one value. Quotes around a string are optional, and only a quote can be escaped.
func (t Type) parseLiteral(text string) (Value, error) {
	if t.Kind.IsString() && len(text) > 1 && isQuote(text[0]) && text[len(text)-1] == text[0] {
		if end := closingQuote(text); end >= 0 && end < len(text)-1 {
			return Value{}, errors.New("a quote inside a string needs a backslash before it")
		}
		text = strings.ReplaceAll(text[1:len(text)-1], `\`+text[:1], text[:1])
	}
	return t.Parse(text)
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// closingQuote returns the index of the quote that matches the one text starts with, or -1.
func closingQuote(text string) int {
	if !isQuote(text[0]) {
		return -1
	}
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] && text[i-1] != '\\' {
			return i
		}
	}
	return -1
}
