package top

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// A cell is one value in a table.
type cell struct {
	text string
	// order sorts a column of numbers.
	order float64
	tone  tone
	// gauge, if set, is drawn in place of the text.
	gauge *gauge
}

// A heading says how a column is laid out.
type heading struct {
	title string
	// sortKey is empty for a column that cannot be sorted by.
	sortKey string
	// numeric columns are aligned to the right, and sort the largest first.
	numeric bool
	// width keeps a column of changing numbers from jumping. It grows if it must.
	width int
	// shortest, if set, is the width down to which the column may be cut.
	shortest int
	// spare is how soon the column is dropped from a narrow terminal; 0 is never.
	spare int
	// keepsEnd cuts text at its start, since the end of a ROS name says the most.
	keepsEnd bool
}

// A column shows one thing about a T.
type column[T any] struct {
	heading
	cell func(T) cell
}

// An Order says how rows are sorted. Tables without such a column keep their usual order.
type Order struct {
	Key      string
	Reversed bool
}

func sortBy[T any](items []T, columns []column[T], order Order) []T {
	at := slices.IndexFunc(columns, func(c column[T]) bool { return c.sortKey == order.Key && order.Key != "" })
	if at < 0 {
		return items
	}
	type keyed struct {
		cell
		item T
	}
	rows := make([]keyed, len(items))
	for i, item := range items {
		rows[i] = keyed{columns[at].cell(item), item}
	}
	slices.SortStableFunc(rows, func(a, b keyed) int {
		if order.Reversed {
			a, b = b, a
		}
		if columns[at].numeric || a.gauge != nil {
			return cmp.Compare(b.order, a.order)
		}
		return cmp.Compare(a.text, b.text)
	})
	sorted := make([]T, len(items))
	for i, row := range rows {
		sorted[i] = row.item
	}
	return sorted
}

// A table is cells that are ready to be drawn at any width.
type table struct {
	headings []heading
	rows     [][]cell
	order    Order
	// natural is the width of each column's widest cell, and 0 for a column with nothing to show.
	natural []int
}

func newTable[T any](items []T, columns []column[T], order Order) *table {
	t := &table{order: order, rows: make([][]cell, len(items)), natural: make([]int, len(columns))}
	for i, item := range items {
		t.rows[i] = make([]cell, len(columns))
		for j, c := range columns {
			t.rows[i][j] = c.cell(item)
			t.natural[j] = max(t.natural[j], cellWidth(t.rows[i][j].text))
		}
	}
	for j, c := range columns {
		t.headings = append(t.headings, c.heading)
		if t.natural[j] > 0 || c.spare == 0 {
			t.natural[j] = max(t.natural[j], c.width, cellWidth(t.title(j)))
		}
	}
	return t
}

func (t *table) title(column int) string {
	h := t.headings[column]
	switch {
	case h.sortKey == "" || h.sortKey != t.order.Key:
		return h.title
	case t.order.Reversed:
		return h.title + "▴"
	}
	return h.title + "▾"
}

const (
	gap = "  "
	// unlimited is the width of a file or pipe.
	unlimited = math.MaxInt32
)

// fit returns the columns' widths for a line of at most total cells. A dropped column has width 0.
func (t *table) fit(total int) []int {
	widths := make([]int, len(t.headings))
	for i, h := range t.headings {
		widths[i] = min(t.natural[i], cmp.Or(h.shortest, unlimited))
	}
	for lineWidth(widths) > total {
		drop, soonest := -1, 0
		for i, h := range t.headings {
			if widths[i] > 0 && h.spare > soonest && (h.sortKey == "" || h.sortKey != t.order.Key) {
				drop, soonest = i, h.spare
			}
		}
		if drop < 0 {
			return widths
		}
		widths[drop] = 0
	}
	t.widen(widths, total, false)
	t.widen(widths, total, true)
	return widths
}

// widen shares the room that is left among the columns of text, or among the gauges.
func (t *table) widen(widths []int, total int, gauges bool) {
	for room, grew := total-lineWidth(widths), true; room > 0 && grew; {
		grew = false
		for i := range widths {
			isGauge := len(t.rows) > 0 && t.rows[0][i].gauge != nil
			if room > 0 && isGauge == gauges && widths[i] > 0 && widths[i] < t.natural[i] {
				widths[i], room, grew = widths[i]+1, room-1, true
			}
		}
	}
}

func lineWidth(widths []int) int {
	total := -len(gap)
	for _, width := range widths {
		if width > 0 {
			total += width + len(gap)
		}
	}
	return total
}

func (t *table) header(widths []int) string {
	titles := make([]cell, len(t.headings))
	for i := range titles {
		titles[i].text = t.title(i)
	}
	return t.line(titles, widths, false)
}

func (t *table) line(cells []cell, widths []int, colour palette) string {
	var parts []string
	for i, c := range cells {
		switch {
		case widths[i] == 0:
		case c.gauge != nil:
			parts = append(parts, c.gauge.draw(widths[i], colour))
		default:
			parts = append(parts, t.headings[i].align(c, widths[i], colour))
		}
	}
	return strings.TrimRight(strings.Join(parts, gap), " ")
}

func (h *heading) align(c cell, width int, colour palette) string {
	text := c.text
	if excess := cellWidth(text) - width; excess > 0 && h.keepsEnd {
		text = ansi.TruncateLeft(text, excess+1, "…")
	}
	if cellWidth(text) > width {
		text = ansi.Truncate(text, width, "…")
	}
	padding := strings.Repeat(" ", max(width-cellWidth(text), 0))
	if h.numeric {
		return padding + colour.paint(c.tone, text)
	}
	return colour.paint(c.tone, text) + padding
}

// cellWidth is for text without escapes, nearly all of which is ASCII.
func cellWidth(text string) int {
	if utf8.RuneCountInString(text) == len(text) {
		return len(text)
	}
	return ansi.StringWidth(text)
}
