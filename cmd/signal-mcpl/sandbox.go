package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/hosts/runner"
	"signal-mcpl/internal/operator/sandbox"
)

// runSandbox serves a simulated daemon, and a page that plays the phones, until it is interrupted.
// An agent, if one is named, answers as under `run`.
func runSandbox(ctx context.Context, line *commandLine) error {
	pagePort := line.Uint("port", 8190, "the page's `port`; 0 picks a free one")
	daemonPort := line.Uint("daemon-port", 8191, "the simulated daemon's `port`; 0 picks a free one")
	script := execFlag(line)
	program, err := line.parse(0, anyNumber)
	switch {
	case err != nil:
		return err
	case max(*pagePort, *daemonPort) > math.MaxUint16:
		return usageError("a port is at most %d", math.MaxUint16)
	case *script && len(program) == 0:
		return usageError("name the program, as in: signal-mcpl sandbox --exec -- ./answer.sh")
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	options := sandbox.Options{PagePort: uint16(*pagePort), DaemonPort: uint16(*daemonPort), Executable: executable}
	if len(program) > 0 {
		return sandboxWithAgent(ctx, options, runner.Command{Args: program, Exec: *script, Environ: os.Environ(), Stderr: os.Stderr})
	}
	return sandboxForHost(ctx, options)
}

func openSandbox(options sandbox.Options) (*sandbox.Sandbox, error) {
	box, err := sandbox.Open(options)
	if err != nil {
		return nil, fmt.Errorf("%w; is another sandbox running? --port and --daemon-port choose other ports", err)
	}
	return box, nil
}

// sandboxWithAgent keeps the bridge's state only while the page's chats last.
func sandboxWithAgent(ctx context.Context, options sandbox.Options, command runner.Command) (err error) {
	if _, err := exec.LookPath(command.Args[0]); err != nil {
		return fmt.Errorf("the agent can't be started: %w", err)
	}
	options.Agent = filepath.Base(command.Args[0])
	if options.Dir, err = os.MkdirTemp("", "sandbox-"); err != nil {
		return err
	}
	defer os.RemoveAll(options.Dir)
	box, err := openSandbox(options)
	if err != nil {
		return err
	}
	process := app.Options{Environ: command.Environ, Log: os.Stderr, Version: version, Scaler: options.Executable}
	return box.RunAgent(ctx, process, command, func() {
		fmt.Printf("The phone is at %s\n%s answers there. Nothing reaches Signal. Ctrl-C ends the sandbox.\n", box.URL(), options.Agent)
	})
}

func sandboxForHost(ctx context.Context, options sandbox.Options) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return fmt.Errorf("there is no place for a host's state: %w", err)
	}
	options.Dir = filepath.Join(cache, "signal-mcpl-sandbox")
	box, err := openSandbox(options)
	if err != nil {
		return err
	}

	fmt.Printf("The phone is at %s\nIt shows what an agent would get, with or without a host. Nothing reaches Signal.\n\n", box.URL())
	fmt.Printf("For an agent that answers, start `signal-mcpl sandbox -- <agent>`. To connect a host, have it run\n\n  %s %s\n\nwith these settings in place of your own:\n\n",
		box.Launch.Command, strings.Join(box.Launch.Args, " "))
	for _, name := range slices.Sorted(maps.Keys(box.Launch.Env)) {
		fmt.Printf("  %s=%s\n", name, box.Launch.Env[name])
	}
	fmt.Println("\nThe page has them as JSON, ready to copy. Ctrl-C ends the sandbox.")
	warnOfTemporary(options.Executable)
	return box.Run(ctx)
}
