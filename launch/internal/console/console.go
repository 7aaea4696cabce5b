// Package console gathers the output of many processes into labelled lines and log files, or hands
// the terminal to a single one.
package console

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/launch/internal/supervise"
)

// Options say where output goes.
type Options struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// LogDir, if set, gets a file for each name.
	LogDir string
	// Names are the labels that will be used, so that they can be aligned.
	Names []string
	// Gone is called when nobody reads Stdout any more.
	Gone func()
}

// A Console is safe for concurrent use.
type Console struct {
	// Log takes the supervisor's own messages. It never blocks.
	Log zerolog.Logger

	options Options
	width   int
	styles  map[string]terminal.Style
	notices *notices
	pumps   sync.WaitGroup
	writing sync.Mutex // keeps lines whole on Stdout and Stderr, which are often one pipe
	files   sync.Map   // by name
	lost    atomic.Pointer[error]
}

// OwnName labels the supervisor's messages.
const OwnName = "shmctl"

var palette = []terminal.Style{terminal.Cyan, terminal.Green, terminal.Magenta, terminal.Blue, terminal.Yellow}

// New opens a console. The caller must Close it.
func New(options Options) (*Console, error) {
	if options.LogDir != "" {
		if err := os.MkdirAll(options.LogDir, 0o755); err != nil {
			return nil, fmt.Errorf("make the log folder: %w", err)
		}
		if err := unix.Access(options.LogDir, unix.W_OK); err != nil {
			return nil, fmt.Errorf("cannot write logs into %s: %w", options.LogDir, err)
		}
	}
	c := &Console{options: options, width: len(OwnName), styles: map[string]terminal.Style{OwnName: terminal.Bold}}
	for i, name := range options.Names {
		c.width = max(c.width, utf8.RuneCountInString(terminal.Text(name)))
		c.styles[name] = palette[i%len(palette)]
	}
	c.notices = startNotices(c.locked(options.Stderr))
	c.Log = newLogger(c.newPrinter(OwnName, c.notices, terminal.ColourFor(options.Stderr)))
	return c, nil
}

// Close waits until all output is delivered, or until giveUp is closed.
func (c *Console) Close(giveUp <-chan struct{}) {
	flushed := make(chan struct{})
	go func() {
		c.pumps.Wait()
		c.notices.close()
		close(flushed)
	}()
	select {
	case <-flushed:
	case <-giveUp:
	}
	for _, file := range c.files.Range {
		_ = file.(io.Closer).Close() // nothing is buffered
	}
}

// Lost returns the first failure to write output that somebody wanted, as on a full disk.
func (c *Console) Lost() error {
	if err := c.lost.Load(); err != nil {
		return fmt.Errorf("some output was lost: %w", *err)
	}
	return nil
}

// A Source is a process whose output is shown.
type Source struct {
	Name string
	// Watch sees whole lines, as many as came at once, each with its newline and without escape codes.
	// It may not keep them.
	Watch func(lines []byte)
	// Rewrite may change each line before it is shown.
	Rewrite func(line []byte) []byte
	// Hide, if set, is a line to leave off the screen.
	Hide string
	// Aside sends the lines to Stderr with the supervisor's own, so that the process never blocks.
	Aside bool
}

// Label returns the connection for a process whose lines are shown behind its name.
func (c *Console) Label(source Source) func(*exec.Cmd) (supervise.Streams, error) {
	return func(cmd *exec.Cmd) (supervise.Streams, error) {
		s, err := openTerminal()
		if err != nil {
			return nil, err
		}
		cmd.Stdout, cmd.Stderr = s.theirs, s.theirs
		p := c.newPrinter(source.Name, c.locked(c.options.Stdout), terminal.ColourFor(c.options.Stdout))
		if source.Aside {
			p = c.newPrinter(source.Name, c.notices, terminal.ColourFor(c.options.Stderr))
		}
		p.source = source
		c.pumps.Go(func() { s.pump(p.deliver) })
		return s, nil
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func (c *Console) locked(w io.Writer) io.Writer {
	return writerFunc(func(data []byte) (int, error) {
		c.writing.Lock()
		defer c.writing.Unlock()
		n, err := w.Write(data)
		if errors.Is(err, unix.EPIPE) && c.options.Gone != nil {
			c.options.Gone()
		} else if err != nil && !errors.Is(err, unix.EIO) { // a terminal that hangs up is no loss
			c.lost.CompareAndSwap(nil, &err)
		}
		return n, err
	})
}
