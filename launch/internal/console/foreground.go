package console

import (
	"io"
	"os"
	"os/exec"
	"os/signal"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/launch/internal/supervise"
)

// Foreground returns the connection for a command that runs as if we were not there: it reads our
// input and, without a Rewrite, its bytes pass unchanged. At a terminal it gets one of its own.
func (c *Console) Foreground(source Source) func(*exec.Cmd) (supervise.Streams, error) {
	return func(cmd *exec.Cmd) (supervise.Streams, error) {
		f := &foreground{console: c, source: source}
		if err := f.connect(cmd); err != nil {
			f.Release()
			return nil, err
		}
		return f, nil
	}
}

// HasKeyboard reports whether the input of a foreground command is a terminal.
func (c *Console) HasKeyboard() bool {
	stdin, ok := c.options.Stdin.(*os.File)
	return ok && terminal.IsTerminal(stdin)
}

type foreground struct {
	console *Console
	source  Source
	streams []*stream
	restore func()
}

func (f *foreground) connect(cmd *exec.Cmd) error {
	options := f.console.options
	stdin, _ := options.Stdin.(*os.File)
	keyboard := f.console.HasKeyboard()
	if stdin != nil {
		cmd.Stdin = stdin
	}
	if keyboard { // a background group of our session would be stopped for reading it
		cmd.SysProcAttr.Setpgid, cmd.SysProcAttr.Setsid = false, true
	}

	open := openPipe
	if terminal.IsTerminal(options.Stdout) {
		open = openTerminal
	}
	out, err := f.relay(open, options.Stdout)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = out.theirs, out.theirs
	if !sameFile(options.Stdout, options.Stderr) {
		errs, err := f.relay(openPipe, options.Stderr)
		if err != nil {
			return err
		}
		cmd.Stderr = errs.theirs
	}
	if screen, ok := options.Stdout.(*os.File); ok {
		_ = pty.InheritSize(screen, out.theirs) // a pipe has none
	}
	if keyboard && terminal.IsTerminal(options.Stdout) && inForeground(stdin) {
		cmd.Stdin, cmd.SysProcAttr.Setctty = out.theirs, true
		return f.lendKeyboard(stdin, out)
	}
	return nil
}

func (f *foreground) relay(open func() (*stream, error), to io.Writer) (*stream, error) {
	s, err := open()
	if err != nil {
		return nil, err
	}
	f.streams = append(f.streams, s)
	watcher, screen := f.console.newPrinter(f.source.Name, nil, false), f.console.locked(to)
	if watcher.source = f.source; f.source.Rewrite != nil {
		watcher.screen, watcher.label, watcher.colour = screen, "", terminal.ColourFor(to)
	}
	f.console.pumps.Go(func() {
		s.pump(func(data []byte) {
			if len(data) > 0 && watcher.screen == nil {
				_, _ = screen.Write(data) // a failing screen must not stall the process
			}
			watcher.deliver(data)
		})
	})
	return s, nil
}

// lendKeyboard passes keys, Ctrl-C among them, and the window's size to the command's terminal.
func (f *foreground) lendKeyboard(keyboard *os.File, inner *stream) error {
	before, err := term.MakeRaw(int(keyboard.Fd()))
	if err != nil {
		return err
	}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, unix.SIGWINCH)
	f.restore = func() {
		signal.Stop(resized)
		close(resized)
		_ = term.Restore(int(keyboard.Fd()), before) // fails only if the terminal has hung up
	}
	// Our own messages share the screen and end in a bare newline.
	err = changeModes(keyboard, func(modes *unix.Termios) { modes.Oflag |= unix.OPOST })
	go func() {
		for range resized {
			_ = pty.InheritSize(keyboard, inner.theirs)
		}
	}()
	go func() { _, _ = io.Copy(inner.ours, keyboard) }() // ends at the first key after the command has
	return err
}

// Release gives the terminal back and ends the streams.
func (f *foreground) Release() <-chan struct{} {
	if f.restore != nil {
		f.restore()
	}
	for _, s := range f.streams {
		s.Release()
	}
	drained := make(chan struct{})
	go func() {
		for _, s := range f.streams {
			<-s.drained
		}
		close(drained)
	}()
	return drained
}

func inForeground(tty *os.File) bool {
	group, err := unix.IoctlGetUint32(int(tty.Fd()), unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}

// sameFile reports whether a and b lead to one place, where the order of their lines matters.
func sameFile(a, b io.Writer) bool {
	identify := func(w io.Writer) os.FileInfo {
		file, _ := w.(*os.File)
		info, _ := file.Stat() // nil for other writers
		return info
	}
	return os.SameFile(identify(a), identify(b))
}
