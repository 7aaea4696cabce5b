package suggest

import "testing"

func TestHint(t *testing.T) {
	candidates := []string{"reliability", "depth", "durability", "type", "name", "same"}
	for name, want := range map[string]string{
		"dpeth":       `; did you mean "depth"?`,
		"Reliabiliyt": `; did you mean "reliability"?`,
		"TYPE":        `; did you mean "type"?`,
		"game":        `; did you mean "name"?`,
		"colour":      "",
		"":            "",
	} {
		if got := Hint(name, candidates); got != want {
			t.Errorf("Hint(%q) = %q, want %q", name, got, want)
		}
	}
}
