package console

import (
	"fmt"
	"io"
	"sync"

	"github.com/rs/zerolog"

	"github.com/shmctl/shmctl/internal/terminal"
)

// noticeBacklog is the most bytes that wait for a blocked screen.
const noticeBacklog = 1 << 20

// notices is a writer that never blocks. A terminal paused with Ctrl-S must hold up neither the
// supervisor nor the daemon, which every process depends on.
type notices struct {
	mu      sync.Mutex
	changed sync.Cond
	backlog []byte
	dropped int
	closed  bool
	done    chan struct{}
}

func startNotices(screen io.Writer) *notices {
	n := &notices{done: make(chan struct{})}
	n.changed.L = &n.mu
	go func() {
		defer close(n.done)
		for batch := n.next(); batch != nil; batch = n.next() {
			_, _ = screen.Write(batch) // there is nowhere else to complain
		}
	}()
	return n
}

func (n *notices) Write(lines []byte) (int, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.backlog) > noticeBacklog {
		n.dropped += len(lines)
	} else {
		n.backlog = append(n.backlog, lines...)
	}
	n.changed.Signal()
	return len(lines), nil
}

// next waits for something to show, and returns nil at the end.
func (n *notices) next() []byte {
	n.mu.Lock()
	defer n.mu.Unlock()
	for n.backlog == nil && !n.closed {
		n.changed.Wait()
	}
	batch := n.backlog
	if n.dropped > 0 {
		batch = fmt.Appendf(batch, "%s: %d bytes of messages were dropped while the output was blocked\n", OwnName, n.dropped)
	}
	n.backlog, n.dropped = nil, 0
	return batch
}

func (n *notices) close() {
	n.mu.Lock()
	n.closed = true
	n.changed.Signal()
	n.mu.Unlock()
	<-n.done
}

func newLogger(p *printer) zerolog.Logger {
	return zerolog.New(zerolog.SyncWriter(zerolog.ConsoleWriter{
		Out: writerFunc(func(line []byte) (int, error) {
			p.deliver(line)
			return len(line), nil
		}),
		NoColor:    true,
		PartsOrder: []string{zerolog.LevelFieldName, zerolog.MessageFieldName},
		FormatLevel: func(level any) string {
			switch level {
			case zerolog.LevelWarnValue:
				return p.colour.Paint(terminal.Yellow, "warning:")
			case zerolog.LevelErrorValue:
				return p.colour.Paint(terminal.Red, "error:")
			}
			return ""
		},
		FormatMessage: func(message any) string { return terminal.Lines(fmt.Sprint(message)) },
	}))
}
