package main

import (
	"context"
	"errors"
	"flag"
	"net"
	"os"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/hosts/runner"
)

// runAgent receives as serve does, and has an agent answer.
func runAgent(ctx context.Context, args []string) error {
	flags := newFlags("run")
	script := execFlag(flags)
	socket := flags.String("tools", "", "relay MCP to this `socket`; run gives this command to its agent")
	program, err := parseArgs(flags, args, 0, len(args))
	switch {
	case err != nil:
		return err
	case *socket != "":
		return runner.Relay(ctx, *socket, os.Stdin, os.Stdout)
	case len(program) == 0:
		return usageError("name the agent, as in: signal-mcpl run -- claude-agent-acp")
	}
	a, err := openApp(false)
	if err != nil {
		return err
	}
	command := runner.Command{Args: program, Exec: *script, Environ: os.Environ(), Stderr: os.Stderr}
	if err := app.CheckAgent(a.Config, program[0]); err != nil { // before a daemon is started for it
		return errors.Join(err, a.Close())
	}
	return withDaemon(ctx, a, func(ctx context.Context) error {
		return a.RunAgent(ctx, command, net.Listen, func(ctx context.Context) { reportToSystemd(ctx, a) })
	})
}

func execFlag(flags *flag.FlagSet) *bool {
	return flags.Bool("exec", false, "start the program for each turn: the text is its input, and its output the reply")
}
