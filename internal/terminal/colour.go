package terminal

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	_, err := unix.IoctlGetTermios(int(file.Fd()), unix.TCGETS)
	return err == nil
}

// A Style is an ANSI rendition code.
type Style string

// The styles that every terminal has.
const (
	Bold    Style = "1"
	Dim     Style = "2"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Blue    Style = "34"
	Magenta Style = "35"
	Cyan    Style = "36"
)

// Colour says whether output is styled.
type Colour bool

// ColourFor follows the terminal and NO_COLOR.
func ColourFor(w io.Writer) Colour {
	return Colour(os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && IsTerminal(w))
}

// Paint returns text in style, or unchanged when colour is off.
func (c Colour) Paint(style Style, text string) string {
	if !c {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}
