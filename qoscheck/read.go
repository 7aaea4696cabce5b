package qoscheck

import (
	"bytes"

	"github.com/shmctl/shmctl/internal/textfile"
)

// ReadText reads a file to check. A lone carriage return ends a line, as it does for Python and C++.
func ReadText(path string) ([]byte, error) {
	text, err := textfile.Read(path, MaxFileSize)
	for rest := text; ; {
		i := bytes.IndexByte(rest, '\r')
		if i < 0 {
			return text, err
		}
		if i+1 == len(rest) || rest[i+1] != '\n' {
			rest[i] = '\n'
		}
		rest = rest[i+1:]
	}
}
