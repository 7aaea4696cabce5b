// Package workspace checks the manifests, source trees and configuration files below some paths, and
// writes the outcome for people and for programs.
package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/validate"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/qoscheck"
	"github.com/shmctl/shmctl/qoscheck/scan"
)

// Options are what the files themselves may not say.
type Options struct {
	// Setup adds to what the manifests and the configuration files tell.
	Setup qoscheck.Setup
	// Rules overrides the severities of rules.
	Rules config.Rules
	// Interfaces are more folders of message definitions.
	Interfaces []string
}

// A Result is the outcome of a check.
type Result struct {
	qoscheck.Report
	Source qoscheck.Source
	// Files counts the manifests, the files of code and the configuration files.
	Files int
	// Baselined counts the findings that a baseline hides, and Mended those of it that are gone.
	Baselined, Mended int
}

// A group is a manifest and the code that belongs to it, or the code that belongs to none.
type group struct {
	system *config.System
	source qoscheck.Source
	// folders are where the manifest's code is, as real paths.
	folders []string
}

// Check checks each path: a manifest, a file of code or of configuration, or a folder of any of them.
// What cannot be read becomes a finding.
func Check(ctx context.Context, paths []string, options Options) (*Result, error) {
	w := newWalker()
	empty := w.roots(paths)
	var groups []*group
	// The sources of one manifest can hold another.
	for loaded := 0; loaded != len(w.manifests); loaded++ {
		if g := load(w, w.manifests[loaded]); g != nil {
			groups, empty = append(groups, g), append(empty, w.roots(g.system.Check.Sources)...)
		}
	}
	scanned, err := scan.Files(ctx, w.code)
	if err != nil {
		return nil, err
	}
	result := &Result{Files: len(w.manifests) + len(w.configs)}
	loose := &group{}
	for i, file := range scanned {
		w.findings = append(w.findings, file.Findings...)
		if !scan.IsParameters(w.code[i].Path) || len(file.Overrides) > 0 {
			result.Files++
		}
		if len(file.Sites)+len(file.Services)+len(file.Overrides) > 0 {
			merge(&owner(w.code[i].Path, groups, loose).source, file.Source)
			merge(&result.Source, file.Source)
		}
	}
	if len(result.Source.Overrides) > 0 {
		// A folder of parameter files alone was worth checking after all.
		empty = slices.DeleteFunc(empty, func(f finding.Finding) bool {
			return slices.ContainsFunc(result.Source.Overrides, func(o *qoscheck.Override) bool { return contains(realPath(f.File), realPath(o.File)) })
		})
	}
	for _, g := range append(groups, loose) {
		if err := result.check(g, w, options); err != nil {
			return nil, err
		}
	}
	settings := []config.Rules{options.Rules}
	if len(groups) == 1 {
		settings = append(settings, groups[0].system.Check.Rules)
	}
	result.addFileFindings(w, settings)
	result.Findings = append(result.Findings, empty...)
	finding.Sort(result.Findings)
	return result, nil
}

// load reads a manifest and the configuration files that it names. It returns nil for a broken one.
func load(w *walker, path string) *group {
	system, err := config.Load(path)
	if broken, ok := errors.AsType[*config.Error](err); ok {
		w.findings = append(w.findings, broken.Findings...)
		return nil
	} else if err != nil {
		f := scan.Unreadable(path, err)
		f.Severity = finding.Error
		w.findings = append(w.findings, f)
		return nil
	}
	g := &group{system: system}
	for _, folder := range append([]string{system.Dir}, system.Check.Sources...) {
		g.folders = append(g.folders, realPath(folder))
	}
	for _, own := range []string{system.RouDiConfig, system.Cyclone.Config, system.Cyclone.Base} {
		// The check of the manifest itself reports pools that it cannot open.
		if _, err := os.Stat(own); own != "" && (err == nil || own != system.RouDiConfig) {
			w.config(own, false, false)
		}
	}
	return g
}

// owner returns the group of a file: that of the only manifest, or else of the nearest one around it.
func owner(path string, groups []*group, loose *group) *group {
	if len(groups) == 1 {
		return groups[0]
	}
	best, longest := loose, 0
	for _, g := range groups {
		for _, folder := range g.folders {
			if len(folder) > longest && contains(folder, realPath(path)) {
				best, longest = g, len(folder)
			}
		}
	}
	return best
}

func merge(all *qoscheck.Source, more qoscheck.Source) {
	all.Sites = append(all.Sites, more.Sites...)
	all.Services = append(all.Services, more.Services...)
	all.Overrides = append(all.Overrides, more.Overrides...)
}

// uses reports whether a group runs with a configuration file. A manifest's are those that it or the
// command line names, and those beside it.
func (g *group) uses(file *configFile) bool {
	if g.system == nil {
		return file.named || !file.test
	}
	if own := g.system.Cyclone.Config; own != "" && file.Kind == validate.Cyclone {
		return realPath(own) == realPath(file.path)
	}
	isBase := g.system.Cyclone.Base != "" && realPath(g.system.Cyclone.Base) == realPath(file.path)
	return !isBase && (file.named || realPath(filepath.Dir(file.path)) == g.folders[0])
}

func (r *Result) check(g *group, w *walker, options Options) error {
	if g.system == nil && len(g.source.Sites)+len(g.source.Services)+len(g.source.Overrides) == 0 {
		return nil
	}
	in := qoscheck.Input{System: g.system, Source: g.source, Setup: options.Setup, Rules: options.Rules}
	for _, file := range w.configs {
		switch {
		case !g.uses(file):
		case file.Cyclone != nil:
			in.Setup.Uncured = in.Setup.Uncured || file.Cyclone.SharedMemory() && !file.Cyclone.Cured()
		case g.system != nil && g.system.RouDiConfig == "" && file.Segments != nil:
			g.system.RouDiConfig = file.path
		}
	}
	folders := options.Interfaces
	if g.system != nil {
		g.system.Interfaces = slices.Concat(folders, g.system.Interfaces)
		folders = g.system.Interfaces
	}
	if len(g.source.Sites) > 0 {
		var err error
		if in.Types, err = rosidl.Open(slices.Concat(folders, w.interfaces)...); err != nil && g.system == nil {
			return err
		}
	}
	report := qoscheck.Check(in)
	r.Findings = append(r.Findings, report.Findings...)
	r.Endpoints = append(r.Endpoints, report.Endpoints...)
	r.Topics = append(r.Topics, report.Topics...)
	return nil
}

// addFileFindings adds what was found while files were read, under the same settings as the rest.
func (r *Result) addFileFindings(w *walker, settings []config.Rules) {
	for _, file := range w.configs {
		w.findings = append(w.findings, file.Findings...)
	}
	var kept []finding.Finding
	for _, f := range w.findings {
		if f.Severity = qoscheck.SeverityOf(f, settings...); f.Severity != "" {
			kept = append(kept, f)
		}
	}
	r.Findings = append(r.Findings, qoscheck.Annotate(kept, nil)...)
	finding.Sort(r.Findings)
	r.Findings = slices.CompactFunc(r.Findings, func(a, b finding.Finding) bool {
		return a.Position == b.Position && a.Rule == b.Rule && a.Message == b.Message
	})
}

// Fails reports whether a finding is as bad as threshold. With an empty threshold, only a path with
// nothing to check fails.
func (r *Result) Fails(threshold finding.Severity) bool {
	return threshold != "" && finding.Any(r.Findings, threshold) ||
		slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Rule == qoscheck.RuleNothingToCheck })
}
