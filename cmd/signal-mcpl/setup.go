package main

import (
	"context"
	"os"
	"time"

	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/operator/setup"
)

func runSetup(ctx context.Context, line *commandLine) error {
	options := setup.Options{Environ: os.Environ(), In: os.Stdin, Out: os.Stdout, DaemonOutput: os.Stderr, ShowFindings: printFindings}
	name := deviceNameFlag(line)
	line.StringVar(&options.File, "file", "", "the settings' `path` (default SIGNAL_ENV_FILE, or the service's file)")
	line.StringVar(&options.Overwrite, "overwrite", "", "`yes` or no: replace the account, the owner and who is heard in a file that exists")
	line.StringVar(&options.Account, "account", "", "the `number` to use, if signal-cli has several")
	line.StringVar(&options.Whose, "whose", "", "whose number the account is: `mine` or assistant")
	line.StringVar(&options.Use, "use", "", "the agent's or host's `name`, or none")
	line.DurationVar(&options.Wait, "wait", 10*time.Minute, "how long to wait for the code, and for the reply")
	if _, err := line.parse(0, 0); err != nil {
		return err
	}
	if err := options.Check(); err != nil {
		return usageError("%w", err)
	}
	options.Link = func(ctx context.Context, daemon *signalcli.Client) (string, error) { return link(ctx, daemon, *name) }
	return setup.Run(ctx, options)
}
