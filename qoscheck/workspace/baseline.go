package workspace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/textfile"
	"github.com/shmctl/shmctl/qoscheck"
)

const (
	baselineVersion = 1
	largestBaseline = 256 << 20
)

type baselineFile struct {
	Version  int             `json:"version"`
	Findings []baselineEntry `json:"findings"`
}

// A fingerprint identifies a finding without its line, so that it survives edits above it.
type fingerprint struct {
	// File starts from the baseline's folder.
	File     string           `json:"file"`
	Rule     string           `json:"rule"`
	Severity finding.Severity `json:"severity"`
	Message  string           `json:"message"`
}

type baselineEntry struct {
	fingerprint
	Count int `json:"count"`
}

// fingerprints returns that of each finding, for a baseline at path.
func fingerprints(findings []finding.Finding, path string) []fingerprint {
	folder := realPath(filepath.Dir(path))
	relative := map[string]string{"": ""}
	prints := make([]fingerprint, len(findings))
	for i, f := range findings {
		if _, known := relative[f.File]; !known {
			relative[f.File], _ = filepath.Rel(folder, filepath.Join(realPath(filepath.Dir(f.File)), filepath.Base(f.File)))
		}
		// JSON cannot hold invalid UTF-8, so the fingerprint must not either.
		prints[i] = fingerprint{string([]rune(relative[f.File])), f.Rule, f.Severity, string([]rune(f.Message))}
	}
	return prints
}

// WriteBaseline records the findings in a file, and then hides them. It replaces only a baseline.
func (r *Result) WriteBaseline(path string) error {
	if old, err := textfile.Read(path, largestBaseline); err == nil && len(bytes.TrimSpace(old)) > 0 {
		if _, err := parseBaseline(path, old); err != nil {
			return fmt.Errorf("%w; remove the file to replace it", err)
		}
	}
	counts := map[fingerprint]int{}
	for _, id := range fingerprints(r.Findings, path) {
		if id.Rule != qoscheck.RuleNothingToCheck {
			counts[id]++
		}
	}
	baseline := baselineFile{Version: baselineVersion, Findings: []baselineEntry{}}
	for id, count := range counts {
		baseline.Findings = append(baseline.Findings, baselineEntry{id, count})
	}
	slices.SortFunc(baseline.Findings, func(a, b baselineEntry) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Severity, b.Severity))
	})
	var text bytes.Buffer
	if err := writeJSON(&text, baseline); err != nil {
		return err
	}
	if err := textfile.Write(path, text.Bytes()); err != nil {
		return err
	}
	r.hide(baseline, path)
	return nil
}

// ApplyBaseline hides the findings that a file records. One that has become more severe is new.
func (r *Result) ApplyBaseline(path string) error {
	text, err := textfile.Read(path, largestBaseline)
	if err != nil {
		return fmt.Errorf("cannot read the baseline, which --write-baseline makes: %w", err)
	}
	baseline, err := parseBaseline(path, text)
	if err != nil {
		return err
	}
	r.hide(baseline, path)
	return nil
}

func parseBaseline(path string, text []byte) (baselineFile, error) {
	var versioned struct{ Version int }
	if err := json.Unmarshal(text, &versioned); err != nil {
		return baselineFile{}, fmt.Errorf("%s is not a baseline: %w", path, err)
	}
	if versioned.Version > baselineVersion {
		return baselineFile{}, fmt.Errorf("%s is a baseline of version %d, and this shmctl reads version %d", path, versioned.Version, baselineVersion)
	}
	var baseline baselineFile
	if err := json.Unmarshal(text, &baseline); err != nil || baseline.Version != baselineVersion || baseline.Findings == nil {
		return baselineFile{}, fmt.Errorf("%s is not a baseline: it needs a version and a list of findings", path)
	}
	return baseline, nil
}

func (r *Result) hide(baseline baselineFile, path string) {
	left := map[fingerprint]int{}
	for _, entry := range baseline.Findings {
		left[entry.fingerprint] += max(entry.Count, 0)
	}
	kept := []finding.Finding{}
	for i, id := range fingerprints(r.Findings, path) {
		if left[id] > 0 && id.Rule != qoscheck.RuleNothingToCheck {
			left[id]--
			r.Baselined++
		} else {
			kept = append(kept, r.Findings[i])
		}
	}
	for _, count := range left {
		r.Mended += count
	}
	r.Findings = kept
}
