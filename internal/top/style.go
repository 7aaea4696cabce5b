package top

import (
	"math"
	"strings"
	"sync"

	"charm.land/lipgloss/v2"
)

// A tone is what a piece of text means. The colours are the terminal's own, so they suit its theme.
type tone uint8

const (
	plain tone = iota
	quiet
	strong
	good
	warning
	alarm
	accent
	selected
	focused
	tones
)

// A palette says whether text is styled.
type palette bool

// escapes has what goes before and after text of each tone. Rendering each cell anew would take most of a
// frame's time.
var escapes = sync.OnceValue(func() (escapes [tones][2]string) {
	base := lipgloss.NewStyle()
	for t, style := range map[tone]lipgloss.Style{
		quiet:    base.Faint(true),
		strong:   base.Bold(true),
		good:     base.Foreground(lipgloss.Green),
		warning:  base.Foreground(lipgloss.Yellow),
		alarm:    base.Foreground(lipgloss.Red).Bold(true),
		accent:   base.Foreground(lipgloss.Cyan).Bold(true),
		selected: base.Reverse(true),
		focused:  base.Foreground(lipgloss.Cyan).Bold(true).Reverse(true),
	} {
		escapes[t][0], escapes[t][1], _ = strings.Cut(style.Render("x"), "x")
	}
	return escapes
})

func (p palette) paint(t tone, text string) string {
	if !p || text == "" {
		return text
	}
	return escapes()[t][0] + text + escapes()[t][1]
}

// toneOf says how much a share of something limited should worry.
func toneOf(share float64) tone {
	switch {
	case share >= 0.9:
		return alarm
	case share >= 0.7:
		return warning
	}
	return plain
}

// A gauge shows a share in use now, and the greatest so far.
type gauge struct{ share, peak float64 }

const gaugeWidth = 24

func gaugeCell(share, peak float64) cell {
	return cell{text: strings.Repeat(" ", gaugeWidth), order: share + peak, gauge: &gauge{share, peak}}
}

// draw never shows some as none, nor nearly all as all.
func (g *gauge) draw(width int, colour palette) string {
	cells := func(share float64) int {
		if share >= 1 {
			return width
		}
		return min(int(math.Ceil(share*float64(width))), width-1)
	}
	now := cells(g.share)
	peak := max(cells(g.peak), now)
	return colour.paint(max(toneOf(g.share), good), strings.Repeat("█", now)) +
		colour.paint(max(toneOf(g.peak), good), strings.Repeat("░", peak-now)) +
		colour.paint(quiet, strings.Repeat("·", width-peak))
}
