package main

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/cyclone"
	"github.com/shmctl/shmctl/config/plan"
	"github.com/shmctl/shmctl/config/validate"
	"github.com/shmctl/shmctl/internal/finding"
	"github.com/shmctl/shmctl/internal/terminal"
)

type validationJSON struct {
	Findings []finding.Finding `json:"findings"`
	// ShmEnabled says whether every Cyclone configuration turns shared memory on. It is null with none.
	ShmEnabled *bool             `json:"shm_enabled"`
	Inputs     []verdictJSON     `json:"inputs"`
	Repairs    []validate.Repair `json:"repairs,omitempty"`
}

type verdictJSON struct {
	Name       string                   `json:"name"`
	Kind       validate.Kind            `json:"kind"`
	Accepted   bool                     `json:"accepted"`
	ShmEnabled *bool                    `json:"shm_enabled,omitempty"`
	Settings   []cyclone.Setting        `json:"settings,omitempty"`
	Pools      []verdictPool            `json:"pools,omitempty"`
	ShmBytes   map[config.Daemon]uint64 `json:"shm_bytes,omitempty"`
}

type verdictPool struct {
	Segment int    `json:"segment"`
	Size    uint32 `json:"size"`
	Count   uint32 `json:"count"`
}

func (o *validateOptions) verdict(report validate.Report) verdictJSON {
	verdict := verdictJSON{Name: report.Name, Kind: report.Kind, Accepted: report.Accepted()}
	if report.Kind == validate.Cyclone {
		verdict.ShmEnabled = new(report.Cyclone != nil && report.Cyclone.SharedMemory())
	}
	if report.Cyclone != nil && verdict.Accepted && (o.settings || o.defaults) {
		verdict.Settings = slices.DeleteFunc(report.Cyclone.Settings(), func(s cyclone.Setting) bool { return s.Origin == nil && !o.defaults })
	}
	for i, segment := range report.Segments {
		for _, pool := range segment.Pools {
			verdict.Pools = append(verdict.Pools, verdictPool{i, pool.Size, pool.Count})
		}
	}
	if report.Segments != nil {
		verdict.ShmBytes = map[config.Daemon]uint64{}
		for _, daemon := range []config.Daemon{config.OurDaemon, config.StockDaemon} {
			verdict.ShmBytes[daemon] = plan.Footprint(daemon, report.Segments)
		}
	}
	return verdict
}

func (o *validateOptions) write(w io.Writer, v *validation) error {
	all := validationJSON{Findings: append([]finding.Finding{}, v.findings...), Inputs: []verdictJSON{}, Repairs: v.repairs}
	for _, report := range v.reports {
		verdict := o.verdict(report)
		if all.Inputs = append(all.Inputs, verdict); verdict.ShmEnabled != nil && (all.ShmEnabled == nil || *all.ShmEnabled) {
			all.ShmEnabled = verdict.ShmEnabled
		}
	}
	switch *o.format {
	case "json":
		return writeJSON(w, all)
	case "sarif":
		return finding.WriteSARIF(w, v.findings, nil)
	case "github":
		return finding.WriteGitHub(w, v.findings)
	}
	if err := finding.WriteText(w, v.findings); err != nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, repair := range v.repairs {
		fmt.Fprintln(table, terminal.Text(repair.File+": fixed: "+repair.Message))
	}
	for _, verdict := range all.Inputs {
		fmt.Fprintf(table, "%s: %s\n", terminal.Text(verdict.Name), o.sentence(verdict))
		for _, setting := range verdict.Settings {
			origin := "default"
			if setting.Origin != nil {
				origin = setting.Origin.Location()
			}
			fmt.Fprintf(table, "  %s\t%.100s\t%s\n", setting.Name, terminal.Text(setting.Value), terminal.Text(origin))
		}
		if o.settings || o.defaults {
			for _, pool := range verdict.Pools {
				fmt.Fprintf(table, "  segment %d\t%d chunks\tof %d bytes\n", pool.Segment+1, pool.Count, pool.Size)
			}
		}
	}
	return table.Flush()
}

func (o *validateOptions) sentence(verdict verdictJSON) string {
	program := "RouDi"
	if verdict.Kind == validate.Cyclone {
		program = "Cyclone " + *o.version
	}
	switch {
	case !verdict.Accepted:
		return program + " refuses it"
	case verdict.Kind == validate.RouDi:
		return fmt.Sprintf("RouDi accepts it; it takes %s of /dev/shm, or %s under iox-roudi",
			humanize.IBytes(verdict.ShmBytes[config.OurDaemon]), humanize.IBytes(verdict.ShmBytes[config.StockDaemon]))
	case *verdict.ShmEnabled:
		return program + " accepts it; shared memory is on"
	}
	return program + " accepts it; shared memory is off"
}
