package rouditoml

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

// Comments is the text that Marshal puts around the settings. Any text is safe.
type Comments struct {
	// Header opens the file.
	Header string
	// Pool, if set, gives the comment above a pool.
	Pool func(segment, pool int) string
}

// Marshal returns the file that gives segments to either daemon. Equal input gives equal bytes.
func Marshal(segments []roudi.Segment, comments Comments) []byte {
	var out bytes.Buffer
	if writeComment(&out, comments.Header); out.Len() > 0 {
		out.WriteString("\n")
	}
	out.WriteString("[general]\nversion = 1\n")
	for i, segment := range segments {
		out.WriteString("\n[[segment]]\n")
		// Strings always encode, and a buffer takes every write.
		_ = toml.NewEncoder(&out).Encode(struct {
			Reader string `toml:"reader,omitempty"`
			Writer string `toml:"writer,omitempty"`
		}{segment.Reader, segment.Writer})
		for j, pool := range segment.Pools {
			out.WriteString("\n")
			if comments.Pool != nil {
				writeComment(&out, comments.Pool(i, j))
			}
			fmt.Fprintf(&out, "[[segment.mempool]]\nsize = %d\ncount = %d\n", pool.Size, pool.Count)
		}
	}
	return out.Bytes()
}

func writeComment(out *bytes.Buffer, text string) {
	for line := range strings.Lines(text) {
		out.WriteString(strings.TrimRight("# "+terminal.Text(strings.TrimSuffix(line, "\n")), " ") + "\n")
	}
}
