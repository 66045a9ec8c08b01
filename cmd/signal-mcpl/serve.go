package main

import (
	"context"
	"net"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"signal-mcpl/internal/app"
)

// runServe keeps receiving into the log and, with SIGNAL_LISTEN, serves hosts over the network.
func runServe(ctx context.Context, _ []string) error {
	a, err := openApp(false)
	if err != nil {
		return err
	}
	return withDaemon(ctx, a, func(ctx context.Context) error {
		return a.Serve(ctx, net.Listen, func(ctx context.Context) { reportToSystemd(ctx, a) })
	})
}

// reportToSystemd tells the service manager, if there is one, that serve is ready, and then that its log
// still answers. The daemon and the disk play no part: a restart would mend neither, and could lose messages.
func reportToSystemd(ctx context.Context, a *app.App) {
	notify(a, daemon.SdNotifyReady)
	defer notify(a, daemon.SdNotifyStopping)
	limit, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		a.Logger.Warn("ignoring systemd's watchdog", "error", err)
	}
	const checksPerLimit = 4
	checks := time.Tick(limit / checksPerLimit) // nil without a watchdog
	for {
		select {
		case <-ctx.Done():
			return
		case <-checks:
		}
		if _, err := a.Core.Accounts.Log().Status(); err != nil {
			a.Logger.Error("the log can't be read, so systemd's watchdog goes unanswered", "error", err)
		} else {
			notify(a, daemon.SdNotifyWatchdog)
		}
	}
}

func notify(a *app.App, state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		a.Logger.Warn("can't notify systemd", "error", err)
	}
}
