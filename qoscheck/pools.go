package qoscheck

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/textfile"
)

// pools is how the manifest's topics fit their memory.
type pools struct {
	sizes plan.Sizes
	// file is the project's own pool configuration, and fitting how the topics fit it. With planned
	// pools both are empty.
	file string
	plan.Fitting
}

// where returns the line that gives a pool its size, or just the file if it is not written plainly.
func (p pools) where(size uint32) finding.Position {
	at := finding.Position{File: p.file}
	text, _ := textfile.Read(p.file, MaxFileSize)
	if match := regexp.MustCompile(fmt.Sprintf(`(?m)^[^#\n]*\bsize\s*=\s*%d\b`, size)).FindIndex(text); match != nil {
		at.Line = bytes.Count(text[:match[0]], []byte("\n")) + 1
	}
	return at
}

// fitPools measures the manifest's topics, and reports what the planner finds.
func (c *checker) fitPools() {
	if len(c.System.Topics) == 0 && c.System.RouDiConfig == "" {
		return
	}
	var faults []finding.Finding
	c.pools.sizes, faults = plan.Measure(c.System)
	if c.pools.file = c.System.RouDiConfig; c.pools.file != "" {
		segments, err := rouditoml.Load(c.pools.file)
		if err != nil {
			faults = append(faults, finding.Finding{Rule: RuleUnreadable, Severity: finding.Error, Position: c.System.At("roudi", "config"), Message: err.Error()})
		} else {
			c.pools.Fitting = plan.Fit(c.System, c.pools.sizes, segments)
		}
	} else if len(faults) == 0 {
		faults = planningFaults(c.System)
	}
	byLine := map[int]*config.Topic{}
	for _, topic := range c.System.Topics {
		for _, key := range []string{"", "type", "bounds", "min_size"} {
			byLine[topic.At(key).Line] = topic
		}
	}
	for _, fault := range faults {
		c.report(scope{topic: byLine[fault.Line]}, fault)
	}
}

func planningFaults(system *config.System) []finding.Finding {
	planned, err := plan.New(system)
	if err == nil {
		err = planned.CheckBudget()
	}
	if refusal, ok := errors.AsType[*config.Error](err); ok {
		return refusal.Findings
	}
	if err != nil {
		return []finding.Finding{{Rule: plan.RuleTooLarge, Severity: finding.Error, Position: system.At("plan", "budget"), Message: err.Error()}}
	}
	return nil
}
