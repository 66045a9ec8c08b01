package app

import (
	"context"
	"errors"
	"fmt"
	"net"

	"signal-mcpl/internal/hosts/mcpl"
	"signal-mcpl/internal/hosts/server"
	"signal-mcpl/internal/hosts/web"
)

// ServeHost receives, and serves one host, until the host hangs up or ctx ends. It closes the app.
func (a *App) ServeHost(ctx context.Context, host mcpl.Frames) error {
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	options := a.hosts
	options.OnHangUp, options.ClaudeChannel = leave, a.Config.ClaudeChannel
	options.Tools.Local = true
	return a.runUntil(ctx, func(ctx context.Context) error { return server.Serve(ctx, host, options) })
}

// A ListenFunc is [net.Listen], or one like it whose listeners have TCP addresses.
type ListenFunc func(network, address string) (net.Listener, error)

// Serve receives and, with SIGNAL_LISTEN, serves hosts over the network, until ctx
// ends. Once it has started, it runs whileReady beside that. It closes the app,
// also if it fails to start.
func (a *App) Serve(ctx context.Context, listen ListenFunc, whileReady func(context.Context)) error {
	if a.Config.Listen == "" && !a.Config.Persist {
		return errors.Join(errors.New("with SIGNAL_PERSIST=false and no SIGNAL_LISTEN, nobody could read what serve receives"), a.Close())
	}
	return a.serve(ctx, listen, whileReady)
}

func (a *App) serve(ctx context.Context, listen ListenFunc, beside ...func(context.Context)) error {
	serve, err := a.listen(listen)
	if err != nil {
		return errors.Join(err, a.Close())
	}
	return a.runUntil(ctx, serve, beside...)
}

// listen does what can fail before the stream is opened, since a reader that leaves costs messages.
func (a *App) listen(listen ListenFunc) (serve func(context.Context) error, err error) {
	if a.Config.Listen == "" {
		return func(ctx context.Context) error { <-ctx.Done(); return nil }, nil
	}
	token, err := a.Config.Token()
	if err != nil {
		return nil, err
	}
	site, err := web.New(web.Options{Server: a.hosts, Token: token, Hosts: a.Config.Hosts()})
	if err != nil {
		return nil, err
	}
	listener, err := listen("tcp", a.Config.Listen)
	if err != nil {
		return nil, fmt.Errorf("SIGNAL_LISTEN: %w", err)
	}
	a.Logger.Info("listening", "address", listener.Addr().String())
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		a.Logger.Warn("SIGNAL_LISTEN is not loopback, and tokens and messages travel unencrypted; put TLS in front")
	}
	return func(ctx context.Context) error { return site.Serve(ctx, listener) }, nil
}
