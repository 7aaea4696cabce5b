package rosidl

import (
	"errors"
	"fmt"
)

// Input past these limits is refused.
const (
	// MaxFileSize is the length of the longest definition file.
	MaxFileSize = 1 << 20
	// MaxDepth is how deep messages, or IDL modules, can nest.
	MaxDepth = 64
	// MaxSize is the size of the largest message: CDR and iceoryx both count bytes in 32 bits.
	MaxSize = 1<<32 - 1
)

// ErrUnknownType reports that the type asked for has no definition. A type that is defined but
// refers to a missing one gives an [*Error] instead.
var ErrUnknownType = errors.New("unknown type")

// A Position is a place in a definition. Lines and columns count from 1, and 0 means unknown. File is
// empty for a built-in definition.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	switch {
	case p.File == "":
		return "built-in"
	case p.Line == 0:
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// An Error is a fault in a definition.
type Error struct {
	Position Position
	Err      error
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %v", e.Position, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

func (p Position) errorf(format string, args ...any) error {
	return &Error{p, fmt.Errorf(format, args...)}
}
