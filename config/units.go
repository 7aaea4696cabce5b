package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// humanize alone would read "1,5 MB" as 15 MB, and guess what "6M" means.
var sizePattern = regexp.MustCompile(`(?i)^([0-9][0-9_]*\s*b?|[0-9][0-9_]*(\.[0-9]+)?\s*[kmgt]i?b)$`)

// ParseSize reads a number of bytes with an optional unit: "4096", "6MB" (millions) or "1.5 MiB".
func ParseSize(text string) (uint64, error) {
	if !sizePattern.MatchString(strings.TrimSpace(text)) {
		return 0, fmt.Errorf(`%q is not a size: write a number of bytes, or one like "1.5 MiB" in kB, MB, GB, KiB, MiB or GiB`, text)
	}
	size, err := humanize.ParseBytes(strings.ReplaceAll(strings.TrimSpace(text), "_", ""))
	if err != nil {
		return 0, fmt.Errorf("%q is too large", text)
	}
	return size, nil
}

// FormatSize returns a size for people, in binary units with one decimal.
func FormatSize(bytes uint64) string {
	value, unit := float64(bytes), "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if value < 1024 {
			break
		}
		value, unit = value/1024, larger
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + " " + unit
}
