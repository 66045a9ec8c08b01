package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/operator/launch"
)

// withDaemon keeps signal-cli running beside receive, if SIGNAL_START_DAEMON says so. It closes the app if it can't.
func withDaemon(ctx context.Context, a *app.App, receive func(context.Context) error) error {
	if !a.Config.StartDaemon {
		return receive(ctx)
	}
	// The service shares setup's file. It starts before the daemon's unit, whose port it would take.
	if os.Getenv("NOTIFY_SOCKET") != "" {
		a.Logger.Info("ignoring SIGNAL_START_DAEMON: under systemd, signal-cli has a unit of its own")
		return receive(ctx)
	}
	daemon, err := launch.Ensure(ctx, a.Config, a.Logger, os.Stderr)
	if err != nil {
		return errors.Join(fmt.Errorf("SIGNAL_START_DAEMON: %w", err), a.Close())
	}
	return daemon.RunWhile(ctx, receive)
}
