package top

import (
	"fmt"
	"strconv"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/internal/watch"
)

// unknown sorts below every number.
var unknown = cell{text: "-", order: -1, tone: quiet}

func text(s string) cell { return cell{text: s} }

func note(s string) cell { return cell{text: s, tone: quiet} }

func count[N int | uint32 | uint64](n N) cell {
	c := cell{text: strconv.FormatUint(uint64(n), 10), order: float64(n)}
	if n == 0 {
		c.tone = quiet
	}
	return c
}

// countIfAny leaves a column of zeros empty, so that it is not shown.
func countIfAny[N int | uint32](n N) cell {
	if n == 0 {
		return cell{}
	}
	return count(n)
}

func (c cell) in(t tone) cell {
	c.tone = t
	return c
}

func byteCount[N uint32 | uint64 | float64](n N) cell {
	c := count(uint64(n))
	c.text = config.FormatSize(uint64(n))
	return c
}

func pid(p *int) cell {
	if p == nil {
		return unknown
	}
	return cell{text: strconv.Itoa(*p), order: -float64(*p)}
}

func size(bytes *uint32) cell {
	if bytes == nil {
		return unknown
	}
	return byteCount(*bytes)
}

func bandwidth(bytesPerSecond *float64) cell {
	if bytesPerSecond == nil {
		return unknown
	}
	c := byteCount(*bytesPerSecond)
	c.text += "/s"
	return c
}

func rate(hertz *float64) cell {
	if hertz == nil {
		return unknown
	}
	c := cell{order: *hertz}
	switch {
	case *hertz == 0:
		c.text, c.tone = "0", quiet
	case *hertz < 99.95:
		c.text = fmt.Sprintf("%.1f", *hertz)
	case *hertz < 99_999.5:
		c.text = fmt.Sprintf("%.0f", *hertz)
	default:
		c.text = fmt.Sprintf("%.0fk", *hertz/1000)
	}
	return c
}

func outOf(part, whole int) cell {
	share := float64(part) / float64(max(whole, 1))
	return cell{text: fmt.Sprintf("%d/%d", part, whole), order: share, tone: toneOf(share)}
}

func backlog(b watch.Backlog) cell {
	switch c := outOf(b.Waiting(), b.Capacity); {
	case b.Capacity == 0:
		return unknown
	case b.Waiting() == 0:
		return c.in(quiet)
	case b.Waiting() == 1 && !b.CacheFull: // one in hand is ordinary, even at depth 1
		return c.in(plain)
	default:
		return c
	}
}

// losses are an alarm while they grow. A plus says that there are more than can be counted.
func losses(t watch.Traffic, b watch.Backlog) cell {
	switch {
	case b.CacheFull:
		return cell{text: count(t.Lost).text + "+", order: float64(t.Lost) + 0.5, tone: alarm}
	case t.Losing():
		return count(t.Lost).in(alarm)
	case t.Lost > 0:
		return count(t.Lost).in(warning)
	case b.Capacity == 0:
		return unknown
	}
	return count(t.Lost)
}
