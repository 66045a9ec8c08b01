package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"signal-mcpl/internal/hosts/mcpl"
)

func runStdio(ctx context.Context, _ []string) error {
	// A host that has gone should fail a write, not kill the process before it has stored what arrived.
	signal.Ignore(syscall.SIGPIPE)
	a, err := openApp(false)
	if err != nil {
		return err
	}
	return a.ServeHost(ctx, mcpl.Lines(os.Stdin, os.Stdout))
}
