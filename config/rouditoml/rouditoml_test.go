package rouditoml_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

const (
	general = "[general]\nversion = 1\n"
	head    = general + "[[segment]]\n"
)

func pool(size, count any) string {
	return fmt.Sprintf("[[segment.mempool]]\nsize = %v\ncount = %v\n", size, count)
}

// samples pairs files with their findings. TestStockAgrees holds iox-roudi to the same verdicts.
var samples = map[string]struct{ text, findings string }{
	"minimal":              {head + pool(128, 1), ""},
	"CRLF":                 {strings.ReplaceAll(head+pool(128, 1), "\n", "\r\n"), ""},
	"number forms":         {head + pool("0x400", "+1_0"), ""},
	"inline":               {"general.version = 1\nsegment = [{mempool = [\n{size = 8, 'count' = 1,}, # one\n]}]", ""},
	"Latin-1 comment":      {head + "# Gr\xf6\xdfe\n" + pool(8, 1), ""},
	"odd bare key":         {head + "größe = 1\n" + pool(8, 1), "warning roudi-ignored 4"},
	"byte order mark":      {"\ufeff" + head + pool(12, 1), "error byte-order-mark 1, error pool-alignment 5"},
	"empty":                {"", "error roudi-version 1, error roudi-missing 1"},
	"version float":        {"[general]\nversion = 1.0\n[[segment]]\n" + pool(8, 1), "error roudi-version 2"},
	"single brackets":      {general + "[segment]\n" + pool(8, 1), "error roudi-missing 3"},
	"no pool":              {head + "[[segment.mempools]]\nsize = 8", "error roudi-missing 3, warning roudi-ignored 4"},
	"unit":                 {head + pool("4MB", 1), "error roudi-syntax 5"},
	"arithmetic":           {head + pool("8 * 8", 1), "error roudi-syntax 5"},
	"octal":                {head + pool("0o10", "0b11"), ""},
	"leading zero":         {head + pool("08", 1), "error roudi-syntax 5"},
	"multi-line inline":    {head + "mempool = [{size = 8,\ncount = 1}]", "error roudi-syntax 4"},
	"mixed array":          {head + "x = [1, 'a']\n" + pool(8, 1), "error roudi-syntax 4"},
	"new escape":           {head + `x = "\e"` + "\n" + pool(8, 1), "error roudi-syntax 4"},
	"repeated key":         {head + pool(8, 1) + "size = 16", "error roudi-syntax 7"},
	"repeated table":       {head + pool(8, 1) + "[general]", "error roudi-syntax 7"},
	"quoted":               {head + pool(`"8"`, 1.5), "error roudi-value 5, error roudi-value 6"},
	"zero and negative":    {head + pool(-8, 0), "error roudi-value 5, error roudi-value 6"},
	"over 32 bits":         {head + pool(8, 1<<32), "error roudi-value 6"},
	"header overflows":     {head + pool(8, 1) + pool(1<<32-40, 1), "error roudi-value 8"},
	"unsorted":             {head + pool(16, 1) + pool(8, 1), "error pool-order 8"},
	"equal sizes":          {head + pool(8, 1) + pool(8, 1), "error pool-order 8"},
	"empty writer":         {head + "writer = ''\n" + pool(8, 1), "error roudi-group 4"},
	"writer below a pool":  {head + pool(8, 1) + "writer = 'video'", "warning roudi-ignored 7"},
	"numeric group":        {head + "writer = 1000\n" + pool(8, 1), "warning roudi-ignored 4"},
	"reader of its own":    {head + "reader = 'absent'\n" + pool(8, 1), "warning roudi-group 4"},
	"same writer":          {head + pool(8, 1) + "[[segment]]\n" + pool(8, 1), "warning shared-writer 7"},
	"one large pool":       {head + pool(32768, 1), "info single-large-pool 4"},
	"nesting past a limit": {head + "x = " + strings.Repeat("[", 100), "error roudi-syntax 4"},
}

func summary(findings []finding.Finding) string {
	var parts []string
	for _, found := range findings {
		parts = append(parts, fmt.Sprint(found.Severity, " ", found.Rule, " ", found.Line))
	}
	return strings.Join(parts, ", ")
}

func TestFindings(t *testing.T) {
	for name, sample := range samples {
		segments, findings := rouditoml.Check("f", []byte(sample.text))
		if got := summary(findings); got != sample.findings {
			t.Errorf("%s: got %q, want %q", name, got, sample.findings)
		}
		if refused := strings.Contains(sample.findings, "error"); refused != (segments == nil) {
			t.Errorf("%s: got segments %v", name, segments)
		}
	}
}

func TestInvisibleCausesAreNamed(t *testing.T) {
	for want, text := range map[string]string{
		"LF or CRLF":         strings.ReplaceAll("# pools\n"+head+pool(8, 1), "\n", "\r"),
		"non-breaking space": head + pool("\u00a08", 1),
	} {
		if _, findings := rouditoml.Check("f", []byte(text)); len(findings) != 1 || !strings.Contains(findings[0].Fix, want) {
			t.Errorf("got %v, want %q", findings, want)
		}
	}
}

func TestPoolOver4GiB(t *testing.T) {
	for count, want := range map[int]string{4095: "", 4096: "warning pool-over-4gib 8"} {
		if _, findings := rouditoml.Check("f", []byte(head+pool(8, 1)+pool(1<<20, count))); summary(findings) != want {
			t.Errorf("count %d: got %q, want %q", count, summary(findings), want)
		}
	}
}

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "roudi.toml")
	load := func(text string) ([]roudi.Segment, error) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return rouditoml.Load(path)
	}
	want := []roudi.Segment{{Writer: "video", Pools: []roudi.Pool{{Size: 8, Count: 2}}}}
	if got, err := load("\ufeff" + head + "writer = 'video'\n" + pool(8, 2)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := load(head + pool(12, 2)); err == nil || !strings.Contains(err.Error(), path+":5: ") || !strings.Contains(err.Error(), "size = 16") {
		t.Errorf("got %v", err)
	}
}

func TestMarshalRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var want []roudi.Segment
		for range rapid.IntRange(1, 3).Draw(t, "segments") {
			segment := roudi.Segment{Reader: rapid.String().Draw(t, "reader"), Writer: rapid.String().Draw(t, "writer")}
			sizes := rapid.SliceOfNDistinct(rapid.Uint32Range(1, 1<<28), 1, 32, rapid.ID).Draw(t, "sizes")
			for _, size := range slices.Sorted(slices.Values(sizes)) {
				segment.Pools = append(segment.Pools, roudi.Pool{Size: 8 * size, Count: rapid.Uint32Min(1).Draw(t, "count")})
			}
			want = append(want, segment)
		}
		comment := rapid.String().Draw(t, "comment") + "\n[[segment]]\rx"
		text := rouditoml.Marshal(want, rouditoml.Comments{Header: comment, Pool: func(_, _ int) string { return comment }})
		if got, findings := rouditoml.Check("f", text); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v with %v from\n%s", got, findings, text)
		}
	})
}

func TestFixKeepsComments(t *testing.T) {
	before := "\ufeff" + head + "\n# images\n" + pool("1001 # rgb", `"2"`) + "\n# poses\n" + pool(128, 3) + "\n# odometry\n" + pool(128, 4)
	want := head + "\n# poses\n" + pool(128, 7) + `
# merged above: # odometry
# merged above: [[segment.mempool]]
# merged above: size = 128
# merged above: count = 4

# images
` + pool("1008 # rgb", 2)
	if got, repairs := rouditoml.Fix([]byte(before)); string(got) != want || len(repairs) != 5 {
		t.Errorf("got %q after\n%s", repairs, got)
	}
}

func TestFixKeepsEveryChunk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var headers, inline []string
		want := map[uint32]uint32{}
		for range rapid.IntRange(1, 8).Draw(t, "pools") {
			size, count := rapid.Uint32Range(1, 40).Draw(t, "size"), rapid.Uint32Range(1, 9).Draw(t, "count")
			want[(size+7)/8*8] += count
			headers, inline = append(headers, pool(size, count)), append(inline, fmt.Sprintf("{count = %d, size = %d}", count, size))
		}
		for _, pools := range []string{strings.TrimSpace(strings.Join(headers, "")), "mempool = [" + strings.Join(inline, ",\n") + "]"} {
			fixed, _ := rouditoml.Fix([]byte(head + pools))
			segments, findings := rouditoml.Check("f", fixed)
			if segments == nil {
				t.Fatalf("%v in\n%s", findings, fixed)
			}
			got := map[uint32]uint32{}
			for _, pool := range segments[0].Pools {
				got[pool.Size] = pool.Count
			}
			if !reflect.DeepEqual(got, want) {
				t.Fatalf("got %v, want %v in\n%s", got, want, fixed)
			}
		}
	})
}

func FuzzCheck(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample.text))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		segments, findings := rouditoml.Check("f", raw)
		if finding.Any(findings, finding.Error) == (segments != nil) {
			t.Fatalf("got %v with %v", segments, findings)
		}
		if fixed, repairs := rouditoml.Fix(raw); segments != nil && (string(fixed) != string(raw) || repairs != nil) {
			t.Fatalf("a good file was changed: %q", repairs)
		}
	})
}
