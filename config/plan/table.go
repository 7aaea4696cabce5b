package plan

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/shmctl/shmctl/internal/terminal"
)

// A table has numbers in all columns but those that a left set names. text/tabwriter cannot mix the
// two alignments.
type table struct {
	rows [][]string
	left map[int]bool
}

func (t *table) add(cells ...any) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = terminal.Text(fmt.Sprint(cell))
	}
	t.rows = append(t.rows, row)
}

func (t *table) write(w io.Writer, colour terminal.Colour) {
	widths := make([]int, len(t.rows[0]))
	for _, row := range t.rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for number, row := range t.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if t.left[i] {
				cells[i] = fmt.Sprintf("%-*s", widths[i], cell)
			} else {
				cells[i] = fmt.Sprintf("%*s", widths[i], cell)
			}
			if strings.ContainsAny(cell, eighths) {
				cells[i] = colour.Paint(terminal.Cyan, cells[i])
			}
		}
		line := strings.TrimRight(strings.Join(cells, "  "), " ")
		if number == 0 {
			line = colour.Paint(terminal.Bold, line)
		}
		fmt.Fprintln(w, line)
	}
}

const eighths = "▏▎▍▌▋▊▉█"

// bar draws part as a share of whole, with the percentage.
func bar(part, whole uint64) string {
	const width = 10
	share := float64(part) / float64(max(whole, 1))
	steps, blocks := int(share*width*8+0.5), []rune(eighths)
	drawn := strings.Repeat(string(blocks[7]), steps/8)
	if steps%8 > 0 {
		drawn += string(blocks[steps%8-1])
	}
	return fmt.Sprintf("%3.0f%% %s", share*100, drawn)
}
