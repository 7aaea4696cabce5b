package top

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A pane is a table on the screen, with a cursor that stays on its row while the rows move.
type pane struct {
	*table
	// name says what the rows are.
	name     string
	sortKeys []string
	order    Order
	// keys identify the rows. chosen is the cursor's key, and empty until the user moves it.
	keys           []string
	chosen         string
	cursor, scroll int
	// height is the lines that it last had, its header included.
	height int
}

// show replaces the rows of a pane.
func show[T any](p *pane, items []T, columns []column[T], key func(T) string) {
	items = sortBy(items, columns, p.order)
	p.table, p.sortKeys, p.keys = newTable(items, columns, p.order), sortKeys(columns), make([]string, len(items))
	seen := map[string]int{}
	for i, item := range items {
		p.keys[i] = key(item)
		if repeats := seen[p.keys[i]]; repeats > 0 {
			seen[p.keys[i]]++
			p.keys[i] += fmt.Sprint("\x00", repeats)
		} else {
			seen[p.keys[i]] = 1
		}
	}
	if at := slices.Index(p.keys, p.chosen); at >= 0 {
		p.cursor = at
	}
	p.cursor = max(min(p.cursor, len(items)-1), 0)
}

func (p *pane) moveTo(row int) {
	if len(p.keys) > 0 {
		p.cursor = max(min(row, len(p.keys)-1), 0)
		p.chosen = p.keys[p.cursor]
	}
}

// nextSort steps through the columns, and through the usual order after the last.
func (p *pane) nextSort(step int) {
	keys := append([]string{""}, p.sortKeys...)
	at := max(slices.Index(keys, p.order.Key), 0)
	p.order, p.chosen, p.cursor = Order{Key: keys[(at+step+len(keys))%len(keys)]}, "", 0
}

// wanted is the lines that would show all of the pane.
func (p *pane) wanted() int { return 1 + max(len(p.keys), 1) }

// place gives the pane its lines, and scrolls to keep the cursor in them.
func (p *pane) place(height int) {
	p.height = height
	rows := max(height-1, 1)
	p.scroll = max(min(p.scroll, p.cursor, len(p.keys)-rows), p.cursor-rows+1, 0)
}

// draw returns p.height lines. The first column marks the cursor and where there are more rows.
func (p *pane) draw(width int, hasFocus bool) []string {
	widths := p.fit(width - 2)
	fill := func(line string) string { return line + strings.Repeat(" ", max(width-ansi.StringWidth(line), 0)) }
	header := screen.paint(strong, " "+p.header(widths))
	if hasFocus {
		header = screen.paint(focused, fill(" "+p.header(widths)))
	}
	lines := []string{header}
	if len(p.keys) == 0 {
		lines = append(lines, screen.paint(quiet, " no "+p.name))
	}
	last := min(p.scroll+p.height-1, len(p.keys)) - 1
	for row := p.scroll; row <= last; row++ {
		margin := " "
		if row == last && last < len(p.keys)-1 {
			margin = "↓"
		} else if row == p.scroll && row > 0 {
			margin = "↑"
		}
		if hasFocus && row == p.cursor {
			lines = append(lines, screen.paint(accent, "▸")+p.highlighted(row, widths))
		} else {
			lines = append(lines, screen.paint(quiet, margin)+p.line(p.rows[row], widths, screen))
		}
	}
	return append(lines, make([]string, max(p.height-len(lines), 0))...)[:p.height]
}

// highlighted marks only the first cell, so that the row keeps its colours.
func (p *pane) highlighted(row int, widths []int) string {
	cells := slices.Clone(p.rows[row])
	cells[0].tone = selected
	return p.line(cells, widths, screen)
}

// share gives each pane the lines that it wants, and splits those that are too few evenly, with a
// double share for the pane in focus.
func share(lines int, panes []*pane, focus *pane) []int {
	heights := make([]int, len(panes))
	for grew := true; grew; {
		grew = false
		for i, p := range panes {
			step := 1
			if p == focus && heights[i] >= 2 {
				step = 2
			}
			step = min(step, lines, p.wanted()-heights[i])
			heights[i], lines, grew = heights[i]+step, lines-step, grew || step > 0
		}
	}
	return heights
}
