package learn

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/terminal"
)

// Options say how a manifest is made.
type Options struct {
	// Path is where it will be kept.
	Path string
	// Existing is the manifest that is there already, or nil.
	Existing *config.System
	// Headroom is the percentage by which messages may differ from those seen.
	Headroom uint64
}

// A Result is a manifest and an account of it. The account is safe to print.
type Result struct {
	Text   []byte         `json:"-"`
	System *config.System `json:"-"`
	// Changed is false if Text is the existing manifest.
	Changed bool `json:"changed"`
	// Changes say what is new in an existing manifest.
	Changes []string `json:"changes"`
	// Gaps are what could not be observed. Each is marked in the entry that it concerns.
	Gaps     []Gap    `json:"not_observed"`
	Warnings []string `json:"warnings"`
	// Findings are the errors for which up will refuse the manifest.
	Findings []finding.Finding `json:"findings"`
}

// A Gap is something about a topic or process that could not be observed.
type Gap struct {
	Subject string `json:"subject"`
	What    string `json:"what"`
}

const header = `Written by shmctl learn from a running system. Edit it freely: another run keeps your changes,
adds what is new, and raises only what the system has outgrown.`

// Manifest returns a manifest that describes what was observed.
func (o *Observation) Manifest(options Options) (*Result, error) {
	dir, err := filepath.Abs(filepath.Dir(options.Path))
	if err != nil {
		return nil, err
	}
	var interfaces []string
	if options.Existing != nil {
		interfaces = options.Existing.Interfaces
	}
	m, err := o.model(options, dir, interfaces)
	if err != nil {
		return nil, err
	}
	r := &Result{Changed: true, Changes: []string{}, Gaps: []Gap{}, Warnings: o.warnings(), Findings: []finding.Finding{}}
	if options.Existing == nil {
		r.Text, r.Gaps = config.Marshal(header, m.System), append(r.Gaps, m.gaps...)
		r.System, err = config.Parse(options.Path, r.Text)
	} else {
		err = m.update(r)
	}
	if err == nil {
		err = r.tolerate(options.Existing)
	}
	if err != nil {
		return nil, fmt.Errorf("what was learnt does not make a valid manifest, so nothing is written: %w", err)
	}
	for _, texts := range [][]string{r.Changes, r.Warnings} {
		for i, text := range texts {
			texts[i] = terminal.Text(text)
		}
	}
	return r, nil
}

func (o *Observation) warnings() []string {
	warnings := []string{}
	for _, size := range o.dry {
		warnings = append(warnings, fmt.Sprintf("the pool of %s ran out of chunks, so the system may not have done all it does; learn again with this manifest", config.FormatSize(uint64(size))))
	}
	var guests []string
	for _, p := range o.processes {
		if p.guest && p.program != nil && !p.program.isTool() && len(p.ends) > 0 {
			guests = append(guests, p.String())
		}
	}
	if len(guests) > 0 {
		warnings = append(warnings, "left out, as the command did not start them: "+strings.Join(guests, ", "))
	}
	if o.discovery.Problem != "" {
		warnings = append(warnings, "endpoints on the network are left out: "+o.discovery.Problem)
	}
	return warnings
}
