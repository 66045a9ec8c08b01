package main

import (
	"errors"
	"log/slog"
	"os"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/operator/config"
)

func openApp(oneShot bool) (*app.App, error) {
	self, _ := os.Executable() // without it, pictures are scaled in this process
	return app.Open(app.Options{Environ: os.Environ(), Log: os.Stderr, Version: version, Scaler: self, OneShot: oneShot})
}

// withSettings runs a command that opens no file.
func withSettings(command func(config.Config) error) error {
	settings, err := app.LoadSettings(os.Environ())
	if err != nil {
		return err
	}
	app.WarnOfMistakes(slog.New(slog.NewTextHandler(os.Stderr, nil)), os.Environ(), settings)
	return command(settings)
}

// withApp runs a command that does one thing and ends.
func withApp(command func(*app.App) error) error {
	a, err := openApp(true)
	if err != nil {
		return err
	}
	return errors.Join(command(a), a.Close())
}

var errNotPersisted = errors.New("SIGNAL_PERSIST is false, so each process keeps its log to itself, in memory")

// withLog is withApp for a command that is about what other processes have stored.
func withLog(command func(*app.App) error) error {
	return withApp(func(a *app.App) error {
		if !a.Config.Persist {
			return errNotPersisted
		}
		return command(a)
	})
}

// scriptClient stands for a host's name in the consumer of the commands for scripts.
const scriptClient = "cli"
