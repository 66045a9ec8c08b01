package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"signal-mcpl/internal/hosts/mcpl"
)

func runStdio(ctx context.Context, args []string) error {
	if _, err := parseArgs(newFlags("--stdio"), args, 0, 0); err != nil {
		return err
	}
	// A host that has gone should fail a write, not kill the process before it has stored what arrived.
	signal.Ignore(syscall.SIGPIPE)
	a, err := openApp(false)
	if err != nil {
		return err
	}
	return a.ServeHost(ctx, mcpl.Lines(os.Stdin, os.Stdout))
}
