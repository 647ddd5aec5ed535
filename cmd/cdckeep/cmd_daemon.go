package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cdckeep/cdckeep/daemon"
)

func (a *app) daemonCommand() *cobra.Command {
	var level slog.Level
	command := &cobra.Command{
		Use:   "daemon",
		Short: "Back up and prune every flow on its schedule",
		Long: `Back up and prune every flow on its schedule, until SIGTERM or SIGINT.
It then takes a last backup of each flow that has moved. A second signal ends that at once.
The config is reloaded when its file changes, and on SIGHUP.
Logs go to standard error, as key=value pairs or, with --json, as JSON lines.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			setGCPercent(leanGCPercent)
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP)
			options := a.daemonOptions(level)
			options.Reload, options.Abort = hangups, secondSignal()
			return daemon.Run(command.Context(), options)
		},
	}
	command.Flags().TextVar(&level, "log-level", slog.LevelInfo, "least `LEVEL` to log: debug, info, warn or error")
	return command
}

// secondSignal returns a channel that the second SIGTERM or SIGINT closes. A third ends the process.
func secondSignal() <-chan struct{} {
	signals, second := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		<-signals
		signal.Stop(signals)
		close(second)
	}()
	return second
}

func (a *app) daemonOptions(level slog.Level) daemon.Options {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Value.Kind() == slog.KindDuration { // JSON would give bare nanoseconds
			attr.Value = slog.StringValue(attr.Value.String())
		}
		return attr
	}}
	logger := slog.New(slog.NewTextHandler(a.stderr, options))
	if a.json {
		logger = slog.New(slog.NewJSONHandler(a.stderr, options))
	}
	return daemon.Options{ConfigPath: a.configPath, Logger: logger}
}
