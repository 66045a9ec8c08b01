package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"signal-mcpl/internal/operator/config"
	"signal-mcpl/internal/operator/hostconfig"
)

// runInit takes any number of words, so that `init claude desktop` works and a bare `init` lists the hosts.
func runInit(_ context.Context, words []string) error {
	host, err := hostconfig.Find(strings.Join(words, " "))
	if err != nil {
		return usageError("%w", err)
	}
	return withSettings(func(settings config.Config) error {
		executable, err := os.Executable()
		if err != nil {
			return err
		}
		exported, err := settings.Export(os.Environ())
		if err != nil {
			return err
		}
		if _, err := fmt.Print(host.Render(hostconfig.Stdio(executable, exported))); err != nil {
			return err
		}
		printHints(host, executable, settings)
		return nil
	})
}

func printHints(host hostconfig.Host, executable string, settings config.Config) {
	fmt.Fprintln(os.Stderr, host.Where)
	warnOfTemporary(executable)
	if strings.Contains(settings.DaemonURL, "@") {
		fmt.Fprintln(os.Stderr, "SIGNAL_DAEMON_URL holds credentials, so keep that file private.")
	}
	if settings.TranscribeKey != "" {
		fmt.Fprintln(os.Stderr, "SIGNAL_TRANSCRIBE_KEY is left out, since it is a secret; add it by hand.")
	}
	if len(settings.DMUsers) == 0 && len(settings.GroupWhitelist) == 0 {
		fmt.Fprintln(os.Stderr, "SIGNAL_DM_USERS is not set, so everybody who writes to the account will reach the agent.")
	}
}

func warnOfTemporary(executable string) {
	if err := config.CheckPermanent(executable); err != nil {
		fmt.Fprintln(os.Stderr, "Warning:", err)
	}
}
