package testenv

import (
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

// Mutations returns how many inputs a differential test should try: usual, or SHMCTL_MUTATIONS.
func Mutations(usual int) int {
	if count, err := strconv.Atoi(os.Getenv("SHMCTL_MUTATIONS")); err == nil {
		return count
	}
	return usual
}

// Mutate makes one slip in text: it drops, repeats or capitalises a stretch, or puts in one of insertions.
func Mutate(random *rand.Rand, text string, insertions []string) string {
	start := random.IntN(len(text) + 1)
	end := min(len(text), start+1+random.IntN(1<<random.IntN(6)))
	before, stretch, after := text[:start], text[start:end], text[end:]
	insertion := insertions[random.IntN(len(insertions))]
	switch random.IntN(7) {
	case 0:
		return before + after
	case 1:
		return before + stretch + stretch + after
	case 2:
		return before + strings.ToUpper(stretch) + after
	case 3:
		return before + insertion + after
	case 4:
		return before + insertion + stretch + after
	}
	// Most slips inside a name are simply refused; those between tokens are the telling ones.
	start += strings.IndexAny(text[start:], "\n>=") + 1
	return text[:start] + insertion + text[start:]
}
