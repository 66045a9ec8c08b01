package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"signal-mcpl/internal/operator/service"
)

func runService(ctx context.Context, line *commandLine) error {
	var options service.Options
	line.BoolVar(&options.ServeOnly, "serve-only", false, "install no unit for signal-cli")
	line.BoolVar(&options.NoNamespaces, "no-namespaces", false, "leave out the hardening that needs a user namespace")
	line.BoolVar(&options.Exec, "exec", false, "start the program after -- for each turn, as run --exec does")
	if i := slices.Index(line.args, "--"); i >= 0 {
		line.args, options.Agent = line.args[:i], line.args[i+1:]
	}
	args, err := line.parse(1, 1)
	if err != nil {
		return err
	}
	if len(options.Agent) == 0 && (options.Exec || options.Agent != nil) {
		return usageError("name the agent, as in: signal-mcpl service install -- claude-agent-acp")
	}
	var command func(*service.Manager, context.Context) error
	switch verb := strings.ToLower(strings.TrimSpace(args[0])); {
	case verb == "install":
		command = func(m *service.Manager, ctx context.Context) error { return m.Install(ctx, options) }
	case options.Agent != nil:
		return usageError("an agent is only for install")
	case options.ServeOnly || options.NoNamespaces:
		return usageError("--serve-only and --no-namespaces are only for install")
	case verb == "uninstall":
		command = (*service.Manager).Uninstall
	case verb == "status":
		command = (*service.Manager).Status
	default:
		return usageError("expected service install, service uninstall or service status")
	}
	manager, err := service.NewManager(os.Stdout, os.Stderr)
	if err != nil {
		return err
	}
	return command(manager, ctx)
}
