package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"signal-mcpl/internal/operator/sandbox"
)

// runSandbox serves a simulated daemon, and a page that plays the phones, until it is interrupted.
func runSandbox(ctx context.Context, args []string) error {
	flags := newFlags("sandbox")
	pagePort := flags.Uint("port", 8190, "the page's `port`; 0 picks a free one")
	daemonPort := flags.Uint("daemon-port", 8191, "the simulated daemon's `port`; 0 picks a free one")
	if _, err := parseArgs(flags, args, 0, 0); err != nil {
		return err
	}
	if max(*pagePort, *daemonPort) > math.MaxUint16 {
		return usageError("a port is at most %d", math.MaxUint16)
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return fmt.Errorf("there is no place for a host's state: %w", err)
	}
	box, err := sandbox.Open(sandbox.Options{
		PagePort: uint16(*pagePort), DaemonPort: uint16(*daemonPort),
		Executable: executable, Dir: filepath.Join(cache, "signal-mcpl-sandbox"),
	})
	if err != nil {
		return fmt.Errorf("%w; is another sandbox running? --port and --daemon-port choose other ports", err)
	}

	launch := box.Launch()
	fmt.Printf("The phone is at %s\nIt shows what an agent would get, with or without a host. Nothing reaches Signal.\n\n", box.URL())
	fmt.Printf("To connect a host, have it run\n\n  %s %s\n\nwith these settings in place of your own:\n\n",
		launch.Command, strings.Join(launch.Args, " "))
	for _, name := range slices.Sorted(maps.Keys(launch.Env)) {
		fmt.Printf("  %s=%s\n", name, launch.Env[name])
	}
	fmt.Println("\nThe page has them as JSON, ready to copy. Ctrl-C ends the sandbox.")
	warnOfTemporary(executable)
	return box.Run(ctx)
}
