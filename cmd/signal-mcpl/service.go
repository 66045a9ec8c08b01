package main

import (
	"context"
	"os"
	"strings"

	"signal-mcpl/internal/operator/service"
)

func runService(ctx context.Context, args []string) error {
	var options service.Options
	flags := newFlags("service")
	flags.BoolVar(&options.ServeOnly, "serve-only", false, "install no unit for signal-cli")
	flags.BoolVar(&options.NoNamespaces, "no-namespaces", false, "leave out the hardening that needs a user namespace")
	args, err := parseArgs(flags, args, 1, 1)
	if err != nil {
		return err
	}
	var command func(*service.Manager, context.Context) error
	switch verb := strings.ToLower(strings.TrimSpace(args[0])); {
	case verb == "install":
		command = func(m *service.Manager, ctx context.Context) error { return m.Install(ctx, options) }
	case options != service.Options{}:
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
