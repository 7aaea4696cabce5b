package cyclone

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A valueKind reads the text of a setting.
type valueKind func(text string) reading

// A reading is what Cyclone makes of a text.
type reading struct {
	// number is the value of an integer, a size in bytes or a time in nanoseconds.
	number int64
	// expected, if not empty, refuses the text and says what would do.
	expected string
	// repair is the one text that a refused one can have meant.
	repair string
	// assumedUnit is the unit that Cyclone gives a bare number.
	assumedUnit string
}

func anyText(string) reading { return reading{} }

var (
	boolean         = oneOf("true", "false")
	optionalBoolean = oneOf("true", "false", "default")
	// synonyms are what other programs call Cyclone's keywords.
	synonyms = map[string]string{"1": "true", "yes": "true", "on": "true", "0": "false", "no": "false", "off": "false", "warning": "warn"}
)

func containsFold(words []string, text string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return len(word) == len(text) && strings.EqualFold(word, text) })
}

func oneOf(words ...string) valueKind {
	return func(text string) reading {
		if containsFold(words, text) {
			return reading{}
		}
		refused := reading{expected: "one of " + strings.Join(words, ", ")}
		if word := synonyms[strings.ToLower(text)]; slices.Contains(words, word) {
			refused.repair = word
		}
		return refused
	}
}

func or(kind valueKind, words ...string) valueKind {
	return func(text string) reading {
		if containsFold(words, text) {
			return reading{}
		}
		read := kind(text)
		if read.expected != "" {
			read.expected += ", or " + strings.Join(words, " or ")
		}
		return read
	}
}

// flags reads a list of words, each of which a minus sign turns off.
func flags(words ...string) valueKind {
	word := oneOf(words...)
	return commaList(func(text string) reading { return word(strings.TrimPrefix(text, "-")) })
}

func commaList(item valueKind) valueKind {
	refusal := func(text string) string {
		// The list may be empty, and may end with a comma.
		for text != "" {
			var part string
			part, text, _ = strings.Cut(text, ",")
			if expected := item(part).expected; expected != "" {
				return expected
			}
		}
		return ""
	}
	return func(text string) reading {
		expected := refusal(text)
		if expected == "" {
			return reading{}
		}
		refused := reading{expected: "a list with commas and no spaces, each item " + expected}
		if packed := spacedComma.ReplaceAllString(text, ","); refusal(packed) == "" {
			refused.repair = packed
		}
		return refused
	}
}

// The C library skips white space before a number, but not after it.
var (
	spacedComma   = regexp.MustCompile(`\s*,\s*`)
	integerPrefix = regexp.MustCompile(`^[\s\v]*([-+]?\d+)`)
	decimalPrefix = regexp.MustCompile(`(?i)^[\s\v]*([-+]?(?:0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)(?:p[-+]?\d*)?|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d*)?))`)
)

// scanInteger reads a whole text as a decimal integer, clamped to 64 bits.
func scanInteger(text string) (int64, bool) {
	match := integerPrefix.FindStringSubmatch(text)
	if match == nil || len(match[0]) != len(text) {
		return 0, false
	}
	number, _ := strconv.ParseInt(match[1], 10, 64)
	return number, true
}

func integer(least, most int64) valueKind {
	return func(text string) reading {
		number, ok := scanInteger(text)
		switch {
		case ok && least <= number && number <= most:
			return reading{number: number}
		case least == math.MinInt64:
			return reading{expected: "a whole number"}
		}
		return reading{expected: fmt.Sprintf("a whole number from %d to %d", least, most)}
	}
}

// anyDomain is the id of a block that applies to every domain.
const anyDomain = math.MaxUint32

func domainID(text string) reading {
	if strings.EqualFold(text, "any") {
		return reading{number: anyDomain}
	}
	if number, ok := scanInteger(text); ok && uint32(number) != anyDomain {
		return reading{number: int64(uint32(number))}
	}
	return reading{expected: "any, or one number"}
}

func vendorID(text string) reading {
	if minor, ok := strings.CutPrefix(text, "1."); !ok || integer(1, 32)(minor).expected != "" {
		return reading{expected: "a vendor id from 1.1 to 1.32"}
	}
	return reading{}
}

type unit struct {
	name   string
	factor int64
}

func bytesUpTo(most int64) valueKind {
	units := []unit{{"B", 1}, {"kB", 1 << 10}, {"KiB", 1 << 10}, {"MB", 1 << 20}, {"MiB", 1 << 20}, {"GB", 1 << 30}, {"GiB", 1 << 30}}
	return quantity(fmt.Sprintf("a size of at most %d bytes", most), units, 1, 0, most)
}

// duration reads a time. A bare number counts in assumed units, or is refused if that is 0.
func duration(assumed, least, most time.Duration) valueKind {
	units := []unit{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 60e9}, {"hr", 3600e9}, {"day", 24 * 3600e9}}
	what := "a time"
	if most <= time.Hour {
		what = fmt.Sprintf("a time from %g s to %g s", least.Seconds(), most.Seconds())
	}
	return quantity(what, units, int64(assumed), int64(least), int64(most))
}

func quantity(what string, units []unit, assumed, least, most int64) valueKind {
	refusal := func() reading {
		var spellings []string
		for _, u := range units {
			spellings = append(spellings, u.name)
		}
		return reading{expected: fmt.Sprintf("%s, in %s", what, strings.Join(spellings, ", "))}
	}
	return func(text string) reading {
		match := decimalPrefix.FindStringSubmatch(text)
		if match == nil {
			return refusal()
		}
		digits, name := strings.ToLower(match[1]), strings.TrimLeft(text[len(match[0]):], " ")
		// C takes an exponent with no digits, and a hexadecimal number with no exponent.
		if strings.Contains(digits, "x") && !strings.Contains(digits, "p") {
			digits += "p0"
		} else if strings.TrimRight(digits, "ep+-") != digits {
			digits += "0"
		}
		number, _ := strconv.ParseFloat(digits, 64)
		i := slices.IndexFunc(units, func(u unit) bool { return u.name == name || name == "" && (number == 0 || u.factor == assumed) })
		if i < 0 {
			refused := refusal()
			if name == "KB" {
				refused.repair = strings.TrimSuffix(text, name) + "kB"
			}
			return refused
		}
		scaled := math.Trunc(number*float64(units[i].factor) + 0.5)
		if whole, ok := scanInteger(digits); ok && whole < 0 || scaled < float64(least) || scaled > float64(most) || scaled >= math.MaxInt64 {
			return refusal()
		}
		read := reading{number: int64(scaled)}
		if name == "" && number != 0 {
			read.assumedUnit = units[i].name
		}
		return read
	}
}
