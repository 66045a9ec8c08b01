package main

import (
	"context"
	"os"

	"signal-mcpl/internal/operator/demo"
)

// runDemo runs this binary as the bridge between a simulated daemon and a small host.
func runDemo(ctx context.Context, args []string) error {
	if _, err := parseArgs(newFlags("demo"), args, 0, 0); err != nil {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	return demo.Run(ctx, executable, os.Stdout)
}
