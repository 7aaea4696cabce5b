package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/shmctl/shmctl/internal/ament"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm/limits"
)

// An installation is the iceoryx that programs started from this shell use.
type installation struct {
	prefix, version string
}

// checkInstallation reads the headers, which ROS 2's packages always install. Without them the
// version is unknown.
func (e *exam) checkInstallation() installation {
	for _, prefix := range append(ament.From(e.env), "/usr/local", "/usr") {
		folder := filepath.Join(prefix, "include", "iceoryx")
		versions, _ := os.ReadDir(folder)
		if len(versions) == 0 {
			continue
		}
		name := versions[len(versions)-1].Name()
		found := installation{prefix, strings.TrimPrefix(name, "v")}
		e.note("iceoryx", "%s in %s", found.version, prefix)
		if !strings.HasPrefix(found.version, "2.0.") {
			e.report(finding.Error, "iceoryx-version", fmt.Sprintf("iceoryx %s in %s cannot share memory with 2.0", found.version, prefix),
				"use ROS 2's own iceoryx packages, Humble or later")
		}
		e.checkLimits(filepath.Join(folder, name, "iceoryx_posh", "iceoryx_posh_deployment.hpp"))
		return found
	}
	e.note("iceoryx", "no headers found; Go programs need none")
	return installation{}
}

var buildOption = regexp.MustCompile(`(IOX_MAX_\w+)\s*=\s*static_cast<\w+>\((\d+)\)`)

// checkLimits finds what no daemon can: that its clients lay ports out differently.
func (e *exam) checkLimits(header string) {
	expected, err := limits.FromEnvironment()
	if err != nil {
		e.report(finding.Error, "iceoryx-build", err.Error(), "unset it")
		return
	}
	text, _ := os.ReadFile(header) // without it the limits are unknown
	built := map[string]string{}
	for _, match := range buildOption.FindAllStringSubmatch(string(text), -1) {
		built[match[1]] = match[2]
	}
	var settings []string
	for _, option := range expected.Options() {
		if value, ok := built[option.Name]; ok && value != strconv.Itoa(*option.Value) {
			settings = append(settings, option.Name+"="+value)
		}
	}
	if len(settings) > 0 {
		e.Findings = append(e.Findings, finding.Finding{
			Rule: "iceoryx-build", Severity: finding.Error, Position: finding.Position{File: header},
			Message: "this iceoryx was built with other limits than shmctl assumes, so its programs would misread shared memory",
			Fix:     "export " + strings.Join(settings, " "),
		})
	}
}
