// Package doctor looks at this machine and this shell for what keeps shared memory from working.
package doctor

import (
	"context"
	"fmt"
	"os"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/environ"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/rmwshm/host"
)

// Options say how far an examination goes.
type Options struct {
	// System, if set, is a manifest whose plan must fit /dev/shm.
	System *config.System
	// Fix removes the files of processes that have died.
	Fix bool
}

// A Report is the outcome of an examination.
type Report struct {
	// Facts describe the machine, in good health or bad.
	Facts    []Fact            `json:"facts"`
	Findings []finding.Finding `json:"findings"`
}

// A Fact is one line about one thing.
type Fact struct {
	Subject string `json:"subject"`
	State   string `json:"state"`
}

type exam struct {
	Options
	Report
	machine host.Host
	env     environ.List
	// served is set when a daemon holds the socket, whether or not we may use it.
	served bool
}

// Examine changes nothing unless options.Fix is set. It registers with a running daemon for a moment.
func Examine(ctx context.Context, options Options) (Report, error) {
	machine, err := host.Open("")
	if err != nil {
		return Report{}, err
	}
	e := &exam{Options: options, Report: Report{Findings: []finding.Finding{}}, machine: machine, env: os.Environ()}
	e.checkLeftovers()
	e.checkDaemon(ctx, e.checkInstallation())
	e.checkMemory()
	e.checkUser()
	e.checkRMW()
	e.checkCyclone()
	return e.Report, nil
}

func (e *exam) note(subject, format string, args ...any) {
	e.Facts = append(e.Facts, Fact{subject, fmt.Sprintf(format, args...)})
}

func (e *exam) report(severity finding.Severity, rule, message, fix string) {
	e.Findings = append(e.Findings, finding.Finding{Rule: rule, Severity: severity, Message: message, Fix: fix})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
