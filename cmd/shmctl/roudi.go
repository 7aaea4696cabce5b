package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/shmctl/shmctl/config/rouditoml"
	"github.com/shmctl/shmctl/internal/terminal"
	"github.com/shmctl/shmctl/rmwshm/roudi"
)

var logLevels = map[string]zerolog.Level{
	"off": zerolog.Disabled, "fatal": zerolog.FatalLevel, "error": zerolog.ErrorLevel, "warning": zerolog.WarnLevel,
	"info": zerolog.InfoLevel, "debug": zerolog.DebugLevel, "verbose": zerolog.TraceLevel,
}

func newRoudiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "roudi",
		Short: "Run the shared-memory daemon",
		Long: `Run a RouDi for iceoryx 2.0.x clients, with the flags and configuration file of iox-roudi.

If an earlier daemon died and left clients running, this one adopts them. On SIGINT or SIGTERM it stops
its clients and removes its files, as iox-roudi does; a second signal skips the wait. It uses a socket
passed by systemd.`,
		Example: `  shmctl roudi
  shmctl roudi -c roudi.toml --keep-clients`,
		Args:    cobra.NoArgs,
		Version: "for iceoryx 2.0.x",
	}
	var config roudi.Config
	flags := cmd.Flags()
	file := flags.StringP("config-file", "c", "", "roudi.toml with the pools (default: iceoryx's built-in ones)")
	flags.Uint16VarP(&config.ID, "unique-roudi-id", "u", 0, "number for the top bits of port ids")
	flags.StringVar(&config.Domain, "domain", "", "run a private daemon under this name (default: $SHMCTL_DOMAIN)")
	killDelay := flags.Uint32P("kill-delay", "k", 45, "seconds between SIGTERM and SIGKILL to clients on exit")
	keepClients := flags.Bool("keep-clients", false, "on exit, leave clients and segments for the next daemon")
	monitoring := choiceFlag(cmd, "monitoring-mode", "m", "log clients that fall silent; none is ever evicted", "on", "off")
	level := choiceFlag(cmd, "log-level", "l", "least level to log", "info", "off", "fatal", "error", "warning", "debug", "verbose")
	compatibility := choiceFlag(cmd, "compatibility", "x", "off and major admit clients that are not 2.0.x; the others admit every 2.0.x",
		"minor", "off", "major", "patch", "commitId", "buildDate")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		config.Watchdog = *monitoring == "on"
		config.AnyVersion = *compatibility == "off" || *compatibility == "major"
		console := zerolog.ConsoleWriter{Out: cmd.ErrOrStderr(), NoColor: !bool(terminal.ColourFor(cmd.ErrOrStderr())), TimeFormat: time.TimeOnly}
		console.FormatErrFieldValue = func(value any) string { return terminal.Text(fmt.Sprint(value)) }
		config.Log = zerolog.New(console).Level(logLevels[*level]).With().Timestamp().Logger()
		if *file != "" {
			if config.Segments, err = rouditoml.Load(*file); err != nil {
				return err
			}
		}
		if config.Address, err = roudi.Inherit(config.Domain); err != nil {
			return err
		}
		if config.Address != nil {
			defer func() { err = errors.Join(err, config.Address.Close()) }()
		}
		return serve(cmd, config, time.Duration(*killDelay)*time.Second, *keepClients)
	}
	return cmd
}

func serve(cmd *cobra.Command, config roudi.Config, killDelay time.Duration, keepClients bool) error {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	defer signal.Stop(signals)
	// Losing its terminal or its log must not end the daemon.
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)

	daemon, err := roudi.Start(config)
	if err != nil {
		return err
	}
	fmt.Fprintln(cmd.OutOrStdout(), "RouDi is ready for clients")
	<-signals
	if keepClients {
		return daemon.Detach()
	}
	stopped := make(chan struct{})
	go func() {
		daemon.StopClients(killDelay)
		close(stopped)
	}()
	select {
	case <-stopped:
	case <-signals:
	}
	return daemon.Close()
}
