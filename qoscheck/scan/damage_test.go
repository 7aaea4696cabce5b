package scan_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// TestDamagedFixtures edits the fixtures as a person halfway through a change does. Unlike the fuzzer's
// bytes, that reaches the evaluator with statements that nearly make sense.
func TestDamagedFixtures(t *testing.T) {
	all, dir := fixtures(t), t.TempDir()
	names := slices.Sorted(maps.Keys(all))
	tokens := []string{"", "", "(", ")", "{", "}", "[", "]", "<", ">", ";", ",", ":", "::", ".", "=", "*", "&", "\"", "'", "\n", "#if 0\n", "#else\n", "/*", "else ", "return ", "case ", "()", "{}", "template"}
	rapid.Check(t, func(r *rapid.T) {
		files := slices.Clone(all[rapid.SampledFrom(names).Draw(r, "fixture")])
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		for range 1 + random.IntN(12) {
			file := &files[random.IntN(len(files))]
			start := random.IntN(len(file.Data) + 1)
			end := min(start+random.IntN(2)*random.IntN(24), len(file.Data))
			file.Data = slices.Concat(file.Data[:start], []byte(tokens[random.IntN(len(tokens))]), file.Data[end:])
		}
		for _, result := range scanFiles(r, t, dir, files) {
			requireWellFormed(r, result)
		}
	})
}
