package main

import (
	"context"
	"errors"
	"net"
	"os"

	"signal-mcpl/internal/app"
	"signal-mcpl/internal/hosts/runner"
)

// runAgent receives as serve does, and has an agent answer.
func runAgent(ctx context.Context, line *commandLine) error {
	script := execFlag(line)
	socket := line.String("tools", "", "relay MCP to this `socket`; run gives this command to its agent")
	program, err := line.parse(0, anyNumber)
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

func execFlag(line *commandLine) *bool {
	return line.Bool("exec", false, "start the program for each turn: the text is its input, and its output the reply")
}
