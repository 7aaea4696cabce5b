package rouditoml_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/testenv"
	"github.com/shmctl/shmctl/rmwshm/limits"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

func dataBytes(segment roudi.Segment) (bytes uint64) {
	for _, pool := range segment.Pools {
		bytes += uint64(pool.Count) * (uint64(pool.Size) + limits.ChunkHeaderSize)
	}
	return bytes
}

// dependsOnMachine reports whether stock's verdict would rest on this machine's memory or groups.
func dependsOnMachine(segments []roudi.Segment) bool {
	return slices.ContainsFunc(segments, func(segment roudi.Segment) bool {
		_, err := user.LookupGroup(segment.Writer)
		return segment.Writer != "" && err != nil || dataBytes(segment) > 8<<20
	})
}

// requireAgreement runs iox-roudi on text and compares its verdict, and what it reserves, with ours.
func requireAgreement(t *testing.T, text string) (accepted bool) {
	t.Helper()
	segments, findings := rouditoml.Check("f", []byte(text))
	if dependsOnMachine(segments) {
		return false
	}
	path := filepath.Join(t.TempDir(), "roudi.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Run("", func(t *testing.T) {
		stock := testenv.Start(t, testenv.Program(t, "iox-roudi"), "-c", path)
		testenv.Eventually(t, "a verdict", func() bool { return !stock.Running() || strings.Contains(stock.Output(), "RouDi is ready") })
		if accepted = stock.Running(); accepted != (segments != nil) {
			t.Errorf("stock accepted: %v; we found %v in\n%s", accepted, findings, text)
		}
		for _, segment := range segments {
			if !strings.Contains(stock.Output(), fmt.Sprintf("Reserving %d bytes", dataBytes(segment))) {
				t.Errorf("stock did not reserve %v for\n%s", segment, text)
			}
		}
	})
	return accepted
}

func TestStockAgrees(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	testenv.LimitShm(t, "100m")
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		requireAgreement(t, samples[name].text)
	}
}

func TestStockAgreesOnMutations(t *testing.T) {
	t.Parallel()
	if !testenv.Isolate(t) {
		return
	}
	testenv.LimitShm(t, "100m")
	seeds := []string{
		head + "writer = \"root\" # who\n" + pool(128, 10) + pool("0x400", "1_0"),
		general + "note = '''a\nb'''\n[[segment]]\nmempool = [\n  {size = 8, count = 1},\n  {size = 16, count = 2},\n]\n",
	}
	insertions := []string{
		" ", "\t", "\n", "\r", "\r\n", "#", "=", ".", ",", "'", `"`, `"""`, `\`, "[", "]", "{", "}", "0", "8", "_", "+", "-", "e", "x", ".0", "é", "\xff",
		"[general]\n", "[segment]\n", "[[segment]]\n", "[segment.mempool]\n", "[[ segment . 'mempool' ]]\n", "[a.b]\n", "[a]\n", "a.b = 1\n", "size = 64\n", "count = 3\n",
		"t = 2024-01-02 03:04:05Z\n", "t = 03:04\n", "f = [1.0, 2]\n", "f = -inf\n", "b = true\n", "l = [[1], ['a']]\n", "l = []\n", "i = {a = {b = 1}}\n", `s = "\u00e9\t"` + "\n", "'' = 1\n",
	}
	random := rand.New(rand.NewPCG(3, 3))
	count, accepted := testenv.Mutations(40), 0
	for range count {
		text := seeds[random.IntN(len(seeds))]
		for range 1 + random.IntN(2) {
			text = testenv.Mutate(random, text, insertions)
		}
		if requireAgreement(t, text) {
			accepted++
		}
	}
	if t.Logf("stock accepted %d of %d", accepted, count); accepted == 0 || accepted == count {
		t.Error("the inputs do not test both verdicts")
	}
}

func TestRecordedVerdicts(t *testing.T) {
	dir := testenv.Cases(t, "roudi")
	read := func(name string) []byte {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for _, row := range strings.Split(strings.TrimSpace(string(read("verdicts.tsv"))), "\n")[1:] {
		fields := strings.Split(row, "\t")
		name, accepted, wantBytes, note := fields[0], fields[1], fields[3], fields[4]
		segments, findings := rouditoml.Check(name, read(name))
		if (segments != nil) != (accepted != "no" || strings.HasPrefix(note, "the writer group")) {
			t.Errorf("%s (%s): %v", name, note, findings)
		}
		if accepted != "yes" {
			continue
		}
		var bytes uint64
		for _, segment := range segments {
			bytes += dataBytes(segment)
		}
		if fmt.Sprint(bytes) != wantBytes || finding.Any(findings, finding.Warning) != strings.Contains(note, "MISREAD") {
			t.Errorf("%s (%s): %d bytes, %v", name, note, bytes, findings)
		}
	}
}
