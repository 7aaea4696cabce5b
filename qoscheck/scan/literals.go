package scan

import (
	"math"
	"strconv"
	"strings"
	"time"
)

var chronoLiterals = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond, "s": time.Second, "min": time.Minute, "h": time.Hour,
}

func numberValue(literal string) value {
	if n, err := strconv.ParseInt(strings.TrimRight(literal, "uUlLzZ"), 0, 64); err == nil {
		return value{kind: number, number: float64(n)}
	}
	digits := strings.TrimRight(literal, "fFLnumsih")
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return value{}
	}
	if unit, isDuration := chronoLiterals[literal[len(digits):]]; isDuration {
		return value{kind: duration, number: n * float64(unit)}
	}
	return value{kind: number, number: n}
}

// count returns v as a whole number that fits a depth.
func (v value) count() (int, bool) {
	if v.kind != number || v.number < 0 || v.number > math.MaxInt32 || v.number != math.Trunc(v.number) {
		return 0, false
	}
	return int(v.number), true
}

// longestText is well above the longest ROS name, and keeps s += s in a row from doubling memory.
const longestText = 1024

func operate(operator string, a, b value) value {
	switch {
	case a.kind == text && b.kind == text && operator == "+" && len(a.text)+len(b.text) <= longestText:
		return value{kind: text, text: a.text + b.text}
	case a.kind == duration && b.kind == number && operator == "*", a.kind == number && b.kind == duration && operator == "*":
		return value{kind: duration, number: a.number * b.number}
	case a.kind != number || b.kind != number:
		return value{}
	}
	result := value{kind: number}
	switch shift, _ := b.count(); {
	case operator == "+":
		result.number = a.number + b.number
	case operator == "-":
		result.number = a.number - b.number
	case operator == "*":
		result.number = a.number * b.number
	case operator == "<<" && shift < 32:
		result.number = a.number * float64(int(1)<<shift)
	// Whether a division rounds depends on types that we do not follow.
	case (operator == "/" || operator == "//") && b.number != 0 && math.Mod(a.number, b.number) == 0:
		result.number = a.number / b.number
	default:
		return value{}
	}
	if math.IsNaN(result.number) || math.IsInf(result.number, 0) {
		return value{}
	}
	return result
}
