// Command signal-release builds the release archives and their checksums. Run it
// from the root of the repository; docs/deploy.md says what it makes.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"

	"signal-mcpl/internal/dev/release"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "signal-release:", err)
		os.Exit(1)
	}
}

func run() error {
	options := release.Options{Targets: release.Targets()}
	flag.StringVar(&options.Version, "version", "", "the `version` to stamp (default: what git describe says)")
	flag.StringVar(&options.Dir, "out", "dist", "the `folder` to write to")
	flag.Func("targets", "only these `systems`, such as linux/amd64,darwin/arm64", func(list string) (err error) {
		options.Targets, err = release.ParseTargets(list)
		return err
	})
	flag.Parse()
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; see -help", flag.Arg(0))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return release.Build(ctx, options, os.Stdout)
}
