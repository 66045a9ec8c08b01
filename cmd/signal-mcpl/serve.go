package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"signal-mcpl/internal/hosts/web"
)

// runServe keeps receiving into the log and, with SIGNAL_LISTEN, serves hosts over the network.
func runServe(ctx context.Context, args []string) error {
	if _, err := parseArgs(newFlags("serve"), args, 0, 0); err != nil {
		return err
	}
	a, err := openApp()
	if err != nil {
		return err
	}
	serve, err := a.listen()
	if err != nil {
		return errors.Join(err, a.close())
	}
	a.announce()
	return a.runUntil(ctx, func(ctx context.Context, leave func()) error {
		var reporter sync.WaitGroup
		reporter.Go(func() { a.reportToSystemd(ctx) })
		err := serve(ctx)
		leave()
		reporter.Wait()
		return err
	})
}

// listen does what can fail before the stream is opened, since a reader that leaves costs messages.
func (a *app) listen() (serve func(context.Context) error, err error) {
	if a.config.Listen == "" {
		if !a.config.Persist {
			return nil, errors.New("with SIGNAL_PERSIST=false and no SIGNAL_LISTEN, nobody could read what serve receives")
		}
		return func(ctx context.Context) error { <-ctx.Done(); return nil }, nil
	}
	token, err := a.config.Token()
	if err != nil {
		return nil, err
	}
	site, err := web.New(web.Options{Server: a.serverOptions(), Token: token, Hosts: a.config.Hosts()})
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", a.config.Listen)
	if err != nil {
		return nil, fmt.Errorf("SIGNAL_LISTEN: %w", err)
	}
	a.logger.Info("listening", "address", listener.Addr().String())
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		a.logger.Warn("SIGNAL_LISTEN is not loopback, and tokens and messages travel unencrypted; put TLS in front")
	}
	return func(ctx context.Context) error { return site.Serve(ctx, listener) }, nil
}

// reportToSystemd tells the service manager, if there is one, that serve is ready, and then that its log
// still answers. The daemon and the disk play no part: a restart would mend neither, and could lose messages.
func (a *app) reportToSystemd(ctx context.Context) {
	a.notify(daemon.SdNotifyReady)
	defer a.notify(daemon.SdNotifyStopping)
	limit, err := daemon.SdWatchdogEnabled(false)
	if err != nil {
		a.logger.Warn("ignoring systemd's watchdog", "error", err)
	}
	const checksPerLimit = 4
	checks := time.Tick(limit / checksPerLimit) // nil without a watchdog
	for {
		select {
		case <-ctx.Done():
			return
		case <-checks:
		}
		if _, err := a.core.Accounts.Log().Status(); err != nil {
			a.logger.Error("the log can't be read, so systemd's watchdog goes unanswered", "error", err)
		} else {
			a.notify(daemon.SdNotifyWatchdog)
		}
	}
}

func (a *app) notify(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		a.logger.Warn("can't notify systemd", "error", err)
	}
}
