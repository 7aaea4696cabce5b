package terminal

import "testing"

func TestText(t *testing.T) {
	for input, want := range map[string]string{
		"caméra \"1\"":  "caméra \"1\"",
		"a\x1b[2Jb":     `a\x1b[2Jb`,
		"two\nlines":    `two\nlines`,
		"\xff\u009b":    `\xff\u009b`,
		"left\u202eend": `left\u202eend`,
	} {
		if got := Text(input); got != want {
			t.Errorf("Text(%q) = %q, want %q", input, got, want)
		}
	}
}
