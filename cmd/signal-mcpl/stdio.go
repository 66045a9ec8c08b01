package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"signal-mcpl/internal/hosts/mcpl"
	"signal-mcpl/internal/hosts/server"
)

func runStdio(ctx context.Context, args []string) error {
	if _, err := parseArgs(newFlags("--stdio"), args, 0, 0); err != nil {
		return err
	}
	// A host that has gone should fail a write, not kill the process before it has stored what arrived.
	signal.Ignore(syscall.SIGPIPE)
	a, err := openApp()
	if err != nil {
		return err
	}
	a.announce()
	return a.runUntil(ctx, func(ctx context.Context, leave func()) error {
		options := a.serverOptions()
		options.OnHangUp, options.ClaudeChannel = leave, a.config.ClaudeChannel
		return server.Serve(ctx, mcpl.Lines(os.Stdin, os.Stdout), options)
	})
}
