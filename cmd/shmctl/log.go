package main

import (
	"io"
	"time"

	"github.com/rs/zerolog"

	"github.com/shmctl/shmctl/internal/terminal"
)

// consoleLog returns a log for people to read.
func consoleLog(w io.Writer) zerolog.Logger {
	console := zerolog.ConsoleWriter{Out: w, NoColor: !bool(terminal.ColourFor(w)), TimeFormat: time.TimeOnly}
	return zerolog.New(zerolog.SyncWriter(console)).With().Timestamp().Logger()
}
