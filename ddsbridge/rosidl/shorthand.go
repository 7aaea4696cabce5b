package rosidl

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/shmctl/shmctl/internal/suggest"
)

var (
	product = regexp.MustCompile(`^(\d+)\s*[x×*]\s*(\d+)(?:(?:\s*[x×*]\s*|\s+)(\w+))?$`)
	// A comma is accepted only between thousands, so that "1,5 MB" is not read as fifteen.
	quantity = regexp.MustCompile(`^(?:(?:\d+|\d{1,3}(?:,\d{3})+)(?:\s*[a-z]+)?|\d+\.\d+\s*[a-z]+)$`)
	// cvEncoding matches OpenCV's matrix types, such as 32FC1.
	cvEncoding = regexp.MustCompile(`^(8|16|32|64)[usf]c(\d{0,3})$`)
)

// pixelBits gives the bits of one pixel in each encoding of sensor_msgs/image_encodings.hpp.
var pixelBits = map[string]uint64{
	"mono8": 8, "mono16": 16,
	"rgb8": 24, "bgr8": 24, "rgba8": 32, "bgra8": 32, "rgb16": 48, "bgr16": 48, "rgba16": 64, "bgra16": 64,
	"bayer_rggb8": 8, "bayer_bggr8": 8, "bayer_gbrg8": 8, "bayer_grbg8": 8,
	"bayer_rggb16": 16, "bayer_bggr16": 16, "bayer_gbrg16": 16, "bayer_grbg16": 16,
	"yuv422": 16, "yuv422_yuy2": 16, "uyvy": 16, "yuyv": 16, "nv12": 12, "nv21": 12, "nv24": 24,
}

// ParseBound reads a bound as people think of it: a count ("6220800", "6 MiB"), an image as width,
// height and encoding ("1920 x 1080 x rgb8"), or a product such as a cloud's points and point step
// ("131072 x 32", "128 x 1024 x 32").
func ParseBound(text string) (uint64, error) {
	count, err := parseCount(strings.ToLower(strings.TrimSpace(text)))
	if err == nil && count > MaxSize {
		err = fmt.Errorf("it is more than %d", uint64(MaxSize))
	}
	if err != nil {
		return 0, fmt.Errorf("%.60q is not a bound: %w", text, err)
	}
	return count, nil
}

func parseCount(text string) (uint64, error) {
	factors := product.FindStringSubmatch(text)
	if factors == nil || strings.HasPrefix(text, "0x") {
		if count, err := humanize.ParseBytes(text); err == nil && quantity.MatchString(text) {
			return count, nil
		}
		return 0, errors.New("write a count (6220800, 6 MiB), an image (1920x1080xrgb8) or points x point step (131072x32)")
	}
	width, height, last := number(factors[1]), number(factors[2]), factors[3]
	switch {
	case last == "":
		return multiply(width, height), nil
	case strings.Trim(last, "0123456789") == "":
		return multiply(multiply(width, height), number(last)), nil
	}
	return imageBytes(width, height, last)
}

// number reads digits, and gives the greatest uint64 if there are too many.
func number(digits string) uint64 {
	value, _ := strconv.ParseUint(digits, 10, 64)
	return value
}

func imageBytes(width, height uint64, encoding string) (uint64, error) {
	bits, known := pixelBits[encoding]
	if matrix := cvEncoding.FindStringSubmatch(encoding); matrix != nil {
		bits, known = number(matrix[1])*max(number(matrix[2]), 1), true
	}
	if !known {
		return 0, fmt.Errorf("the image encoding %.40q is unknown%s", encoding, suggest.Hint(encoding, slices.Collect(maps.Keys(pixelBits))))
	}
	if bits%8 != 0 {
		// Colour is stored once for each block of 2 x 2 pixels, whole or not.
		width, height = alignUp(width, 2), alignUp(height, 2)
	}
	return multiply(multiply(width, height), bits) / 8, nil
}
