package rosidl

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A Kind is the type of one element.
type Kind uint8

// The kinds. WChar and LongDouble exist only in IDL.
const (
	Bool Kind = iota
	Byte
	Char
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float32
	Float64
	WChar
	LongDouble
	String
	WString
	Nested
)

var kinds = [...]struct {
	name string
	size int
}{
	Bool: {"bool", 1}, Byte: {"byte", 1}, Char: {"char", 1},
	Int8: {"int8", 1}, Uint8: {"uint8", 1}, Int16: {"int16", 2}, Uint16: {"uint16", 2},
	Int32: {"int32", 4}, Uint32: {"uint32", 4}, Int64: {"int64", 8}, Uint64: {"uint64", 8},
	Float32: {"float32", 4}, Float64: {"float64", 8}, WChar: {"wchar", 2}, LongDouble: {"long double", 16},
	String: {"string", 0}, WString: {"wstring", 0}, Nested: {"message", 0},
}

func (k Kind) String() string { return kinds[k].name }

// Size returns the bytes that a number or a bool takes, in C and in CDR alike, and 0 for other kinds.
func (k Kind) Size() int { return kinds[k].size }

// IsString reports whether k is String or WString.
func (k Kind) IsString() bool { return k == String || k == WString }

// IsFloat reports whether k is a floating-point number.
func (k Kind) IsFloat() bool { return k == Float32 || k == Float64 || k == LongDouble }

func (k Kind) isSigned() bool { return k == Int8 || k == Int16 || k == Int32 || k == Int64 }

// A Value is a string, or a number or bool as the bits it has in memory. A LongDouble is held as a
// Float64.
type Value struct {
	Bits uint64
	Text string
}

// Parse reads one element of type t. Numbers are written as in a definition; a string is taken as it is.
func (t Type) Parse(text string) (Value, error) {
	switch k := t.Kind; {
	case k == Nested:
		return Value{}, errors.New("a message has no literal value")
	case k.IsString():
		return Value{Text: text}, t.checkString(text)
	case k == Bool:
		switch strings.ToLower(text) {
		case "true", "1":
			return Value{Bits: 1}, nil
		case "false", "0":
			return Value{}, nil
		}
		return Value{}, fmt.Errorf("%.40q is not a bool: write true or false", text)
	case k.IsFloat():
		return k.parseFloat(text)
	default:
		return k.parseInteger(text)
	}
}

func (t Type) checkString(text string) error {
	if !utf8.ValidString(text) {
		return errors.New("the string is not UTF-8")
	}
	length := len(text)
	if t.Kind == WString {
		length = len(utf16.Encode([]rune(text)))
	}
	if t.StringBound > 0 && uint64(length) > t.StringBound {
		return fmt.Errorf("the string has length %d, and the most allowed is %d", length, t.StringBound)
	}
	return nil
}

func (k Kind) parseFloat(text string) (Value, error) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return Value{}, fmt.Errorf("%.40q is not a %s: write a number such as 1.5 or 2e-3", text, k)
	}
	if k != Float32 {
		return Value{Bits: math.Float64bits(number)}, nil
	}
	if math.IsInf(float64(float32(number)), 0) && !math.IsInf(number, 0) {
		return Value{}, fmt.Errorf("%.40s is too large for a float32", text)
	}
	return Value{Bits: uint64(math.Float32bits(float32(number)))}, nil
}

func (k Kind) parseInteger(text string) (Value, error) {
	bits := 8 * k.Size()
	mask := uint64(math.MaxUint64) >> (64 - bits)
	// Decimal comes first because ROS reads 010 as ten.
	for _, base := range []int{10, 0} {
		var number uint64
		var err error
		if k.isSigned() {
			var signed int64
			signed, err = strconv.ParseInt(text, base, bits)
			number = uint64(signed) & mask
		} else {
			number, err = strconv.ParseUint(strings.TrimPrefix(text, "+"), base, bits)
		}
		if err == nil {
			return Value{Bits: number}, nil
		}
		if errors.Is(err, strconv.ErrRange) {
			break
		}
	}
	least, greatest := int64(0), mask
	if k.isSigned() {
		least, greatest = -1<<(bits-1), mask>>1
	}
	return Value{}, fmt.Errorf("%.40q does not fit %s: write an integer from %d to %d", text, k, least, greatest)
}

// Float returns the number that v holds for a floating-point kind.
func (k Kind) Float(v Value) float64 {
	if k == Float32 {
		return float64(math.Float32frombits(uint32(v.Bits)))
	}
	return math.Float64frombits(v.Bits)
}

// Format is the reverse of [Type.Parse].
func (k Kind) Format(v Value) string {
	switch {
	case k.IsString():
		return v.Text
	case k == Bool:
		return strconv.FormatBool(v.Bits != 0)
	case k.IsFloat():
		return strconv.FormatFloat(k.Float(v), 'g', -1, min(8*k.Size(), 64))
	case k.isSigned():
		shift := 64 - 8*k.Size()
		return strconv.FormatInt(int64(v.Bits<<shift)>>shift, 10)
	}
	return strconv.FormatUint(v.Bits, 10)
}
