package terminal

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command joins words into a line that a shell splits into the same words, expanding nothing. Only a
// word with control characters needs a shell that knows $'...', such as bash or zsh.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			quoted[i] = strconv.Quote(word) // it has a NUL, so it can be no argument
		}
	}
	return strings.Join(quoted, " ")
}
