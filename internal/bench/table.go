package bench

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// A Table prints rows as they come. Its ratio is the second column over the first.
type Table struct {
	Out     io.Writer
	Columns []string
	started bool
}

const nameWidth, cellWidth = 28, 19

// Add prints a row, and the heading before the first.
func (t *Table) Add(row Row) {
	if !t.started {
		t.started = true
		t.print("one way: median / p99", "ratio", t.Columns)
	}
	cells, ratio := make([]string, len(t.Columns)), ""
	for i, column := range t.Columns {
		if figure, ok := row.Figures[column]; ok {
			if cells[i] = short(figure.Median); figure.P99 > 0 {
				cells[i] += " / " + short(figure.P99)
			}
		}
	}
	if first, second := row.Figures[t.Columns[0]].Median, row.Figures[t.Columns[1]].Median; first > 0 && second > 0 {
		ratio = fmt.Sprintf("%.2fx", float64(second)/float64(first))
	}
	t.print(row.Name, ratio, cells)
}

func (t *Table) print(name, ratio string, cells []string) {
	var line strings.Builder
	fmt.Fprintf(&line, "%-*s %7s", nameWidth, name, ratio)
	for _, cell := range cells {
		fmt.Fprintf(&line, " %*s", cellWidth, cell)
	}
	fmt.Fprintln(t.Out, strings.TrimRight(line.String(), " "))
}

// short keeps three digits.
func short(d time.Duration) string {
	unit := time.Duration(1)
	for d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit).String()
}
