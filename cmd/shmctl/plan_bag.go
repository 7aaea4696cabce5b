package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/config"
	"github.com/shmctl/shmctl/config/bag"
	"github.com/shmctl/shmctl/ddsbridge/rosidl"
	"github.com/shmctl/shmctl/internal/terminal"
)

type bagOptions struct {
	paths    []string
	headroom percentage
}

func (o *bagOptions) addFlags(cmd *cobra.Command) {
	o.headroom = bag.DefaultHeadroom
	cmd.Flags().StringArrayVar(&o.paths, "bag", nil, "plan for the topics of the rosbag2 folder or file at `PATH`")
	cmd.Flags().Var(&o.headroom, "headroom", "with --bag, how much larger than recorded a message can be")
}

// system is planInput for recordings.
func (o *bagOptions) system(cmd *cobra.Command, interfaces []string) (*config.System, string, error) {
	registry, err := rosidl.Open(interfaces...)
	if err != nil {
		return nil, "", err
	}
	recording, err := o.read(cmd)
	if err != nil {
		return nil, "", err
	}
	system, leftOut, err := recording.System(registry, int(o.headroom))
	for _, warning := range append(recording.Warnings, leftOut...) {
		cmd.PrintErrln("warning:", terminal.Text(warning))
	}
	if err != nil {
		return nil, "", err
	}
	names := make([]string, len(o.paths))
	for i, path := range o.paths {
		if names[i], err = filepath.Abs(path); err != nil {
			return nil, "", err
		}
		names[i] = filepath.Base(names[i])
	}
	origin := fmt.Sprintf("the recording %s with %s headroom", strings.Join(names, ", "), &o.headroom)
	cmd.PrintErrf("Sizes are from %s. Each topic is taken to have one subscriber.\n", terminal.Text(origin))
	if unknown := recording.UnknownDepths(); unknown > 0 {
		cmd.PrintErrf("The depth was not recorded for %d of the topics, and is taken to be ROS's default.\n", unknown)
	}
	return system, origin, nil
}

func (o *bagOptions) read(cmd *cobra.Command) (*bag.Recording, error) {
	// Stopping in good order removes the copy that a compressed database is unpacked into.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	var progress bag.Progress
	if out := cmd.ErrOrStderr(); terminal.IsTerminal(out) {
		bar := &progressBar{out: out, drawn: time.Now()}
		defer bar.erase()
		progress = bar.update
	}
	recording, err := bag.Read(ctx, progress, o.paths...)
	if errors.Is(err, context.Canceled) {
		return nil, errors.New("interrupted")
	}
	return recording, err
}

// A progressBar redraws one line of a terminal. A job that is over at once never shows it.
type progressBar struct {
	out   io.Writer
	drawn time.Time
}

func (b *progressBar) update(done, total int64) {
	const width, interval = 30, 100 * time.Millisecond
	if time.Since(b.drawn) < interval || total == 0 {
		return
	}
	b.drawn = time.Now()
	b.erase()
	fmt.Fprintf(b.out, "Reading [%-*s] %3d%% of %s", width, strings.Repeat("=", int(width*done/total)), 100*done/total, config.FormatSize(uint64(total)))
}

func (b *progressBar) erase() { fmt.Fprint(b.out, "\r\x1b[K") }

// A percentage is a flag that takes whole percent, since 0.5 or 1.5 could as well be a factor.
type percentage int

func (p *percentage) String() string { return fmt.Sprintf("%d%%", *p) }
func (p *percentage) Type() string   { return "PERCENT" }

func (p *percentage) Set(text string) error {
	percent, err := strconv.ParseUint(strings.TrimSpace(strings.TrimSuffix(text, "%")), 10, 16)
	if err != nil {
		return errors.New("write a whole percentage such as 50%")
	}
	*p = percentage(percent)
	return nil
}
