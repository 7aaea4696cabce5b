// Package validate judges any configuration file of Cyclone DDS or RouDi as the real program would.
// No verdict depends on the machine.
package validate

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/config/internal/source"
	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/textfile"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// A Kind says which program reads a configuration.
type Kind string

// The kinds of configuration.
const (
	Cyclone  Kind = "cyclone"
	RouDi    Kind = "roudi"
	Manifest Kind = "manifest"
)

// Options describe the process that reads Cyclone's configuration.
type Options = cyclone.Options

// A Report is the verdict on one file or one value of CYCLONEDDS_URI.
type Report struct {
	Name     string
	Kind     Kind
	Findings []finding.Finding
	// Cyclone is set for that kind.
	Cyclone *cyclone.Config
	// Segments is set for a file that RouDi accepts.
	Segments []roudi.Segment

	// files are the ones that Fix may change.
	files []string
}

// Accepted reports whether the real program takes the configuration.
func (r Report) Accepted() bool { return !finding.Any(r.Findings, finding.Error) }

// Recognise reports whether a file that was met in a source tree configures Cyclone DDS or RouDi,
// given its beginning.
func Recognise(path string, head []byte) bool {
	text, _ := textfile.Decode(head) // a head that is cut short still decodes
	switch strings.ToLower(filepath.Ext(path)) {
	case ".xml":
		return cycloneRoot.Match(text)
	case ".toml":
		return poolKey.Match(text)
	}
	return false
}

var (
	cycloneRoot = regexp.MustCompile(`(?is)^(?:\s|<\?.*?\?>|<!--.*?-->|<![^-][^>]*>)*<CycloneDDS[\s/>]`)
	poolKey     = regexp.MustCompile(`(?m)^\s*(?:\[+\s*segment\s*\.\s*mempool|mempool\s*=\s*\[)`)
	manifestKey = regexp.MustCompile(`(?m)^\s*\[\[\s*(?:topic|process)\s*\]\]`)
)

func kindOf(path string, raw []byte) Kind {
	text, _ := textfile.Decode(raw)
	extension := strings.ToLower(filepath.Ext(path))
	switch {
	case extension == ".xml", extension == uriExtension, extension != ".toml" && (len(raw) == 0 || bytes.HasPrefix(bytes.TrimSpace(text), []byte("<"))):
		return Cyclone
	case !poolKey.Match(text) && (manifestKey.Match(text) || filepath.Base(path) == "shm.toml"):
		return Manifest
	}
	return RouDi
}

// uriExtension marks a file that holds a value of CYCLONEDDS_URI, with names relative to its folder.
const uriExtension = ".uri"

// File judges the file at path, by its extension or else its contents. A manifest is only recognised
// as one. A file that cannot be read has a finding that says so.
func File(path string, options Options) Report {
	raw, err := textfile.ReadRaw(path, source.MaxBytes)
	report := Report{Name: path, Kind: kindOf(path, raw), files: []string{path}}
	switch {
	case report.Kind == Manifest:
	case err != nil:
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		report.Findings = []finding.Finding{{
			Rule: "unreadable", Severity: finding.Error, Position: finding.Position{File: path},
			Message: "cannot read the file: " + err.Error(), Fix: "name a cyclonedds.xml or a roudi.toml",
		}}
	case report.Kind == RouDi:
		report.Segments, report.Findings = rouditoml.Check(path, raw)
	case strings.EqualFold(filepath.Ext(path), uriExtension):
		options.Dir = filepath.Dir(path)
		report = URI(strings.TrimRight(string(raw), "\r\n"), options)
		report.Name = path
	default:
		report.Cyclone = cyclone.CheckText(path, raw, options)
		report.Findings = report.Cyclone.Findings
	}
	return report
}

// URI judges a value of CYCLONEDDS_URI and the files that it names.
func URI(value string, options Options) Report {
	config := cyclone.CheckURI(value, options)
	return Report{Name: "CYCLONEDDS_URI", Kind: Cyclone, Findings: config.Findings, Cyclone: config, files: config.Files}
}

// A Repair is one change that Fix made.
type Repair struct {
	File    string `json:"file"`
	Message string `json:"message"`
}

// Fix makes the safe repairs in the files that a report is about. Each file is replaced in one step.
func Fix(report Report, options Options) ([]Repair, error) {
	var repairs []Repair
	for _, path := range report.files {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > source.MaxBytes {
			continue // the findings say so
		}
		raw, err := textfile.ReadRaw(path, source.MaxBytes)
		if err != nil {
			return repairs, err
		}
		var fixed []byte
		var done []string
		switch report.Kind {
		case Cyclone:
			fixed, done = cyclone.Fix(raw, options)
		case RouDi:
			fixed, done = rouditoml.Fix(raw)
		}
		if done != nil {
			if err := textfile.Write(path, fixed); err != nil {
				return repairs, err
			}
		}
		for _, message := range done {
			repairs = append(repairs, Repair{path, message})
		}
	}
	return repairs, nil
}
