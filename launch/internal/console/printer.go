package console

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/shmctl/shmctl/internal/terminal"
)

// A process's logs take at most (1 + olderLogs) * logMegabytes of disk.
const (
	logMegabytes = 32
	olderLogs    = 3
)

func (c *Console) logFile(name string) io.Writer {
	file, _ := c.files.LoadOrStore(name, &lumberjack.Logger{
		Filename:   filepath.Join(c.options.LogDir, url.PathEscape(name)+".log"),
		MaxSize:    logMegabytes,
		MaxBackups: olderLogs,
	})
	return file.(io.Writer)
}

// A printer turns one stream's bytes into lines on the screen and in a log file.
type printer struct {
	source   Source
	label    string
	colour   terminal.Colour
	screen   io.Writer // nil when the bytes are shown some other way
	file     io.Writer // nil without a log folder
	complain func(error)

	lines                splitter
	plain, shown, logged []byte
}

func (c *Console) newPrinter(name string, screen io.Writer, colour terminal.Colour) *printer {
	label := fmt.Sprintf("%-*s |", c.width, terminal.Text(name))
	p := &printer{label: colour.Paint(c.styles[name], label) + " ", colour: colour, screen: screen}
	if c.options.LogDir != "" {
		p.file = c.logFile(name)
		var once sync.Once
		p.complain = func(err error) {
			once.Do(func() {
				fmt.Fprintf(c.notices, "%sits log file is incomplete: %s\n", p.label, terminal.Text(err.Error()))
			})
		}
	}
	return p
}

// deliver prints the lines that data completes, with one write. No data ends the current line.
func (p *printer) deliver(data []byte) {
	stamp := ""
	if p.file != nil {
		stamp = time.Now().Format("2006-01-02T15:04:05.000Z07:00 ")
	}
	emit := func(line []byte) { p.print(stamp, line) }
	p.plain, p.shown, p.logged = p.plain[:0], p.shown[:0], p.logged[:0]
	if p.lines.feed(data, emit); len(data) == 0 {
		p.lines.flush(emit)
	}
	if len(p.plain) > 0 && p.source.Watch != nil {
		p.source.Watch(p.plain)
	}
	if len(p.logged) > 0 {
		if _, err := p.file.Write(p.logged); err != nil {
			p.complain(err)
		}
	}
	if len(p.shown) > 0 {
		_, _ = p.screen.Write(p.shown) // a failing screen must not stall the process
	}
}

func (p *printer) print(stamp string, line []byte) {
	if p.source.Rewrite != nil {
		line = p.source.Rewrite(line)
	}
	start := len(p.plain)
	p.plain = append(appendText(p.plain, line, false), '\n')
	plain := p.plain[start:]
	if p.file != nil {
		p.logged = append(append(p.logged, stamp...), plain...)
	}
	if p.screen == nil || (p.source.Hide != "" && string(plain[:len(plain)-1]) == p.source.Hide) {
		return
	}
	p.shown = append(p.shown, p.label...)
	if p.colour {
		p.shown = append(appendText(p.shown, line, true), '\n')
	} else {
		p.shown = append(p.shown, plain...)
	}
}
