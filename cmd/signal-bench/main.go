// Command signal-bench measures the bridge, and optionally a peer, and prints
// Markdown tables. docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"signal-mcpl/internal/dev/bench"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "signal-bench:", err)
		os.Exit(1)
	}
}

func run() error {
	options := bench.Options{Load: bench.FullLoad}
	bridge := flag.String("bridge", "", "the `command` to measure, split at spaces (default: build this module's bridge)")
	peer := flag.String("peer", "", "a `command` to compare it with, split at spaces")
	parent := flag.String("dir", ".", "a `folder` on the disk to measure; it is left as it was")
	flag.BoolVar(&options.Scale, "scale", false, "also measure a stalled host, search and a large store")
	flag.IntVar(&options.Load.Rounds, "rounds", options.Load.Rounds, "how many rounds make a median")
	flag.IntVar(&options.Load.Stored, "stored", options.Load.Stored, "how many `messages` the large store has")
	flag.Parse()
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; put quotes around a command", flag.Arg(0))
	case options.Load.Rounds < 1:
		return errors.New("-rounds must be at least 1")
	case options.Load.Stored < options.Load.Stalled:
		return fmt.Errorf("-stored must be at least %d", options.Load.Stalled)
	}
	options.Bridge, options.Peer = strings.Fields(*bridge), strings.Fields(*peer)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp(*parent, ".signal-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if options.Dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if len(options.Bridge) == 0 {
		if options.Bridge, err = bench.Build(ctx, options.Dir); err != nil {
			return err
		}
	}
	return bench.Run(ctx, options, os.Stdout)
}
