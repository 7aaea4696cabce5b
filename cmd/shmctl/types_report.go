package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/shmctl/shmctl/ddsbridge/rosidl"
)

// typeReport is one type in the output of "shmctl types". A size that does not exist is null.
type typeReport struct {
	Type string  `json:"type"`
	POD  bool    `json:"pod"`
	Size *uint64 `json:"size"`
	// Field and FieldType identify what keeps the type from being POD.
	Field     string         `json:"field,omitempty"`
	FieldType string         `json:"field_type,omitempty"`
	MinSize   uint64         `json:"min_size"`
	MaxSize   *uint64        `json:"max_size"`
	Unbounded []string       `json:"unbounded,omitempty"`
	Assumed   []rosidl.Bound `json:"assumed,omitempty"`
	File      string         `json:"file,omitempty"`
}

func reportType(m *rosidl.Message, bounds rosidl.Bounds) (typeReport, error) {
	size, err := m.Size(bounds)
	report := typeReport{Type: m.Name, POD: m.POD(), MinSize: size.Min, Assumed: size.Assumed, File: m.Position.File}
	if path, field := m.WhyNotPOD(); field != nil {
		report.Field, report.FieldType = path, field.Type.String()
	} else {
		report.Size = new(m.CSize())
	}
	if err == nil {
		report.MaxSize = &size.Max
	} else if unbounded, ok := errors.AsType[*rosidl.UnboundedError](err); ok {
		report.Unbounded, err = unbounded.Paths, nil
	}
	return report, err
}

func writeTypeTable(w io.Writer, reports []typeReport) error {
	number := func(n *uint64, otherwise string) string {
		if n == nil {
			return otherwise
		}
		return strconv.FormatUint(*n, 10)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TYPE\tC SIZE\tCDR MIN\tCDR MAX\tPOD")
	for _, r := range reports {
		greatest, pod := number(r.MaxSize, "unbounded"), "yes"
		if r.MaxSize != nil && len(r.Assumed) > 0 {
			greatest += "*"
		}
		if !r.POD {
			pod = fmt.Sprintf("no: %s is %s", r.Field, r.FieldType)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", r.Type, number(r.Size, "-"), r.MinSize, greatest, pod)
	}
	if note := typeNote(reports); note != "" {
		fmt.Fprintf(table, "\n%s\n", note)
	}
	return table.Flush()
}

// typeNote explains the greatest sizes: field by field for one type, and in general for several.
func typeNote(reports []typeReport) string {
	first := reports[0]
	switch {
	case len(reports) == 1 && len(first.Unbounded) > 0:
		return "For a greatest size, add " + (&rosidl.UnboundedError{Paths: first.Unbounded}).Flags()
	case len(reports) == 1 && len(first.Assumed) > 0:
		var assumed []string
		for _, bound := range first.Assumed {
			assumed = append(assumed, fmt.Sprintf("%s=%d", bound.Path, bound.Elements))
		}
		return "* Assumes " + strings.Join(assumed, ", ") + ". Change that with --bound."
	case slices.ContainsFunc(reports, func(r typeReport) bool { return r.MaxSize != nil && len(r.Assumed) > 0 }):
		return fmt.Sprintf("* Assumes default bounds, such as %d bytes for a string. Name one type to see them.", rosidl.DefaultStringBound)
	}
	return ""
}
