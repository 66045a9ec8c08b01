package main

import (
	"context"
	"os"

	"signal-mcpl/internal/operator/demo"
)

// runDemo runs this binary as the bridge between a simulated daemon and a small host.
func runDemo(ctx context.Context, _ []string) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	return demo.Run(ctx, executable, os.Stdout)
}
